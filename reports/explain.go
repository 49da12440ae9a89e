package reports

import (
	"errors"
	"io"
	"strings"

	"tracker/analysis/compare"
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
		r.line("\n%s on %s:", oneLine(p.Name), oneLine(e.File))
		r.section(irFunctionsSection(p.IRFunctions))
		r.gap()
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

func irFunctionsSection(functions []compare.IRFunction) section {
	s := section{shown: listedShown, columns: []column{{title: "IR function"}, oldColumn, newColumn, changeColumn, impactColumn, {title: "Passes that moved most"}, {title: "Output"}}}
	if functions == nil {
		return s
	}
	for _, f := range functions {
		var moved []prose
		for _, pass := range firstOf(2, f.Passes) {
			if pass.Significant {
				moved = append(moved, say("%s %s", quoted(pass.Name), signed(millions)(difference(pass.Change))))
			}
		}
		var output cell
		if f.OutputChanged != nil && *f.OutputChanged {
			output.text = "changed"
		}
		s.add(f.Significant, nameCell(f.Demangled), figureCell(millions, f.From), figureCell(millions, f.To), judgedCell(2, f.Change),
			impactCell(f.Impact), cell{text: joined(moved, ", ")}, output)
	}
	s.say("%s", beyondNoise(s.notable, len(functions), "IR function"))
	s.dropEmptyColumns()
	return s
}

// WriteDiffs writes each pipeline's diff of the IR, which is empty where the output did not change.
func WriteDiffs(w io.Writer, e *compare.Explanation) error {
	var diffs strings.Builder
	for _, p := range e.Pipelines {
		switch file := p.TheFile(); {
		case file.Unchecked != "":
			return errors.New("the outputs are unchecked: " + file.Unchecked)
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
