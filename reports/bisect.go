package reports

import (
	"fmt"
	"io"
	"strings"

	"tracker/analysis/compare"
	"tracker/bench/bisect"
)

// BisectionStep says in one line what a commit turned out to be.
func BisectionStep(step bisect.Probe) string {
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
	commit := func(hash, subject string) prose { return say("%s %s", quoted(hash), quoted(subject)) }
	lines := []prose{say("The first bad commit is %s: %s", quoted(result.Name), commit(result.Commit, result.Subject))}
	for _, suspect := range result.Suspects {
		lines = append(lines, say("It may also be %s, which could not be measured: %s", quoted(suspect.Name), commit(suspect.Commit, suspect.Subject)))
	}
	const scope = "Its comparison below is of the files that show the regression."
	switch f {
	case Markdown:
		var m comment
		m.add(essential, "## %s", lines[0].markdown())
		for _, line := range lines[1:] {
			m.add(useful, "%s", line.markdown())
		}
		m.add(essential, scope+" The command at the end compares all files.")
		return m.write(w, c)
	case Text:
		var r textReport
		for _, line := range lines {
			r.line("%s", line.render(verbatim, verbatim))
		}
		r.line("%s For all files: %s\n", scope, oneLine(c.Command))
		if _, err := io.WriteString(w, r.String()); err != nil {
			return err
		}
	}
	return f.Write(w, c)
}
