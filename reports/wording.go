package reports

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"tracker/analysis/compare"
	"tracker/measure"
)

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
	format         string
	benchfmtSuffix string // tells benchstat how to scale a value
}{
	measure.Nanoseconds: {1e6, "%.1fms", "-ns"},
	measure.PeakBytes:   {1 << 20, "%.1fMiB", "-bytes"},
	measure.OutputBytes: {1 << 10, "%.2fKiB", "-bytes"},
}

func formatter(unit measure.Unit) func(*int64) string {
	return func(value *int64) string {
		if u, ok := units[unit]; ok && value != nil {
			return fmt.Sprintf(u.format, float64(*value)/u.scale)
		}
		return Millions(value)
	}
}

func formatOr[Value any](value *Value, format, ifNil string) string {
	if value == nil {
		return ifNil
	}
	return fmt.Sprintf(format, *value)
}

func whole(count *int64) string { return formatOr(count, "%d", Absent) }

// percent gives a change below 0.1% a third decimal.
func percent(p *float64) string {
	if p != nil && *p != 0 && math.Abs(*p) < 0.1 {
		return percentTo(3, p)
	}
	return percentTo(2, p)
}

// percentTo omits the sign of what rounds to zero.
func percentTo(decimals int, p *float64) string {
	switch {
	case p == nil:
		return Absent
	case roundsToZero(decimals, *p):
		return fmt.Sprintf("%.*f%%", decimals, 0.0)
	}
	return fmt.Sprintf("%+.*f%%", decimals, *p)
}

func roundsToZero(decimals int, p float64) bool { return math.Abs(p)*math.Pow10(decimals) < 0.5 }

// magnitude is a percentage without its sign.
func magnitude(p float64) string { return strings.TrimLeft(percent(&p), "+-") }

// noiseOf formats the noise threshold of a change, or the result of its significance test.
func noiseOf(c compare.Change) string {
	c = c.Judged()
	switch {
	case c.Test != nil:
		return fmt.Sprintf("p=%.3f n=%d", c.Test.P, c.Test.Samples)
	case c.Noise == nil:
		return Absent
	case *c.Noise == 0:
		return "none"
	case *c.Noise >= 100:
		return fmt.Sprintf("±%.0f%%", *c.Noise)
	}
	return "±" + magnitude(*c.Noise)
}

// A tone is the colour of a change or a verdict. Its value is a CSS class.
type tone string

const (
	toneUp   tone = "up"
	toneDown tone = "down"
	toneWarn tone = "warn"
	toneFlat tone = "flat"
)

// toneOf is empty for a change that may be noise.
func toneOf(c compare.Change) tone {
	switch {
	case !c.Significant || c.From == nil || c.To == nil:
		return ""
	case c.Net != nil:
		return percentTone(true, &c.Net.Percent)
	case *c.To > *c.From || c.Percent != nil && *c.Percent > 0:
		return toneUp
	}
	return toneDown
}

// percentTone is toneOf for a change that is known only in percent.
func percentTone(significant bool, percent *float64) tone {
	switch {
	case !significant:
		return ""
	case *percent > 0:
		return toneUp
	}
	return toneDown
}

var verdictTones = map[compare.Verdict]tone{
	compare.Regression: toneUp, compare.Improvement: toneDown, compare.Mixed: toneWarn, compare.Unknown: toneWarn,
}

// Plural gives the form "2 files".
func Plural(n int, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "ss"):
		noun += "es"
	default:
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// enumerate gives the form "a, b and c".
func enumerate(words []string, conjunction string) string {
	last := len(words) - 1
	if last < 1 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:last], ", ") + " " + conjunction + " " + words[last]
}

// caption says what was measured, on which corpus and how.
func caption(c *compare.Comparison) prose {
	corpus := userText(c.Corpus)
	metric, _ := measure.MetricNamed(c.Metric)
	switch {
	case c.Metric == measure.Instructions.Name:
		return prosef("Instructions executed on %s, by the %s counter", corpus, c.Counter)
	case metric.OfSample != nil:
		return prosef("%s on %s, as the median of native runs", c.Metric, corpus)
	case c.Unit == measure.OutputBytes:
		return prosef("%s of the outputs on %s", c.Metric, corpus)
	}
	return prosef("%s on %s, by the %s counter", c.Metric, corpus, c.Counter)
}

// describeToolchain gives a side's commit or version, and its extra arguments.
func describeToolchain(t compare.Toolchain) string {
	text := t.Version
	if t.Commit != nil {
		text = shortHash(*t.Commit) + " " + *t.Subject
	}
	if len(t.Args) > 0 {
		text += ", with " + strings.Join(t.Args, " ")
	}
	return text
}

func shortHash(commit string) string { return fmt.Sprintf("%.12s", commit) }

func firstOf[Item any](n int, items []Item) []Item { return items[:min(n, len(items))] }

func filter[Item any](items []Item, keep func(Item) bool) []Item {
	return slices.DeleteFunc(slices.Clone(items), func(item Item) bool { return !keep(item) })
}

func countOf[Item any](items []Item, matches func(Item) bool) int { return len(filter(items, matches)) }

func either(fact *bool, yes, no string) string {
	switch {
	case fact == nil:
		return Absent
	case *fact:
		return yes
	}
	return no
}

func capitalised[S ~string](s S) S {
	first := min(len(s), 1)
	return S(strings.ToUpper(string(s[:first]))) + s[first:]
}

// CostName says what the costs of scale and reduce are.
func CostName(metric string) string {
	if metric == measure.PeakMemory.Name {
		return "bytes of peak memory"
	}
	return "instructions executed"
}

// metricNoun is a metric's name in a sentence.
func metricNoun(metric string) string {
	if metric == measure.PeakMemory.Name {
		return "peak memory"
	}
	return metric
}
