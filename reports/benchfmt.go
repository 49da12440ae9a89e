package reports

import (
	"fmt"
	"io"
	"net/url"
	"regexp"
	"strings"

	"tracker/analysis/compare"
	"tracker/measure"
)

// writeBenchfmt gives each benchmark's stats on both sides, for benchstat -col toolchain.
func writeBenchfmt(w io.Writer, c *compare.Comparison) error {
	var r textReport
	declared := map[string]bool{}
	r.line("corpus: %s\ncounter: %s", oneLine(c.Corpus), c.Counter)
	for _, p := range c.Pipelines {
		for _, m := range p.Metrics {
			// Without this benchstat wants six samples of a count.
			if stat, _ := measure.MetricNamed(m.Name); stat.OfSample == nil && !declared[m.Name] {
				declared[m.Name] = true
				r.line("Unit %s assume=exact", benchfmtUnit(m))
			}
		}
		for side, toolchain := range []string{c.From.Name + " (old)", c.To.Name + " (new)"} {
			r.line("\npipeline: %s\ntoolchain: %s", oneLine(p.Name), oneLine(toolchain))
			for i, b := range p.Benchmarks {
				var values strings.Builder
				for _, m := range p.Metrics {
					if value := [2]*int64{m.Benchmarks[i].From, m.Benchmarks[i].To}[side]; value != nil {
						fmt.Fprintf(&values, " %d %s", *value, benchfmtUnit(m))
					}
				}
				if values.Len() > 0 {
					r.line("BenchmarkCompile/%s 1%s", benchfmtName(b.Name), &values)
				}
			}
		}
	}
	_, err := io.WriteString(w, r.String())
	return err
}

// benchfmtUnit ends in what tells benchstat how to scale a figure.
func benchfmtUnit(m compare.MetricChange) string {
	switch m.Unit {
	case measure.Nanoseconds:
		return m.Name + "-ns"
	case measure.PeakBytes, measure.OutputBytes:
		return m.Name + "-bytes"
	}
	return m.Name
}

var processorCount = regexp.MustCompile(`-([0-9]*)$`)

// benchfmtName escapes what would end a name, make a key of it, or be read as GOMAXPROCS.
func benchfmtName(name string) string {
	return processorCount.ReplaceAllString(strings.ReplaceAll(url.PathEscape(name), "=", "%3D"), "%2D$1")
}
