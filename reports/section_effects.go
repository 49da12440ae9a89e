package reports

import (
	"cmp"
	"slices"

	"github.com/ianlancetaylor/demangle"

	"tracker/analysis/compare"
	"tracker/measure"
)

// The sections in this file say what a change did, beside what it cost.

var blames = []struct {
	blame compare.Blame
	words prose
}{
	{compare.ByPasses, "by the passes"},
	{compare.ByPrinter, "only by the printer"},
	{compare.Unstable, "also from run to run"},
	{compare.Unchecked, "not checked"},
}

func outputsSection(p compare.Pipeline) section {
	s := section{title: "Outputs", shown: fewShown, columns: []column{
		{title: sizeHeading(p)}, oldColumn, newColumn, changeColumn, {title: "Blame"}, {title: "In", detail: true},
	}}
	checked := p.FilesCompared - len(p.Unchecked)
	if len(p.Unchecked) > 0 {
		var paths []string
		for _, f := range p.Unchecked {
			paths = append(paths, f.Path())
		}
		s.say("Counted, but with unchecked output: %s", listed(paths, 3))
	}
	switch {
	case checked == 0 && p.FilesCompared > 0:
		return s
	case p.OutputsChanged == nil:
		s.say("No file succeeded on both sides, so no output was compared")
		return s
	case *p.OutputsChanged == 0:
		s.say("0 of %s changed: all are identical", plural(checked, "output"))
		return s
	}
	var counts []prose
	words := map[compare.Blame]prose{}
	for _, b := range blames {
		if words[b.blame] = b.words; p.Blamed(b.blame) > 0 {
			counts = append(counts, say("%d %s", p.Blamed(b.blame), b.words))
		}
	}
	s.say("%s", joined([]prose{say("%d of %s changed", *p.OutputsChanged, plural(checked, "output")), joined(counts, ", ")}, ": "))
	if p.Blamed(compare.Unchecked) > 0 {
		s.say("%s checks every one", quoted("--explain all"))
	}
	if all := totalSize(p); all.Percent != nil {
		s.say("%s, in all: %s to %s (%s)", sizeHeading(p), whole(all.From), whole(all.To), percent(all.Percent))
	}
	sizeOf := func(f compare.File) compare.Change {
		if p.MakesObjects {
			return f.OutputSize
		}
		return f.IRAfter
	}
	for _, f := range largestFirst(p.Changed, sizeOf) {
		size, output := sizeOf(f), cmp.Or(f.Output, new(compare.Output))
		var functions cell
		if n := len(output.Functions); n > 0 {
			functions = cell{text: prose(plural(n, "function")), value: new(float64(n))}
		}
		s.add(true, nameCell(f.Path()), figureCell(whole, size.From), figureCell(whole, size.To), percentCell(2, size), cell{text: words[output.Blame]}, functions)
		if output.Diff != "" {
			s.excerpts = append(s.excerpts, excerpt{diffTitle(f), output.Diff, true})
		}
	}
	s.dropEmptyColumns()
	return s
}

func diffTitle(f compare.File) prose {
	title := "Diff of " + quoted(f.Path())
	if f.Output.Truncated {
		title += ", cut short"
	}
	if len(f.Output.Functions) == 0 {
		return title
	}
	names := slices.Clone(f.Output.Functions)
	names[0] = demangle.Filter(names[0], demangle.NoParams)
	return title + ": " + listed(names, 1)
}

// Outputs are sized in IR instructions where all of them are IR, and else in bytes.
func sizeHeading(p compare.Pipeline) string {
	if p.MakesObjects {
		return "Bytes of output"
	}
	return "IR instructions after"
}

func totalSize(p compare.Pipeline) compare.Change {
	if p.MakesObjects {
		return p.OutputSize
	}
	return p.IRAfter
}

// countersSection lists named numbers, and says which of them only one side has.
func countersSection(title, noun string, shown int, counters []compare.Statistic, scope prose) section {
	s := section{title: title, shown: shown, columns: []column{{title: capitalised(noun)}, oldColumn, newColumn, {title: "Difference", numeric: true}, changeColumn}}
	var appeared, vanished []string
	for _, c := range counters {
		s.add(c.Significant, nameCell(c.Name), figureCell(whole, c.From), figureCell(whole, c.To), figureCell(signed(whole), difference(c.Change)), percentCell(2, c.Change))
		if c.Significant && *c.From == 0 {
			appeared = append(appeared, c.Name)
		} else if c.Significant && *c.To == 0 {
			vanished = append(vanished, c.Name)
		}
	}
	s.say("%d of %s changed%s", s.notable, plural(len(counters), noun), scope)
	if len(appeared) > 0 {
		s.say("Appeared: %s", listed(appeared, 3))
	}
	if len(vanished) > 0 {
		s.say("Vanished: %s", listed(vanished, 3))
	}
	return s
}

func opcodesSection(p compare.Pipeline) section {
	if p.Opcodes == nil || len(p.Changed) == 0 {
		return section{}
	}
	return countersSection("Opcodes", "opcode", fewShown, p.Opcodes, " in number")
}

func statisticsSection(p compare.Pipeline) section {
	if p.Statistics == nil {
		return section{title: "Statistics", summary: []prose{
			say("Statistics are unavailable: %s needs both sides built with assertions or %s", quoted("-stats"), quoted("-DLLVM_FORCE_ENABLE_STATS=ON")),
		}}
	}
	return countersSection("Statistics", "statistic", listedShown, p.Statistics, "")
}

func remarksSection(p compare.Pipeline) section {
	if len(p.Remarks) == 0 {
		return section{}
	}
	return countersSection("Remarks", "optimization remark", fewShown, p.Remarks, say(" in number, over %s", plural(p.RemarkFiles, "file")))
}

// failuresSection has the files that fail on the new side only first.
func failuresSection(p compare.Pipeline) section {
	s := section{title: "Failures"}
	if len(p.Failed) == 0 {
		return s
	}
	s.say("Left out of the sums: %s that failed", plural(len(p.Failed), "file"))
	isNew := func(f compare.File) bool { return f.FromStatus == measure.OK }
	fresh := slices.DeleteFunc(slices.Clone(p.Failed), func(f compare.File) bool { return !isNew(f) })
	for _, f := range append(fresh, slices.DeleteFunc(slices.Clone(p.Failed), isNew)...) {
		add := func(where string, status measure.Status, message string) {
			title := say("%s: %s on %s", quoted(f.Path()), status, where)
			if f.Disturbed {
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
