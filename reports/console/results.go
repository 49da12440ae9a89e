// Package console prints progress, and the results of the commands that package reports
// cannot render because their types come from outside measure and analysis.
package console

import (
	"fmt"
	"io"
	"slices"

	"golang.org/x/sys/unix"

	"tracker/analysis/compare"
	"tracker/bench/bisect"
	"tracker/bench/doctor"
	"tracker/counter"
	"tracker/measure"
	"tracker/reports"
)

type countReport struct {
	Instructions uint64  `json:"instructions"`
	PeakMemory   *uint64 `json:"peak_memory"`
	ExitCode     *int    `json:"exit_code"`
	Signal       *string `json:"signal"`
	Counter      string  `json:"counter"`
	*measure.Hardware
	Functions []reports.FunctionRow `json:"functions,omitempty"`
}

// WriteCount renders what one command cost, with up to this many of its functions.
func WriteCount(w io.Writer, f reports.Format, counterName string, result counter.Result, functions int) error {
	report := countReport{
		Instructions: result.Instructions, ExitCode: &result.ExitCode, Counter: counterName, Hardware: result.Hardware,
		PeakMemory: result.PeakMemory,
	}
	ending := fmt.Sprintf("exit status %d", result.ExitCode)
	if result.Signal != 0 {
		report.ExitCode = nil
		report.Signal = new(unix.SignalName(result.Signal))
		ending = "killed by " + *report.Signal
	}
	rows := reports.FunctionRows(result.Functions)
	report.Functions = rows[:min(functions, len(rows))]
	if f == reports.JSON {
		return reports.WriteJSON(w, report)
	}
	var table string
	if functions > 0 {
		table = "\n" + reports.FunctionTable(rows, functions)
	}
	counts := fmt.Sprint(result.Instructions, " instructions")
	if h := result.Hardware; h != nil {
		counts += fmt.Sprintf(", %d cycles, %d branches, %d branch misses", h.Cycles, h.Branches, h.BranchMisses)
	}
	return printf(w, "%s%s (%s)\n%s", counts, reports.CountedWith(counterName), ending, table)
}

func printf(w io.Writer, format string, args ...any) error {
	_, err := fmt.Fprintf(w, format, args...)
	return err
}

// WriteDoctor renders what works on this machine.
func WriteDoctor(w io.Writer, f reports.Format, report *doctor.Report) error {
	if f == reports.JSON {
		return reports.WriteJSON(w, report)
	}
	var rows [][]string
	for _, finding := range slices.Concat(report.Counters, report.LLVM, report.Programs) {
		state := "no"
		if finding.Works {
			state = "ok"
		}
		rows = append(rows, []string{state, finding.Name, finding.Detail})
	}
	return printf(w, "%s", reports.Table("", rows...))
}

// WriteBisection renders the result of tracker bisect, with the first bad commit's comparison.
func WriteBisection(w io.Writer, style reports.Style, result *bisect.Result, c *compare.Comparison) error {
	if style.Format == reports.JSON {
		return reports.WriteJSON(w, struct {
			*bisect.Result
			Comparison *compare.Comparison `json:"comparison"`
		}{result, c})
	}
	var skipped []reports.Suspect
	for _, s := range result.Suspects {
		skipped = append(skipped, reports.Suspect{Name: s.Name, Commit: s.Commit, Subject: s.Subject})
	}
	firstBad := reports.Suspect{Name: result.Name, Commit: result.Commit, Subject: result.Subject}
	return style.WriteFirstBadCommit(w, firstBad, skipped, result.AllFiles, c)
}
