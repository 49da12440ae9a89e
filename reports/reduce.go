package reports

import (
	"fmt"
	"io"
	"time"

	"tracker/bench/reduce"
)

// WriteReduction renders the result of tracker reduce.
func (f Format) WriteReduction(w io.Writer, result *reduce.Result) error {
	if f == JSON {
		return writeJSON(w, result)
	}
	var r textReport
	r.line("Wrote %s, which keeps the %s.\n", oneLine(result.Output), goalNouns[result.Goal])
	r.table("lrrrrr", []string{"", "Functions", "IR instructions", "Old", "New", "Ratio"}, candidateRow("Input", result.Before), candidateRow("Reduced", result.After))
	r.line("\nCosts are instructions executed, net of start-up. %s judged; %s.", plural(result.Tries, "cut"), stopReasons[result.Stopped])
	r.line("To reproduce it:\n    %s", oneLine(result.Command))
	_, err := io.WriteString(w, r.String())
	return err
}

// ReducedModule returns the result's text, under a comment with its command.
func ReducedModule(r *reduce.Result) []byte {
	return fmt.Appendf(nil, "; This shows the %s:\n;   %s\n\n%s", goalNouns[r.Goal], oneLine(r.Command), r.After.Text)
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
	to, ratio := string(c.ToStatus), absent
	if c.To != nil {
		to = millions(c.To)
	}
	if c.Ratio != nil {
		ratio = fmt.Sprintf("%.3f", *c.Ratio)
	}
	return []string{label, fmt.Sprint(c.Functions), fmt.Sprint(c.IRInstructions), millions(c.From), to, ratio}
}

// ReductionProgress returns a function that shows the best result so far, now and then.
func ReductionProgress(w io.Writer, limit time.Duration) func(*reduce.Result) {
	const interval = 5 * time.Second
	var shown time.Time
	return func(r *reduce.Result) {
		size := plural(r.After.Functions, "function") + " and " + plural(int(r.After.IRInstructions), "IR instruction")
		switch {
		case shown.IsZero():
			fmt.Fprintf(w, "Reducing a %s from %s, for up to %v; Ctrl-C keeps the best so far\n", goalNouns[r.Goal], size, limit)
		case time.Since(shown) < interval:
			return
		default:
			fmt.Fprintf(w, "  %s, after %s\n", size, plural(r.Tries, "cut"))
		}
		shown = time.Now()
	}
}
