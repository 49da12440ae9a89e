package reports

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"

	"tracker/reports/compare"
)

const needsBothSides = "that takes a file that succeeds on both sides, and --counter translate"

// WriteExplanation renders the comparison of one file, then what only one file can show.
func (f Format) WriteExplanation(w io.Writer, e *compare.Explanation, withDiffs bool) error {
	if f == JSON {
		return writeJSON(w, e)
	}
	if err := f.Write(w, e.Comparison); err != nil || f != Text {
		return err
	}
	var r textReport
	for _, p := range e.Pipelines {
		r.line("\n%s on %s:\n", oneLine(p.Name), oneLine(e.File))
		r.irFunctions(p.IRFunctions)
		if output := p.TheFile().Output; withDiffs && output != nil && output.Diff != "" {
			r.line("%s", Plain(output.Diff))
			if output.Truncated {
				r.line("The diff is cut short; --diff FILE writes all of it.\n")
			}
		}
		for side, command := range []*string{p.FromCommand, p.ToCommand} {
			if command != nil {
				r.line("To run the %s side by hand:\n    %s", [2]string{"old", "new"}[side], oneLine(*command))
			}
		}
	}
	_, err := io.WriteString(w, r.String())
	return err
}

func (r *textReport) irFunctions(functions []compare.IRFunction) {
	const passesShown, nameWidth = 3, 70
	if len(functions) == 0 {
		return
	}
	rows := [][]string{{"IR function, and its passes that moved", "Old", "New", ""}}
	row := func(name string, c compare.Change, note string) {
		rows = append(rows, []string{text.Snip(name, nameWidth, "..."), whole(c.From), withPercent(whole(c.To), c.Percent), note})
	}
	for _, f := range firstOf(listedShown, functions) {
		var notes []string
		if !f.Significant {
			notes = append(notes, "within noise")
		}
		if f.OutputChanged != nil && *f.OutputChanged {
			notes = append(notes, "output changed")
		}
		row(f.Demangled, f.Change, strings.Join(notes, ", "))
		for _, pass := range firstOf(passesShown, slices.DeleteFunc(slices.Clone(f.Passes), func(p compare.Pass) bool { return !p.Significant })) {
			row("  "+pass.Name, pass.Change, "")
		}
	}
	r.table("lrr", rows...)
	if hidden := len(functions) - listedShown; hidden > 0 {
		r.line("... and %d more, in --format json", hidden)
	}
	r.line("")
}

// WriteDiffs writes each pipeline's diff of the IR, which is empty where the output did not change.
func WriteDiffs(w io.Writer, e *compare.Explanation) error {
	var diffs strings.Builder
	for _, p := range e.Pipelines {
		switch file := p.TheFile(); {
		case file.OutputChanged == nil:
			return errors.New("a side has no output")
		case file.Output == nil || file.Output.Blame == compare.ByPrinter:
		case file.Output.Diff == "":
			return errors.New("the outputs differ, but not as IR that can be compared")
		case len(e.Pipelines) > 1:
			diffs.WriteString("Pipeline " + oneLine(p.Name) + "\n")
			fallthrough
		default:
			diffs.WriteString(file.Output.Diff)
		}
	}
	_, err := io.WriteString(w, diffs.String())
	return err
}
