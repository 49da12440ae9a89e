package reports

import (
	"encoding/csv"
	"io"
	"regexp"
	"strconv"

	"tracker/analysis/compare"
)

// writeCSV gives every figure a row, and leaves empty what was not measured.
func writeCSV(w io.Writer, c *compare.Comparison) error {
	records := [][]string{{
		"pipeline", "kind", "benchmark", "name", "stat", "from", "to", "percent", "noise_percent", "significant", "output_changed", "from_status", "to_status",
	}}
	for _, p := range c.Pipelines {
		add := func(kind, benchmark, name, stat string, change compare.Change, ofFile ...string) {
			record := make([]string, len(records[0]))
			filled := copy(record, []string{
				inert(p.Name), kind, inert(benchmark), inert(name), stat, orEmpty(change.From, formatInt), orEmpty(change.To, formatInt),
				orEmpty(change.Percent, formatFloat), orEmpty(change.Noise, formatFloat), strconv.FormatBool(change.Significant),
			})
			copy(record[filled:], ofFile)
			records = append(records, record)
		}
		add("geomean", "", "", c.Metric, p.Geomean())
		for _, b := range p.Benchmarks {
			add("benchmark", b.Name, "", c.Metric, b.Change)
		}
		for _, f := range filesOf(mainMetric(c, p)) {
			add("file", f.Benchmark, f.Name, c.Metric, f.Change, orEmpty(f.OutputChanged, strconv.FormatBool), string(f.FromStatus), string(f.ToStatus))
		}
		for _, pass := range p.Passes {
			add(string(passKind(pass)), "", pass.Name, "instructions", pass.Change)
		}
		for _, f := range p.Functions {
			add("function", "", f.Name, "instructions", f.Change)
		}
		counters := func(kind string, all []compare.Statistic) {
			for _, s := range all {
				add(kind, "", s.Name, "count", s.Change)
			}
		}
		counters("statistic", p.Statistics)
		counters("opcode", p.Opcodes)
		counters("remark", p.Remarks)
	}
	return csv.NewWriter(w).WriteAll(records)
}

func orEmpty[Value any](value *Value, format func(Value) string) string {
	if value == nil {
		return ""
	}
	return format(*value)
}

func formatInt(n int64) string     { return strconv.FormatInt(n, 10) }
func formatFloat(x float64) string { return strconv.FormatFloat(x, 'f', 6, 64) }

// Where the list separator is a semicolon, a spreadsheet starts a cell after each one.
var formulaStart = regexp.MustCompile(`(^|;)([\pZ"]*[=+\-@＝＋－＠])`)

// inert puts an apostrophe before whatever a spreadsheet would take for a formula.
func inert(name string) string { return formulaStart.ReplaceAllString(oneLine(name), "$1'$2") }
