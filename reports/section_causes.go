package reports

import (
	"math"
	"slices"

	"tracker/analysis/compare"
)

// The sections in this file say where in the compiler the cost changed.

func passesSection(p compare.Pipeline) section {
	s := section{title: "Passes", shown: listedShown, columns: []column{{title: "Pass, self cost"}, oldColumn, newColumn, changeColumn, {"Noise", true, true}, impactColumn, {title: "Kind", detail: true}}}
	if p.Passes == nil {
		if p.FilesCompared > 0 {
			s.say("No file was traced, so there are no costs per pass")
		}
		return s
	}
	if p.PassCoverage.Files < p.FilesCompared {
		s.columns[slices.Index(s.columns, impactColumn)].title = "Of traced"
	}
	for _, pass := range p.Passes {
		s.add(pass.Significant, costCells(nameCell(pass.Name), millions, 2, pass.Change, impactCell(pass.Impact), cell{text: passKind(pass)})...)
	}
	s.say("%s, %s", beyondNoise(s.notable, len(p.Passes), "pass"), coverage(p, p.PassCoverage))
	return s
}

func passKind(pass compare.Pass) prose {
	if pass.Analysis {
		return "analysis"
	}
	return "pass"
}

func impactCell(impact float64) cell { return cell{text: prose(percentTo(3, &impact)), value: &impact} }

func coverage(p compare.Pipeline, covered compare.Coverage) prose {
	if covered.Files == p.FilesCompared {
		return say("over %d of %s", covered.Files, plural(p.FilesCompared, "file"))
	}
	return say("over %d of %s, which have %.3g%% of the cost", covered.Files, plural(p.FilesCompared, "file"), covered.Percent)
}

func functionsSection(p compare.Pipeline) section {
	s := section{title: "Compiler functions", shown: listedShown, columns: []column{
		{title: "Function, self cost"}, oldColumn, newColumn, changeColumn, impactColumn, {"Entries", true, true}, {title: "Code", detail: true},
	}}
	if p.Functions == nil {
		return s
	}
	for _, f := range p.Functions {
		code := cell{text: absent}
		if f.CodeChanged != nil {
			if code.text = "same"; *f.CodeChanged {
				code.text = "changed"
			}
		}
		s.add(f.Significant, nameCell(f.Name), figureCell(millions, f.From), figureCell(millions, f.To), judgedCell(2, f.Change), impactCell(f.Impact), entriesCell(f), code)
	}
	if s.notable == 0 {
		s.say("No function of the compiler changed beyond noise, %s", coverage(p, p.FunctionCoverage))
	} else {
		s.say("%s of the compiler changed beyond noise, %s", plural(s.notable, "function"), coverage(p, p.FunctionCoverage))
	}
	return s
}

// entriesCell says how much more often a function was entered.
func entriesCell(f compare.Function) cell {
	switch {
	case f.FromCalls == 0 || f.ToCalls == 0:
		return cell{text: absent}
	case f.FromCalls == f.ToCalls:
		return cell{text: "same", value: new(0.0)}
	}
	change := 100 * float64(f.ToCalls-f.FromCalls) / float64(f.FromCalls)
	return cell{text: prose(percent(&change)), value: &change}
}

// functionChange says whether it is the function that changed, or its use.
func functionChange(f compare.Function) prose {
	var facts []prose
	switch {
	case *f.From == 0:
		return "it did not run before"
	case *f.To == 0:
		return "it no longer runs"
	case f.CodeChanged == nil:
	case *f.CodeChanged:
		facts = append(facts, "its code changed")
	default:
		facts = append(facts, "same code")
	}
	// Hash tables alone change the entries of some functions a little.
	const fewEntries = 0.1
	if entries := entriesCell(f).value; entries != nil && math.Abs(*entries) >= fewEntries {
		often := "more"
		if *entries < 0 {
			often = "less"
		}
		facts = append(facts, say("entered %s %s often", magnitude(*entries), often))
	}
	return joined(facts, ", ")
}

func reachSection(p compare.Pipeline) section {
	s := section{title: "Reach", shown: fewShown, columns: []column{{title: "Changed function"}, {title: "Files that ran it", numeric: true}}}
	switch reach := p.ChangeCoverage; {
	case reach == nil:
	case reach.Changed == 0:
		s.say("No function's machine code differs")
	default:
		s.say("The corpus ran %d of %s whose machine code differs", len(reach.Ran), plural(reach.Changed, "function"))
		if len(reach.NotRun) > 0 {
			s.say("It never ran %s", listed(reach.NotRun, 2))
		}
		for _, f := range reach.Ran {
			s.add(false, nameCell(f.Name), figureCell(whole, new(int64(f.Files))))
		}
		for _, name := range reach.NotRun {
			s.add(false, nameCell(name), figureCell(whole, new(int64(0))))
		}
	}
	return s
}
