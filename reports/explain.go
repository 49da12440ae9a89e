package reports

import (
	"io"

	"tracker/analysis/compare"
)

// WriteExplanation renders the comparison of one file, then its IR functions, its declarations and
// headers, its diff and the commands to run it.
func (s Style) WriteExplanation(w io.Writer, e *compare.Explanation, withDiffs bool) error {
	switch {
	case s.Format == JSON:
		return WriteJSON(w, e)
	case s.Format != Text:
		return s.Write(w, e.Comparison)
	case s.Verbose:
		return writeWholeExplanation(w, e, withDiffs)
	}
	var r screen
	p := e.Pipelines[focusOf(e.Comparison)]
	r.addOpening(e.Comparison)
	r.addDetails(e.Comparison, explanationSections(p)...)
	if withDiffs {
		r.addGroup(diffPart(p.OnlyFile().Output))
	}
	var commands []*part
	for _, command := range commandsByHand(p) {
		if len(e.Pipelines) > 1 {
			command.Label += " under " + shortName(OneLine(p.Name), cellWidth/2)
		}
		commands = append(commands, commandPart(command.Label+":", command.Line))
	}
	r.addGroup(commands...)
	return r.writeTo(w)
}

func writeWholeExplanation(w io.Writer, e *compare.Explanation, withDiffs bool) error {
	var r textReport
	r.comparison(e.Comparison)
	for _, p := range e.Pipelines {
		r.gap()
		r.line("%s on %s:", OneLine(p.Name), OneLine(e.File))
		for _, s := range explanationSections(p) {
			r.section(s)
		}
		r.gap()
		if output := p.OnlyFile().Output; withDiffs && output != nil && output.Diff != "" {
			r.line("%s", Sanitize(output.Diff))
			if output.Truncated {
				r.line("%s\n", diffIsCut)
			}
		}
		for _, command := range commandsByHand(p) {
			r.line("%s:\n    %s", command.Label, OneLine(command.Line))
		}
	}
	return r.writeTo(w)
}

const diffIsCut = "The diff is cut short; --diff FILE writes all of it."

func explanationSections(p compare.ExplainedPipeline) []section {
	return []section{
		irFunctionsSection(p.IRFunctions),
		sourceCostsSection("declaration", p.Declarations), sourceCostsSection("header", p.Headers),
	}
}

func commandsByHand(p compare.ExplainedPipeline) (commands []countedCommand) {
	if p.FromCommand != nil {
		commands = append(commands, countedCommand{"To run the old side by hand", *p.FromCommand})
	}
	if p.ToCommand != nil {
		commands = append(commands, countedCommand{"To run the new side by hand", *p.ToCommand})
	}
	return commands
}

// diffPart is never shown in part, since rewritten code would then read as deleted.
func diffPart(output *compare.Output) *part {
	if output == nil || output.Diff == "" {
		return nil
	}
	lines := clippedLines(Sanitize(output.Diff))
	if output.Truncated {
		lines = append(lines, diffIsCut)
	}
	diff := wholePart("lines of the diff", rankDetail, lines...)
	diff.items, diff.least, diff.most = len(lines), len(lines), len(lines)
	return diff
}

func irFunctionsSection(functions []compare.IRFunction) section {
	s := section{title: "IR functions", shown: listedShown, columns: costColumns("IR function",
		column{title: "Passes that moved most", detail: true}, column{title: "Output"})}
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
			cell{text: joinProse(moved, ", ")}, output)...)
	}
	s.addSentence("%s", beyondNoise(s.notable, len(functions), "IR function"))
	s.dropEmptyColumns()
	return s
}

// sourceCostsSection lists the front end's cost by declaration or by header.
func sourceCostsSection(kind string, costs []compare.SourceCost) section {
	s := section{title: capitalised(kind) + "s", shown: listedShown,
		columns: costColumns(capitalised(kind) + ", self cost")}
	if costs == nil {
		return s
	}
	for _, c := range costs {
		s.add(c.Significant, costCells(nameCell(c.Name), Millions, 2, c.Change)...)
	}
	if s.notable == 0 {
		s.addSentence("The front end's cost changed beyond noise in no %s", kind)
	} else {
		s.addSentence("The front end's cost changed beyond noise in %s", Plural(s.notable, kind))
	}
	return s
}
