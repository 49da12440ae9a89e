package reports

import (
	"io"

	"tracker/analysis/compare"
)

// A Suspect is a commit that a bisection names.
type Suspect struct{ Name, Commit, Subject string }

// WriteFirstBadCommit names the first bad commit, and the skipped ones that may be it instead,
// then renders the commit's comparison. Formats other than Text and Markdown have only the comparison.
func (f Format) WriteFirstBadCommit(w io.Writer, firstBad Suspect, skipped []Suspect, allFiles bool,
	c *compare.Comparison) error {
	line := func(format string, s Suspect) prose {
		return prosef(format, userText(s.Name), userText(s.Commit), userText(s.Subject))
	}
	lines := []prose{line("The first bad commit is %s: %s %s", firstBad)}
	for _, s := range skipped {
		lines = append(lines, line("It may also be %s, which could not be measured: %s %s", s))
	}
	const scope = "Its comparison below is of the files that show the regression."
	switch f {
	case Markdown:
		var m comment
		m.add(essential, "## %s", lines[0].markdown())
		for _, line := range lines[1:] {
			m.add(useful, "%s", line.markdown())
		}
		if !allFiles {
			m.add(essential, scope+" The command at the end compares all files.")
		}
		return m.write(w, c)
	case Text:
		var r textReport
		for _, line := range lines {
			r.line("%s", line.plain(unlimited))
		}
		if !allFiles {
			r.line("%s For all files: %s", scope, OneLine(c.Command))
		}
		r.gap()
		if err := r.writeTo(w); err != nil {
			return err
		}
	}
	return f.Write(w, c)
}
