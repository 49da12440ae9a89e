package reports

import (
	"math"
	"slices"

	"tracker/analysis/compare"
)

// The sections in this file say where in the compiler the cost changed.

func passesSection(p compare.Pipeline) section {
	s := section{title: "Passes", shown: listedShown, columns: costColumns("Pass, self cost",
		detailColumn("Noise"), impactColumn)}
	if p.Passes == nil {
		if p.FilesCompared > 0 {
			s.addSentence("No file was traced, so there are no costs per pass")
		}
		return s
	}
	if p.PassCoverage.Files < p.FilesDiagnosed() {
		s.columns[slices.Index(s.columns, impactColumn)].title = "Of traced"
	}
	var changes []compare.Change
	for _, pass := range p.Passes {
		changes = append(changes, pass.Change)
		name := nameCell(pass.Name)
		if pass.Analysis || pass.Phase {
			name.text += prosef(" (%s)", passKind(pass))
		}
		s.add(pass.Significant, costCells(name, Millions, 2, pass.Change,
			noiseCell(pass.Change), impactCell(pass.Impact))...)
	}
	s.showNet(2, changes)
	s.addSentence("%s%s", beyondNoise(s.notable, len(p.Passes), "pass"), coverageClause(p, p.PassCoverage))
	if len(p.NettedPhases) > 0 {
		s.addSentence("A phase that only one side times is counted in the phase around it: %s",
			listNames(p.NettedPhases, 2))
	}
	return s.withoutLoneImpact(p)
}

// withoutLoneImpact keeps the row that is all of one file's change from repeating that file's figure.
func (s section) withoutLoneImpact(p compare.Pipeline) section {
	if p.FilesCompared == 1 {
		return s.without(impactColumn)
	}
	return s
}

func passKind(pass compare.Pass) prose {
	switch {
	case pass.Analysis:
		return "analysis"
	case pass.Phase:
		return "phase"
	}
	return "pass"
}

func impactCell(impact float64) cell { return cell{text: prose(percentTo(3, &impact)), value: &impact} }

// coverageClause is empty for a table that covers every file.
func coverageClause(p compare.Pipeline, covered compare.Coverage) prose {
	if covered.Files == p.FilesDiagnosed() {
		return ""
	}
	const most = 99 // not all, since some file is left out
	return prosef(", over %d of %s, which have %s",
		covered.Files, Plural(p.FilesDiagnosed(), "file"), ShareOf(min(covered.Percent, most), "the cost"))
}

func functionsSection(p compare.Pipeline) section {
	s := section{title: "Compiler functions", shown: listedShown, columns: costColumns("Function, self cost",
		impactColumn, detailColumn("Calls"), column{title: "Code", detail: true})}
	if p.Functions == nil {
		return s
	}
	hasCallers := slices.ContainsFunc(p.Functions, func(f compare.Function) bool { return len(f.RanUnder) > 0 })
	if hasCallers {
		s.columns = append(s.columns, column{title: "Seen running under", detail: true})
	}
	for _, f := range p.Functions {
		code := cell{text: prose(either(f.CodeChanged, "changed", "same"))}
		cells := costCells(nameCell(f.Name), Millions, 2, f.Change, impactCell(f.Impact), callsCell(f), code)
		if hasCallers {
			cells = append(cells, cell{text: listNames(f.RanUnder, 1)})
		}
		s.add(f.Significant, cells...)
	}
	if s.notable == 0 {
		s.addSentence("No function of the compiler changed beyond noise%s", coverageClause(p, p.FunctionCoverage))
	} else {
		s.addSentence("%s of the compiler changed beyond noise%s",
			Plural(s.notable, "function"), coverageClause(p, p.FunctionCoverage))
	}
	return s.withoutLoneImpact(p)
}

// callsCell is the change in a function's number of calls.
func callsCell(f compare.Function) cell {
	switch {
	case f.FromCalls == 0 || f.ToCalls == 0:
		return cell{text: Absent}
	case f.FromCalls == f.ToCalls:
		return cell{text: "same", value: new(0.0)}
	}
	change := 100 * float64(f.ToCalls-f.FromCalls) / float64(f.FromCalls)
	return cell{text: prose(percent(&change)), value: &change}
}

// functionChange says whether a function's code changed, or its number of calls.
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
	// Hash tables alone change the call counts of some functions a little.
	const leastPercent = 0.1
	if calls := callsCell(f).value; calls != nil && math.Abs(*calls) >= leastPercent {
		facts = append(facts, prosef("called %s", ofTimes.by(*calls)))
	}
	return joinProse(facts, ", ")
}

func changeCoverageSection(p compare.Pipeline) section {
	s := section{title: "Changed functions", shown: fewShown, columns: []column{
		{title: "Changed function"}, {title: "Files that ran it", numeric: true},
	}}
	switch coverage := p.ChangeCoverage; {
	case coverage == nil:
	case coverage.Changed == 0:
		s.addSentence("No function's machine code differs")
	default:
		s.addSentence("The corpus ran %d of %s whose machine code differs",
			len(coverage.Ran), Plural(coverage.Changed, "function"))
		if len(coverage.NotRun) > 0 {
			s.addSentence("It never ran %s", listNames(coverage.NotRun, 2))
		}
		for _, f := range coverage.Ran {
			s.add(false, nameCell(f.Name), wholeCell(f.Files))
		}
		for _, name := range coverage.NotRun {
			s.add(false, nameCell(name), wholeCell(0))
		}
	}
	return s
}
