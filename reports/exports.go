package reports

import (
	"encoding/csv"
	"fmt"
	"io"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"tracker/analysis/compare"
	"tracker/measure"
)

// The formats in this file are for other programs to read.

// writeCSV writes one row for each change. What was not measured is empty.
func writeCSV(w io.Writer, c *compare.Comparison) error {
	records := [][]string{{
		"pipeline", "kind", "benchmark", "name", "stat", "from", "to", "percent", "noise_percent", "significant",
		"output_changed", "from_status", "to_status", "net_percent", "net_noise_percent",
	}}
	for _, p := range c.Pipelines {
		add := func(kind, benchmark, name, metric string, change compare.Change, fileFields ...string) {
			record := make([]string, len(records[0]))
			filled := copy(record, []string{
				escapeFormula(p.Name), kind, escapeFormula(benchmark), escapeFormula(name), metric,
				formatOr(change.From, "%d", ""), formatOr(change.To, "%d", ""),
				formatOr(change.Percent, "%.6f", ""), formatOr(change.Noise, "%.6f", ""), strconv.FormatBool(change.Significant),
			})
			copy(record[filled:], fileFields)
			if net := change.Net; net != nil {
				copy(record[len(record)-2:], []string{fmt.Sprintf("%.6f", net.Percent), fmt.Sprintf("%.6f", net.Noise)})
			}
			records = append(records, record)
		}
		add("geomean", "", "", c.Metric, p.Geomean())
		for _, b := range p.Benchmarks {
			add("benchmark", b.Name, "", c.Metric, b.Change)
		}
		for _, f := range filesOf(mainMetric(c, p)) {
			add("file", f.Benchmark, f.Name, c.Metric, f.Change,
				formatOr(f.OutputChanged, "%t", ""), string(f.FromStatus), string(f.ToStatus))
		}
		// These have kinds of their own, so that the rows of the other kinds are all of one metric.
		addMemory := func(kind, benchmark, name string, m compare.Memory) {
			if m.PeakMemory.From != nil || m.PeakMemory.To != nil {
				add("memory-"+kind, benchmark, name, measure.PeakMemory.Name, m.PeakMemory)
				add("memory-"+kind, benchmark, name, measure.Allocations.Name, m.Allocations)
			}
		}
		addMemory("geomean", "", "", p.Memory)
		for _, b := range p.Benchmarks {
			addMemory("benchmark", b.Name, "", b.Memory)
			for _, f := range b.Files {
				addMemory("file", b.Name, f.Name, f.Memory)
			}
		}
		for _, pass := range p.Passes {
			add(string(passKind(pass)), "", pass.Name, "instructions", pass.Change)
		}
		for _, f := range p.Functions {
			add("function", "", f.Name, "instructions", f.Change)
		}
		addCounts := func(kind string, all []compare.Statistic) {
			for _, s := range all {
				add(kind, "", s.Name, "count", s.Change)
			}
		}
		addCounts("statistic", p.Statistics)
		addCounts("opcode", p.Opcodes)
		addCounts("remark", p.Remarks)
	}
	return csv.NewWriter(w).WriteAll(records)
}

// Where the list separator is a semicolon, a spreadsheet starts a cell after each one.
var formulaStart = regexp.MustCompile(`(^|;)([\pZ"]*[=+\-@＝＋－＠])`)

// escapeFormula puts an apostrophe before whatever a spreadsheet would take for a formula.
func escapeFormula(name string) string { return formulaStart.ReplaceAllString(OneLine(name), "$1'$2") }

// writeBenchfmt writes each benchmark's metrics on both sides, for benchstat -col toolchain.
func writeBenchfmt(w io.Writer, c *compare.Comparison) error {
	var r textReport
	declared := map[string]bool{}
	r.line("corpus: %s\ncounter: %s", OneLine(c.Corpus), c.Counter)
	for _, p := range c.Pipelines {
		for _, m := range p.Metrics {
			// benchstat wants six samples of any unit that is not declared exact.
			if metric, _ := measure.MetricNamed(m.Name); metric.OfSample == nil && !declared[m.Name] {
				declared[m.Name] = true
				r.line("Unit %s%s assume=exact", m.Name, units[m.Unit].benchfmtSuffix)
			}
		}
		for side, toolchain := range []string{c.From.Name + " (old)", c.To.Name + " (new)"} {
			r.line("\npipeline: %s\ntoolchain: %s", OneLine(p.Name), OneLine(toolchain))
			for i, b := range p.Benchmarks {
				var values strings.Builder
				for _, m := range p.Metrics {
					if value := [2]*int64{m.Benchmarks[i].From, m.Benchmarks[i].To}[side]; value != nil {
						fmt.Fprintf(&values, " %d %s%s", *value, m.Name, units[m.Unit].benchfmtSuffix)
					}
				}
				if values.Len() > 0 {
					r.line("BenchmarkCompile/%s 1%s", benchfmtName(b.Name), &values)
				}
			}
		}
	}
	return r.writeTo(w)
}

var processorCount = regexp.MustCompile(`-([0-9]*)$`)

// benchfmtName escapes what benchstat would read as the end of a name, as a key=value pair or as GOMAXPROCS.
func benchfmtName(name string) string {
	return processorCount.ReplaceAllString(strings.ReplaceAll(url.PathEscape(name), "=", "%3D"), "%2D$1")
}

type litTest struct {
	Name    string           `json:"name"`
	Code    string           `json:"code"`
	Metrics map[string]int64 `json:"metrics,omitempty"`
}

// writeLit writes only the new side's benchmarks, since a lit results file holds one run.
func writeLit(w io.Writer, c *compare.Comparison) error {
	tests := []litTest{}
	for _, p := range c.Pipelines {
		for i, b := range p.Benchmarks {
			test := litTest{Name: "tracker :: " + OneLine(p.Name+"/"+b.Name), Code: "PASS", Metrics: map[string]int64{}}
			if slices.ContainsFunc(b.Files, func(f compare.File) bool { return f.ToStatus != measure.OK }) {
				test.Code = "FAIL"
			}
			for _, m := range p.Metrics {
				if value := m.Benchmarks[i].To; value != nil {
					test.Metrics[m.Name] = *value
				}
			}
			tests = append(tests, test)
		}
	}
	return WriteJSON(w, map[string][]litTest{"tests": tests})
}
