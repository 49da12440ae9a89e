package reports

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"tracker/analysis/compare"
	"tracker/measure"
)

// absent stands for a value that was not measured.
const absent = "-"

// millions keeps decimals for small counts, where whole millions hide a change.
func millions(count *int64) string {
	if count == nil {
		return absent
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

// formatter gives the way to print a unit's figures.
func formatter(unit measure.Unit) func(*int64) string {
	scaled := func(size float64, format string) func(*int64) string {
		return func(value *int64) string {
			if value == nil {
				return absent
			}
			return fmt.Sprintf(format, float64(*value)/size)
		}
	}
	switch unit {
	case measure.Nanoseconds:
		return scaled(1e6, "%.1fms")
	case measure.PeakBytes:
		return scaled(1<<20, "%.1fMiB")
	case measure.OutputBytes:
		return scaled(1<<10, "%.2fKiB")
	}
	return millions
}

func whole(count *int64) string {
	if count == nil {
		return absent
	}
	return strconv.FormatInt(*count, 10)
}

// percent gives a small change a third decimal.
func percent(p *float64) string {
	if p != nil && *p != 0 && math.Abs(*p) < 0.1 {
		return percentTo(3, p)
	}
	return percentTo(2, p)
}

// percentTo gives an exact tie no sign.
func percentTo(decimals int, p *float64) string {
	switch {
	case p == nil:
		return absent
	case *p == 0:
		return fmt.Sprintf("%.*f%%", decimals, 0.0)
	}
	return fmt.Sprintf("%+.*f%%", decimals, *p)
}

// magnitude is a percentage without its sign.
func magnitude(p float64) string { return strings.TrimLeft(percent(&p), "+-") }

// noiseOf says how far a change could be chance.
func noiseOf(c compare.Change) string {
	switch {
	case c.Test != nil:
		return fmt.Sprintf("p=%.3f n=%d", c.Test.P, c.Test.Samples)
	case c.Noise == nil:
		return absent
	case *c.Noise == 0:
		return "none"
	case *c.Noise >= 100:
		return fmt.Sprintf("±%.0f%%", *c.Noise)
	}
	return "±" + magnitude(*c.Noise)
}

// A tone is how a change or a verdict is marked. Its value is a class of the pages.
type tone string

const (
	toneUp   tone = "up"
	toneDown tone = "down"
	toneWarn tone = "warn"
)

// toneOf is empty for a change that may be noise.
func toneOf(c compare.Change) tone {
	switch {
	case !c.Significant || c.From == nil || c.To == nil:
		return ""
	case *c.To > *c.From || c.Percent != nil && *c.Percent > 0:
		return toneUp
	}
	return toneDown
}

var verdictTones = map[compare.Verdict]tone{
	compare.Regression: toneUp, compare.Improvement: toneDown, compare.Mixed: toneWarn, compare.Unknown: toneWarn,
}

func plural(n int, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "ss"):
		noun += "es"
	default:
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// subject says what a comparison's figures are.
func subject(c *compare.Comparison) prose {
	corpus := quoted(c.Corpus)
	switch {
	case c.Metric == measure.Instructions.Name:
		return say("Instructions executed on %s, by the %s counter", corpus, c.Counter)
	case c.Unit == measure.Events:
		return say("%s on %s, by the %s counter", c.Metric, corpus, c.Counter)
	case c.Unit == measure.OutputBytes:
		return say("%s of the outputs on %s", c.Metric, corpus)
	}
	return say("%s on %s, as the median of native runs", c.Metric, corpus)
}

// identity says what a side is, beyond its name.
func identity(t compare.Toolchain) string {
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

// firstOf returns at most n items.
func firstOf[Item any](n int, items []Item) []Item { return items[:min(n, len(items))] }

func countOf[Item any](items []Item, holds func(Item) bool) (n int) {
	for _, item := range items {
		if holds(item) {
			n++
		}
	}
	return n
}
