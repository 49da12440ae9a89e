package reports

import (
	"cmp"
	"slices"

	"github.com/ianlancetaylor/demangle"

	"tracker/analysis/compare"
	"tracker/measure"
)

// The sections in this file say how a change affected the compiler's output.

// differenceWords say how an output differs.
var differenceWords = map[compare.Blame]prose{
	compare.ByPasses:  "different code",
	compare.ByPrinter: "same IR, printed differently",
	compare.Unstable:  "varies from run to run",
	compare.NotRerun:  "not examined",
}

func outputsSection(p compare.Pipeline) section {
	unit, total := totalSize(p)
	s := section{title: "Outputs", shown: fewShown, columns: costColumns("Output, in "+unit,
		column{title: "Difference"}, column{title: "In", detail: true})}
	checked := p.FilesCompared - len(p.Unchecked)
	if len(p.Unchecked) > 0 {
		var paths []string
		for _, f := range p.Unchecked {
			paths = append(paths, f.Path())
		}
		s.addSentence("Counted, but with unchecked output: %s", listNames(paths, 3))
	}
	switch {
	case checked == 0 && p.FilesCompared > 0:
		return s
	case p.OutputsChanged == nil:
		s.addSentence("No file succeeded on both sides, so no output was compared")
		return s
	case *p.OutputsChanged == 0:
		s.addSentence("No output changed")
		return s
	}
	var counts []prose
	for _, blame := range []compare.Blame{compare.ByPasses, compare.ByPrinter, compare.Unstable, compare.NotRerun} {
		if n := p.Blamed(blame); n > 0 {
			counts = append(counts, prosef("%s (%d)", differenceWords[blame], n))
		}
	}
	changed := prosef("%d of %s changed", *p.OutputsChanged, Plural(checked, "output"))
	s.addSentence("%s", joinProse([]prose{changed, joinProse(counts, "; ")}, ": "))
	if p.Blamed(compare.NotRerun) > 0 {
		s.addSentence("%s examines every one", userText("--explain all"))
	}
	if total.Percent != nil && p.FilesCompared > 1 {
		s.addSentence("In all, %s %s became %s", whole(total.From), unit, whole(total.To))
	}
	sizeOf := func(f *compare.File) compare.Change {
		if p.MakesObjects {
			return f.OutputSize
		}
		return f.IRAfter
	}
	for _, f := range largestFirst(p.Changed, sizeOf) {
		size := sizeOf(f)
		output := cmp.Or(f.Output, &compare.Output{})
		var functions cell
		if n := len(output.Functions); n > 0 {
			functions = cell{text: prose(Plural(n, "function")), value: new(float64(n))}
		}
		s.add(true, nameCell(f.Path()), figureCell(whole, size.From), figureCell(whole, size.To), percentCell(2, size),
			cell{text: differenceWords[output.Blame]}, functions)
		if output.Diff != "" {
			s.excerpts = append(s.excerpts, excerpt{diffTitle(f), output.Diff, true})
		}
	}
	s.dropEmptyColumns()
	return s
}

func diffTitle(f *compare.File) prose {
	title := "Diff of " + userText(f.Path())
	if f.Output.Truncated {
		title += ", cut short"
	}
	if len(f.Output.Functions) == 0 {
		return title
	}
	names := slices.Clone(f.Output.Functions)
	names[0] = demangle.Filter(names[0], demangle.NoParams)
	return title + ": " + listNames(names, 1)
}

// totalSize is in IR instructions if every output is IR, and else in bytes.
func totalSize(p compare.Pipeline) (unit string, size compare.Change) {
	if p.MakesObjects {
		return "bytes", p.OutputSize
	}
	return "IR instructions", p.IRAfter
}

// countsSection lists named counts, and names those that are zero on one side.
func countsSection(title, noun string, shown int, counts []compare.Statistic, scope prose) section {
	s := section{title: title, shown: shown, columns: []column{
		{title: capitalised(noun)}, oldColumn, newColumn,
		{title: "Difference", numeric: true}, changeColumn,
	}}
	var appeared, vanished []string
	for _, c := range counts {
		s.add(c.Significant, nameCell(c.Name), figureCell(whole, c.From), figureCell(whole, c.To),
			differenceCell(whole, c.Change), percentCell(2, c.Change))
		if c.Significant && *c.From == 0 {
			appeared = append(appeared, c.Name)
		} else if c.Significant && *c.To == 0 {
			vanished = append(vanished, c.Name)
		}
	}
	s.addSentence("%d of %s changed%s", s.notable, Plural(len(counts), noun), scope)
	if len(appeared) > 0 {
		s.addSentence("New: %s", listNames(appeared, 3))
	}
	if len(vanished) > 0 {
		s.addSentence("Gone: %s", listNames(vanished, 3))
	}
	return s
}

func opcodesSection(p compare.Pipeline) section {
	if p.Opcodes == nil || len(p.Changed) == 0 {
		return section{}
	}
	return countsSection("Opcodes", "opcode", fewShown, p.Opcodes, " in number")
}

func statisticsSection(p compare.Pipeline) section {
	if p.Statistics == nil && !p.StatisticsExpected {
		return section{}
	}
	if p.Statistics == nil {
		return section{title: "Statistics", summary: []prose{
			prosef("Statistics are unavailable: %s needs both sides built with assertions or %s",
				userText("-stats"), userText("-DLLVM_FORCE_ENABLE_STATS=ON")),
		}}
	}
	return countsSection("Statistics", "statistic", listedShown, p.Statistics, "")
}

func remarksSection(p compare.Pipeline) section {
	if len(p.Remarks) == 0 {
		return section{}
	}
	return countsSection("Remarks", "optimization remark", fewShown, p.Remarks,
		prosef(" in number, over %s", Plural(p.RemarkFiles, "file")))
}

// failuresSection lists new failures first.
func failuresSection(p compare.Pipeline) section {
	s := section{title: "Failures"}
	if len(p.Failed) == 0 {
		return s
	}
	s.addSentence("%s failed", Plural(len(p.Failed), "file"))
	newFailures := filter(p.Failed, func(f compare.File) bool { return f.FromStatus == measure.OK })
	oldFailures := filter(p.Failed, func(f compare.File) bool { return f.FromStatus != measure.OK })
	for _, f := range append(newFailures, oldFailures...) {
		add := func(where string, status measure.Status, message string) {
			title := prosef("%s: %s on %s", userText(f.Path()), status, where)
			if f.Transient {
				title += ", for a reason outside the compiler"
			}
			if status != measure.OK {
				s.excerpts = append(s.excerpts, excerpt{title: title, text: message})
			}
		}
		if f.FromStatus == f.ToStatus && f.FromMessage == f.ToMessage {
			add("both sides", f.ToStatus, f.ToMessage)
		} else {
			add("the new side", f.ToStatus, f.ToMessage)
			add("the old side", f.FromStatus, f.FromMessage)
		}
	}
	return s
}
