package reports

import (
	"fmt"
	"math"
	"strings"

	"github.com/dustin/go-humanize"

	"tracker/analysis/compare"
	"tracker/measure"
)

// This file formats every figure of a report. None that is not zero may read as a change to or from zero.

// Absent stands for a value that was not measured.
const Absent = "-"

// Millions formats a count. Small counts keep decimals, since whole millions would hide a change.
func Millions(count *int64) string {
	if count == nil {
		return Absent
	}
	switch size := max(*count, -*count); {
	case size < 1e3:
		return whole(count)
	case size < 1e6:
		return fmt.Sprintf("%.1fk", float64(*count)/1e3)
	case size < 100e6:
		return fmt.Sprintf("%.2fM", float64(*count)/1e6)
	}
	return fmt.Sprintf("%.0fM", float64(*count)/1e6)
}

// units says how to show every unit but plain counts.
var units = map[measure.Unit]struct {
	scale          float64
	decimals       int
	symbol, base   string // base is for a value that the scale would round to zero
	benchfmtSuffix string // tells benchstat how to scale a value
}{
	measure.Nanoseconds: {1e6, 1, "ms", "ns", "-ns"},
	measure.PeakBytes:   {1 << 20, 1, "MiB", "B", "-bytes"},
	measure.OutputBytes: {1 << 10, 2, "KiB", "B", "-bytes"},
}

func formatter(unit measure.Unit) func(*int64) string {
	return func(value *int64) string {
		u, scaled := units[unit]
		if !scaled || value == nil {
			return Millions(value)
		}
		if *value != 0 && roundsToZero(u.decimals, float64(*value)/u.scale) {
			return Millions(value) + u.base
		}
		return fmt.Sprintf("%.*f%s", u.decimals, float64(*value)/u.scale, u.symbol)
	}
}

func whole(count *int64) string { return formatOr(count, "%d", Absent) }

func roundsToZero(decimals int, p float64) bool { return math.Abs(p)*math.Pow10(decimals) <= 0.5 }

// factorOf returns how many times larger or smaller a change in percent makes
// its quantity, if the change is too large to be read as a percentage.
func factorOf(p float64) (factor string, large bool) {
	const tenTimes, aHundredth = 900, -99
	switch {
	case p >= tenTimes:
		return threeDigits(1 + p/100), true
	case p <= aHundredth && p > -100:
		return threeDigits(100 / (100 + p)), true
	}
	return "", false
}

// threeDigits rounds a number from 10 up.
func threeDigits(x float64) string {
	if x < 99.95 {
		return fmt.Sprintf("%.1f", x)
	}
	unit := math.Pow10(max(int(math.Log10(x))-2, 0))
	return humanize.Commaf(math.Round(x/unit) * unit)
}

func percent(p *float64) string { return percentTo(decimalsOf(p), p) }

// decimalsOf gives a change below 0.1% a third decimal.
func decimalsOf(p *float64) int {
	if p != nil && *p != 0 && math.Abs(*p) < 0.1 {
		return 3
	}
	return 2
}

// percentTo gives a change as "+0.39%", "+192%", "×11.3" or "÷250". What rounds to zero has no sign.
func percentTo(decimals int, p *float64) string {
	if p == nil {
		return Absent
	}
	switch factor, large := factorOf(*p); {
	case large && *p > 0:
		return "×" + factor
	case large:
		return "÷" + factor
	case roundsToZero(decimals, *p):
		return fmt.Sprintf("%.*f%%", decimals, 0.0)
	case math.Abs(*p) >= 100:
		decimals = 0
	}
	return fmt.Sprintf("%+.*f%%", decimals, *p)
}

// A comparative has the words with which a sentence compares two amounts.
type comparative struct{ more, less, as string }

var (
	ofThings = comparative{"more", "fewer", "as many"}
	ofStuff  = comparative{"more", "less", "as much"}
	ofTimes  = comparative{"more often", "less often", "as often"}
)

// by gives a change in percent as "0.39% more", "11.3 times as many" or "1/250 as many".
func (words comparative) by(p float64) string {
	direction := words.more
	if p < 0 {
		direction = words.less
	}
	switch factor, large := factorOf(p); {
	case large && p > 0:
		return factor + " times " + words.as
	case large:
		return "1/" + factor + " " + words.as
	case roundsToZero(3, p):
		return "under 0.001% " + direction
	}
	return strings.TrimLeft(percent(&p), "+-") + " " + direction
}

// noiseOf formats the noise threshold of a change, or the result of its significance test.
func noiseOf(c compare.Change) string {
	const finest = 0.001
	c = c.Judged()
	switch {
	case c.Test != nil && roundsToZero(3, c.Test.P):
		return fmt.Sprintf("p<0.001 n=%d", c.Test.Samples)
	case c.Test != nil:
		return fmt.Sprintf("p=%.3f n=%d", c.Test.P, c.Test.Samples)
	case c.Noise == nil:
		return Absent
	case *c.Noise == 0:
		return "none"
	case *c.Noise > 100:
		return ">100%"
	}
	return "±" + strings.TrimPrefix(percent(new(max(*c.Noise, finest))), "+")
}

// share gives a part of a whole, from a percentage. It is more than the whole if other parts go the other way.
func share(p float64) string {
	switch {
	case p == 0:
		return "0%"
	case math.Abs(p) < 1:
		return "<1%"
	case p >= 999.5:
		return "×" + threeDigits(p/100)
	case p <= -999.5:
		return "×-" + threeDigits(-p/100)
	}
	return fmt.Sprintf("%.0f%%", p)
}

// ShareOf gives the form "97% of the change", or "12.5 times the change".
func ShareOf(p float64, whole string) string {
	if factor, large := strings.CutPrefix(share(p), "×"); large {
		return factor + " times " + whole
	}
	return share(p) + " of " + whole
}
