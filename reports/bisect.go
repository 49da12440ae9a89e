package reports

import (
	"io"
	"slices"

	"tracker/analysis/compare"
)

// A Suspect is a commit that a bisection names.
type Suspect struct{ Name, Commit, Subject string }

// WriteFirstBadCommit names the first bad commit, and the skipped ones that may be it instead,
// then renders the commit's comparison. Formats other than Text and Markdown have only the comparison.
func (s Style) WriteFirstBadCommit(w io.Writer, firstBad Suspect, skipped []Suspect, allFiles bool,
	c *compare.Comparison) error {
	describe := func(format string, commit Suspect, rank rank) note {
		text := prosef(format, userText(commit.Name), userText(commit.Commit), userText(commit.Subject))
		return note{Text: text, rank: rank}
	}
	found := describe("The first bad commit is %s: %s %s", firstBad, rankVerdict)
	var others, scope []note
	for _, commit := range skipped {
		others = append(others, describe("It may also be %s, which could not be measured: %s %s", commit, rankCaveat))
	}
	if !allFiles {
		scope = []note{{Text: "Its comparison below is of the files that show the regression.", rank: rankVerdict}}
	}
	switch {
	case s.Format == Markdown:
		var m comment
		m.visible.addGroup(fixedPart("## " + found.Text.markdown()))
		if !allFiles {
			scope[0].Text += " The command under Details compares all files."
		}
		m.visible.addGroup(slices.Concat(m.noteParts("possible commits", others), m.noteParts("notes", scope))...)
		return m.write(w, c)
	case s.Format != Text:
		return s.Write(w, c)
	case s.Verbose:
		var r textReport
		if !allFiles {
			scope[0].Text += " For all files: " + userText(c.Command)
		}
		r.notes(slices.Concat([]note{found}, others, scope), unlimited)
		r.gap()
		r.comparison(c)
		return r.writeTo(w)
	}
	var r screen
	r.addGroup(slices.Concat(noteParts("notes", []note{found}), noteParts("possible commits", others),
		noteParts("notes", scope))...)
	r.addOpening(c)
	if !allFiles {
		r.addGroup(commandPart("To compare all files:", c.Command))
	}
	r.addDetails(c)
	return r.writeTo(w)
}
