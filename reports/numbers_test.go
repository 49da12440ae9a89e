package reports

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tracker/analysis/compare"
	"tracker/measure"
)

// absurdFigure matches a signed zero, four digits of percent, a fall of 100.00%, and what is no number.
var absurdFigure = regexp.MustCompile(`[-+±]0(\.0+)?(%|MiB|KiB|ms)|\d{4}(\.\d+)?%|-100\.0+%|NaN|Inf\b|\de[-+]\d|%!`)

func TestLargeAndSmallFiguresReadWell(t *testing.T) {
	noise := func(p float64) string { return noiseOf(compare.Change{Noise: &p}) }
	for _, c := range []struct{ got, want string }{
		{percent(new(0.391)), "+0.39%"}, {percent(new(-0.0004)), "0.000%"}, {percent(new(192.08)), "+192%"},
		{percent(new(1030.0)), "×11.3"}, {percent(new(-99.9996)), "÷250,000"}, {percent(new(-100.0)), "-100%"},
		{ofTimes.by(46712100), "467,000 times as often"}, {ofThings.by(-99.6), "1/250 as many"},
		{ofStuff.by(-0.0001), "under 0.001% less"}, {ofThings.by(-2), "2.00% fewer"},
		{noise(5223), ">100%"}, {noise(1e-5), "±0.001%"}, {noise(0.063), "±0.063%"},
		{ShareOf(0.2, "it"), "<1% of it"}, {ShareOf(143, "it"), "143% of it"}, {ShareOf(5223, "it"), "52.2 times it"},
		{mebibytes(new(int64(-2048))), "-2.0kB"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

// anyCount is spread over the orders of magnitude.
var anyCount = rapid.Custom(func(t *rapid.T) int64 {
	return int64(math.Pow(10, rapid.Float64Range(0, 13).Draw(t, "digits")))
})

func TestNoFigureIsAbsurd(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		from, to := anyCount.Draw(t, "from"), anyCount.Draw(t, "to")
		if rapid.Bool().Draw(t, "close") {
			to = max(from+rapid.Int64Range(-1000, 1000).Draw(t, "difference"), 1)
		}
		change := compare.NewChange(&from, &to)
		p := *change.Percent
		change.Noise = new(math.Abs(p))
		figures := []string{percent(&p), percentTo(2, &p), percentTo(3, &p), ofTimes.by(p), noiseOf(change), share(p)}
		for _, unit := range []measure.Unit{measure.Events, measure.Nanoseconds, measure.PeakBytes, measure.OutputBytes} {
			figures = append(figures, string(differenceCell(formatter(unit), change).text))
		}
		for _, figure := range figures {
			if absurdFigure.MatchString(figure) {
				t.Fatalf("%d to %d gives %q", from, to, figure)
			}
		}
		if ratio := ratioOf(t, percent(&p)); math.Abs(ratio*float64(from)/float64(to)-1) > 0.01 {
			t.Fatalf("%d to %d gives %q", from, to, percent(&p))
		}
	})
}

// ratioOf reads a change back, as the new figure over the old.
func ratioOf(t *rapid.T, figure string) float64 {
	number, err := strconv.ParseFloat(strings.ReplaceAll(strings.Trim(figure, "×÷%"), ",", ""), 64)
	switch {
	case err != nil:
		t.Fatal(err)
	case strings.HasPrefix(figure, "×"):
		return number
	case strings.HasPrefix(figure, "÷"):
		return 1 / number
	}
	return 1 + number/100
}
