package reports

import (
	"io"

	"tracker/analysis/compare"
)

// WriteExplanation renders the comparison of one file, then its IR functions, its declarations and
// headers, its diff and the commands to run it.
func (f Format) WriteExplanation(w io.Writer, e *compare.Explanation, withDiffs bool) error {
	if f == JSON {
		return WriteJSON(w, e)
	}
	if err := f.Write(w, e.Comparison); err != nil || f != Text {
		return err
	}
	var r textReport
	for _, p := range e.Pipelines {
		r.line("\n%s on %s:", OneLine(p.Name), OneLine(e.File))
		r.section(irFunctionsSection(p.IRFunctions))
		r.section(sourceCostsSection("declaration", p.Declarations))
		r.section(sourceCostsSection("header", p.Headers))
		r.gap()
		if output := p.OnlyFile().Output; withDiffs && output != nil && output.Diff != "" {
			r.line("%s", Sanitize(output.Diff))
			if output.Truncated {
				r.line("The diff is cut short; --diff FILE writes all of it.\n")
			}
		}
		for side, command := range []*string{p.FromCommand, p.ToCommand} {
			if command != nil {
				r.line("To run the %s side by hand:\n    %s", [2]string{"old", "new"}[side], OneLine(*command))
			}
		}
	}
	return r.writeTo(w)
}

func irFunctionsSection(functions []compare.IRFunction) section {
	s := section{shown: listedShown, columns: costColumns("IR function",
		impactColumn, column{title: "Passes that moved most"}, column{title: "Output"})}
	if functions == nil {
		return s
	}
	namesakes := map[string]int{}
	for _, f := range functions {
		namesakes[f.Demangled]++
	}
	for _, f := range functions {
		name := f.Demangled
		if namesakes[name] > 1 { // as the variants of a constructor are
			name += " " + f.Name
		}
		var moved []prose
		for _, pass := range firstOf(2, f.Passes) {
			if pass.Significant {
				moved = append(moved, prosef("%s %s", userText(pass.Name), differenceCell(Millions, pass.Change).text))
			}
		}
		var output cell
		if f.OutputChanged != nil && *f.OutputChanged {
			output.text = "changed"
		}
		s.add(f.Significant, costCells(nameCell(name), Millions, 2, f.Change,
			impactCell(f.Impact), cell{text: joinProse(moved, ", ")}, output)...)
	}
	s.addSentence("%s", beyondNoise(s.notable, len(functions), "IR function"))
	s.dropEmptyColumns()
	return s
}

// sourceCostsSection lists the front end's cost by declaration or by header.
func sourceCostsSection(kind string, costs []compare.SourceCost) section {
	s := section{shown: listedShown, columns: costColumns(capitalised(kind)+", self cost", impactColumn)}
	if costs == nil {
		return s
	}
	for _, c := range costs {
		s.add(c.Significant, costCells(nameCell(c.Name), Millions, 2, c.Change, impactCell(c.Impact))...)
	}
	if s.notable == 0 {
		s.addSentence("The front end's cost changed beyond noise in no %s", kind)
	} else {
		s.addSentence("The front end's cost changed beyond noise in %s", Plural(s.notable, kind))
	}
	return s
}
