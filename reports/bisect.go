package reports

import (
	"fmt"
	"io"
	"strings"

	"tracker/bench/bisect"
	"tracker/reports/compare"
)

// BisectionStep says in one line what a commit turned out to be.
func BisectionStep(step bisect.Step) string {
	line := fmt.Sprintf("%s is %s", step.Name, step.State)
	if step.Present != nil {
		line += fmt.Sprintf(": it has %.0f%% of the regression", max(*step.Present, 0))
	} else if reason, _, _ := strings.Cut(step.Reason, ";"); reason != "" {
		line += ": " + reason
	}
	return oneLine(line)
}

// WriteBisection names the culprit, then renders its comparison. The formats
// that are for other programs' tables get only the comparison.
func (f Format) WriteBisection(w io.Writer, result *bisect.Result, c *compare.Comparison) error {
	if f == JSON {
		return writeJSON(w, struct {
			*bisect.Result
			Comparison *compare.Comparison `json:"comparison"`
		}{result, c})
	}
	if f == Text {
		var r textReport
		r.line("The first bad commit is %s: %s %s", oneLine(result.Name), result.Commit, oneLine(result.Subject))
		for _, suspect := range result.Suspects {
			r.line("It may also be %s, which could not be measured: %s %s", oneLine(suspect.Name), suspect.Commit, oneLine(suspect.Subject))
		}
		r.line("Its comparison below is of the files that show the regression. For all files: %s\n", oneLine(c.Command))
		if _, err := io.WriteString(w, r.String()); err != nil {
			return err
		}
	}
	return f.Write(w, c)
}
