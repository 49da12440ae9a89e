package reports

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"tracker/analysis/compare"
	"tracker/analysis/stackdiff"
)

// The sections in this file say where a change starts, by the call stacks of some files.

// leadClause gives the form "File.cpp:21, in f: 2,140 new calls to g (+0.39%)", and then the function's share.
func leadClause(lead *compare.Lead) prose {
	const mostNamed, leastNamed = 3, 0.1 // the latter of the lead's share
	const leastOffset = 0.25             // of the first cause
	first := lead.Causes[0]
	named := firstOf(mostNamed, filter(lead.Causes, func(c compare.StackCause) bool {
		return c.Share >= min(leastNamed*lead.Share, first.Share)
	}))
	direction, files := "rise", prosef("the %d files examined", len(lead.Files))
	if first.Instructions < 0 {
		direction = "fall"
	}
	if len(lead.Files) == 1 {
		files = userText(lead.Files[0])
	}
	var parts []prose
	for i, c := range named {
		impact := prose(percent(&c.Impact))
		if i == 0 {
			impact += " on " + files
		}
		part := prosef("%s (%s)", joinProse([]prose{effect(c), userText(calleeOf(c))}, " to "), impact)
		if line := sourceLine(c.SourceLine); line != "" && line != sourceLine(first.SourceLine) {
			part = prosef("at %s, %s", userText(line), part)
		}
		parts = append(parts, part)
	}
	text := prosef("%s: %s. That function accounts for %s there, noise aside",
		placeClause(first), joinProse(parts, "; "), ShareOf(lead.Share, "the "+direction))
	if second := lead.Second; second != nil {
		text += prosef(", and %s for %s", userText(second.Causes[0].Function), share(second.Share))
	}
	if math.Abs(lead.Offset) >= leastOffset*math.Abs(first.Impact) {
		text += prosef("; other changes go the other way (%s)", percent(&lead.Offset))
	}
	var doubt, patched prose
	if first.MayBeDueTo != nil {
		doubt = prosef("The reason may lie above it, in %s, which changed and makes %s calls that lead here",
			userText(*first.MayBeDueTo), moreOrFewer(first.Instructions))
	}
	if len(lead.PatchLines) > 0 {
		var lines []string
		for _, line := range lead.PatchLines {
			lines = append(lines, sourceLine(line))
		}
		patched = prosef("The patch changes %s at %s", userText(first.Function), listNames(lines, 1))
	}
	return joinProse([]prose{text, doubt, patched, wholeClause(lead.Whole, len(named) > 1)}, ". ")
}

func placeClause(c compare.StackCause) prose {
	if c.HostCompiler {
		return "the host compiler, not the patch's own code. The linker took another object file's copy of " +
			"the inline function " + userText(c.Function)
	}
	return functionClause(c.SourceLine, c.Function, c.CodeChanged)
}

func functionClause(line compare.SourceLine, function string, codeChanged *bool) prose {
	where := joinProse([]prose{userText(sourceLine(line)), "in " + userText(function)}, ", ")
	if codeChanged != nil && !*codeChanged {
		where += ", whose code is the same"
	}
	return where
}

// wholeClause follows a lead's sentence, which may have named several causes.
func wholeClause(whole *compare.WholeEffect, several bool) prose {
	if whole == nil {
		return ""
	}
	text := prosef("On all %d files, the functions involved account for %s", whole.Files, percent(&whole.Impact))
	if added := whole.AddedCalls; added != nil {
		callee := "that"
		if several {
			callee = "the first"
		}
		text += prosef(", and %s callee gets %s", callee, callCount(max(*added, -*added), moreOrFewer(*added)))
	}
	if whole.FilesWithCalls != nil {
		text += prosef(", in %s", Plural(*whole.FilesWithCalls, "file"))
	}
	return text
}

// callersClause is for a function without a symbol.
func callersClause(f compare.Function) prose {
	if len(f.RanUnder) == 0 {
		return ""
	}
	return "where examined, it ran under " + listNames(f.RanUnder, len(f.RanUnder))
}

func sourceLine(line compare.SourceLine) string {
	switch {
	case line.Line == nil:
		return ""
	case line.OldLine:
		return fmt.Sprintf("%s:%d (old)", line.ShortFile, *line.Line)
	}
	return fmt.Sprintf("%s:%d", line.ShortFile, *line.Line)
}

func calleeOf(c compare.StackCause) string { return formatOr(c.Callee, "%s", "") }

// effect says what changed at a cause, without naming the callee.
func effect(c compare.StackCause) prose {
	amount := prose("more")
	if c.Instructions < 0 {
		amount = "less"
	}
	if c.Callee == nil {
		return prosef("%s work of its own", amount)
	}
	added := *c.ToCalls - *c.FromCalls
	switch {
	case c.Kind == stackdiff.CallCost || added == 0 || added > 0 != (c.Instructions > 0):
		return prosef("%s work in its calls", amount)
	case *c.FromCalls == 0:
		amount = "new"
	case added < 0:
		amount, added = "fewer", -added
	}
	return callCount(added, amount)
}

func moreOrFewer(change int64) prose {
	if change < 0 {
		return "fewer"
	}
	return "more"
}

func callCount(calls int64, adjective prose) prose {
	if calls == 1 {
		return prosef("1 %s call", adjective)
	}
	return prosef("%s %s calls", humanize.Comma(calls), adjective)
}

func stackCausesSection(p compare.Pipeline) section {
	s := section{title: "Causes", shown: fewShown, columns: []column{
		{title: "Where the change starts"}, {title: "Line", detail: true}, {title: "What changed"}, {title: "Callee"},
		changeColumn, detailColumn("Share"),
	}}
	if len(p.StackCauses) == 0 {
		return s
	}
	for _, c := range p.StackCauses {
		what := effect(c)
		if c.HostCompiler {
			what += ", by the host compiler"
		}
		s.add(true, nameCell(c.Function), nameCell(sourceLine(c.SourceLine)), cell{text: what}, nameCell(calleeOf(c)),
			impactCell(c.Impact), shareCell(c.Share))
	}
	s.addSentence("The call stacks show %s%s", Plural(len(p.StackCauses), "cause"), coverageClause(p, p.StackCoverage))
	s.dropEmptyColumns()
	return s
}

// patchSection lists the hunks by the change in their cost, and quotes those that ran.
func patchSection(p compare.Pipeline) section {
	s := section{title: "Patch", shown: fewShown, columns: []column{
		{title: "Hunk, with its callees"}, oldColumn, newColumn, {title: "Runs", numeric: true},
	}}
	if len(p.Patch) == 0 {
		return s
	}
	hunks := knownHunks(p)
	if len(hunks) == 0 {
		s.addSentence("No line of the patch has a cost: its files did not run, or lack line tables (-g1 adds them)")
		return s
	}
	for _, h := range hunks {
		runs := cell{text: "no code seen", value: new(0.0)}
		if h.HasCode {
			runs.text = "never ran"
		}
		if most := max(h.Runs[0], h.Runs[1]); most > 0 {
			runs = cell{text: prose(humanize.Comma(most)), value: new(float64(most))}
			s.excerpts = append(s.excerpts, excerpt{userText(hunkName(h)), annotated(h), true})
		}
		s.add(true, nameCell(hunkName(h)),
			figureCell(Millions, &h.Instructions[0]), figureCell(Millions, &h.Instructions[1]), runs)
	}
	if countOf(hunks[0].Lines, func(l stackdiff.PatchLine) bool { return l.Runs != [2]int64{} }) > 1 {
		s.sample = annotated(hunks[0])
	}
	s.addSentence("%d of the patch's %s had a cost%s",
		len(s.excerpts), Plural(len(p.Patch), "hunk"), coverageClause(p, p.StackCoverage))
	if slices.ContainsFunc(hunks, func(h stackdiff.Hunk) bool { return !h.HasCode }) {
		s.addSentence("A hunk with no code seen, such as a macro or a constant, may still have an effect")
	}
	if len(p.Unexamined) > 0 {
		s.addSentence("Only other files ran %s", listNames(p.Unexamined, 2))
	}
	if unknown := len(p.Patch) - len(hunks); unknown > 0 {
		s.addSentence("%d are in files that did not run, or lack line tables", unknown)
	}
	return s
}

// knownHunks are those of the files that were seen to run, by the change in their cost.
func knownHunks(p compare.Pipeline) []stackdiff.Hunk {
	hunks := filter(p.Patch, func(h stackdiff.Hunk) bool { return h.Known })
	size := func(h stackdiff.Hunk) int64 {
		return max(h.Instructions[1]-h.Instructions[0], h.Instructions[0]-h.Instructions[1])
	}
	slices.SortStableFunc(hunks, func(a, b stackdiff.Hunk) int { return cmp.Compare(size(b), size(a)) })
	return hunks
}

// hunkName gives the range of the lines that a hunk adds, or else of those that it removes.
func hunkName(h stackdiff.Hunk) string {
	for _, side := range []int{1, 0} {
		lines := filter(h.Lines, func(l stackdiff.PatchLine) bool { return l.Changed() && l.Numbers[side] != 0 })
		if len(lines) == 0 {
			continue
		}
		name := fmt.Sprint(h.Files[side], ":", lines[0].Numbers[side])
		if len(lines) > 1 {
			name += fmt.Sprint("-", lines[len(lines)-1].Numbers[side])
		}
		return name + [2]string{" (old)", ""}[side]
	}
	return h.Files[1]
}

// An annotatedLine is a line of a hunk, with its instructions and its runs if it changed and has code.
type annotatedLine struct {
	sign, cost, runs string
	number           int
	text             string
}

func annotatedLines(h stackdiff.Hunk) (lines []annotatedLine) {
	for _, line := range h.Lines {
		sign, side := " ", 1
		switch {
		case line.Numbers[0] == 0:
			sign = "+"
		case line.Numbers[1] == 0:
			sign, side = "-", 0
		}
		var cost, runs string
		if line.Runs[side] > 0 {
			cost, runs = Millions(&line.Instructions[side]), humanize.Comma(line.Runs[side])+"x"
		} else if line.HasCode {
			cost, runs = "0", "0x"
		}
		lines = append(lines, annotatedLine{sign, cost, runs, line.Numbers[side], line.Text})
	}
	return lines
}

// annotated renders a hunk as a diff.
func annotated(h stackdiff.Hunk) string {
	var text strings.Builder
	for _, line := range annotatedLines(h) {
		fmt.Fprintf(&text, "%s%8s %10s %5d  %s\n", line.sign, line.cost, line.runs, line.number, line.text)
	}
	return text.String()
}
