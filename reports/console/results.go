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
	"tracker/bench/reduce"
	"tracker/counter"
	"tracker/measure"
	"tracker/reports"
)

type countReport struct {
	Instructions uint64  `json:"instructions"`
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
	return printf(w, "%s (%s counter, %s)\n%s", counts, counterName, ending, table)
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

func WriteReduction(w io.Writer, f reports.Format, result *reduce.Result) error {
	if f == reports.JSON {
		return reports.WriteJSON(w, result)
	}
	heading := []string{"", "Functions", "IR instructions", "Old", "New", "Ratio"}
	before, after := candidateRow("Input", result.Before), candidateRow("Reduced", result.After)
	return printf(w, "Wrote %s, which keeps the %s.\n\n%s\n"+
		"Costs are instructions executed, net of start-up. %s judged; %s.\nTo reproduce it:\n    %s\n",
		reports.OneLine(result.Output), goalNouns[result.Goal], reports.Table("lrrrrr", heading, before, after),
		reports.Plural(result.Tries, "cut"), stopReasons[result.Stopped], reports.OneLine(result.Command))
}

// ReducedModule returns the reduced IR, below a comment with the command that reproduces the result.
func ReducedModule(r *reduce.Result) []byte {
	return fmt.Appendf(nil, "; This shows the %s:\n;   %s\n\n%s",
		goalNouns[r.Goal], reports.OneLine(r.Command), r.After.Text)
}

var (
	goalNouns   = map[reduce.Goal]string{reduce.Slowdown: "slowdown", reduce.Crash: "crash", reduce.Timeout: "timeout"}
	stopReasons = map[reduce.Stop]string{
		reduce.Finished:    "llvm-reduce can remove no more",
		reduce.OutOfTime:   "stopped at --time-limit, and reducing the result goes on from there",
		reduce.Interrupted: "interrupted, and reducing the result goes on from there",
		reduce.GaveUp:      "llvm-reduce failed before it was done",
	}
)

func candidateRow(label string, c reduce.Candidate) []string {
	to, ratio := string(c.ToStatus), reports.Absent
	if c.To != nil {
		to = reports.Millions(c.To)
	}
	if c.Ratio != nil {
		ratio = fmt.Sprintf("%.3f", *c.Ratio)
	}
	return []string{label, fmt.Sprint(c.Functions), fmt.Sprint(c.IRInstructions),
		reports.Millions(c.From), to, ratio}
}

// WriteBisection renders the result of tracker bisect, with the first bad commit's comparison.
func WriteBisection(w io.Writer, f reports.Format, result *bisect.Result, c *compare.Comparison) error {
	if f == reports.JSON {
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
	return f.WriteFirstBadCommit(w, firstBad, skipped, c)
}
