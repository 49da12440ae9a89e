package reports

import (
	"fmt"
	"slices"
	"strings"

	"tracker/analysis/compare"
	"tracker/measure"
)

func formatOr[Value any](value *Value, format, ifNil string) string {
	if value == nil {
		return ifNil
	}
	return fmt.Sprintf(format, *value)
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
	case strings.HasSuffix(noun, "ss"), strings.HasSuffix(noun, "sh"):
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

// defaultCounter goes without saying.
const defaultCounter = "translate"

// CountedWith follows the name of what was counted. It is empty for the default counter.
func CountedWith(counter string) string {
	if counter == defaultCounter {
		return ""
	}
	return ", counted with " + counter
}

// caption says what was measured, on which corpus and how.
func caption(c *compare.Comparison) prose {
	corpus := userText(c.Corpus)
	metric, _ := measure.MetricNamed(c.Metric)
	switch {
	case c.Metric == measure.Instructions.Name:
		return prosef("Instructions executed on %s%s", corpus, CountedWith(c.Counter))
	case metric.OfSample != nil:
		return prosef("%s on %s, as the median of native runs", c.Metric, corpus)
	case c.Unit == measure.OutputBytes:
		return prosef("%s of the outputs on %s", c.Metric, corpus)
	}
	return prosef("%s on %s%s", c.Metric, corpus, CountedWith(c.Counter))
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

// firstInOrder returns the n indices below length that sort first, in ascending order.
func firstInOrder(n, length int, order func(a, b int) int) []int {
	indices := make([]int, length)
	for i := range indices {
		indices[i] = i
	}
	slices.SortStableFunc(indices, order)
	return slices.Sorted(slices.Values(firstOf(n, indices)))
}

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
	if strings.HasPrefix(metric, "size-") {
		return "output (" + metric + ")"
	}
	return metric
}
