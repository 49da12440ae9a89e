package reports

import (
	"math"
	"slices"

	"github.com/dustin/go-humanize"

	"tracker/analysis/compare"
	"tracker/measure"
)

// The sections in this file say what holds the memory by which a peak moved.

var mebibytes = formatter(measure.PeakBytes)

// heapLeadClause gives the form "File.cpp:21, in f: 2.5MiB more from calloc is held at the peak", and then its share.
func heapLeadClause(lead *compare.HeapLead) prose {
	amount, direction, files := "more", "rise", prosef("the peaks of the %d files examined", len(lead.Files))
	if lead.Bytes < 0 {
		amount, direction = "less", "fall"
	}
	if len(lead.Files) == 1 {
		files = "the peak of " + userText(lead.Files[0].File)
	}
	what := prosef("%s %s", mebibytes(new(max(lead.Bytes, -lead.Bytes))), amount)
	if lead.Allocator != nil {
		what += " from " + userText(*lead.Allocator)
	}
	text := prosef("%s: %s is held at %s. That accounts for %s there",
		functionClause(lead.SourceLine, lead.Function, lead.CodeChanged), what, files,
		ShareOf(lead.Share, "the "+direction))
	return joinProse([]prose{text, peakPasses(lead.Files)}, ". ")
}

// peakPasses names the pass that runs at each side's peak, where the files agree on it.
func peakPasses(files []compare.HeapFile) prose {
	common := func(pass func(compare.HeapFile) *string) prose {
		name := func(f compare.HeapFile) string { return formatOr(pass(f), "%s", "") }
		if slices.ContainsFunc(files, func(f compare.HeapFile) bool { return name(f) != name(files[0]) }) {
			return ""
		}
		return userText(name(files[0]))
	}
	from := common(func(f compare.HeapFile) *string { return f.FromPass })
	to := common(func(f compare.HeapFile) *string { return f.ToPass })
	switch {
	case to == "":
		return ""
	case from == "" || from == to:
		return "The peak comes in " + to
	}
	return prosef("The peak comes in %s, and came in %s", to, from)
}

func heapFilesSection(p compare.Pipeline) section {
	s := section{title: "Peaks examined", shown: fewShown, columns: []column{
		{title: "File examined"}, {title: "Peak", numeric: true}, {title: "Held", numeric: true},
		{title: "Old peak in", detail: true}, {title: "New peak in"},
	}}
	if p.Heap == nil {
		return s
	}
	for _, f := range p.Heap.Files {
		s.add(true, nameCell(f.File), differenceCell(mebibytes, f.Peak), differenceCell(mebibytes, f.Held),
			optionalCell(f.FromPass), optionalCell(f.ToPass))
	}
	s.addSentence("The heap was examined at the peak of %s", Plural(len(p.Heap.Files), "file"))
	if n := countOf(p.Heap.Files, func(f compare.HeapFile) bool { return !f.AddsUp }); n > 0 {
		s.addSentence("In %d, what is held does not explain the change, which may be in gaps between blocks, "+
			"the stack or static data", n)
	}
	s.dropEmptyColumns()
	return s
}

func heapCausesSection(p compare.Pipeline) section {
	s := section{title: "Held at the peak", shown: fewShown, columns: []column{
		{title: "Who holds it"}, {title: "Line", detail: true}, {title: "Allocator"}, {title: "In pass", detail: true},
		changeColumn, detailColumn("Blocks"), detailColumn("Share"),
	}}
	if p.Heap == nil || len(p.Heap.Causes) == 0 {
		return s
	}
	const leastNotable = 5 // percent
	signed := func(figure func(*int64) string, change int64) cell {
		return differenceCell(figure, compare.Change{From: new(int64), To: &change})
	}
	for _, c := range p.Heap.Causes {
		s.add(math.Abs(c.Share) >= leastNotable || len(s.rows) == 0,
			nameCell(c.Function), nameCell(sourceLine(c.SourceLine)), optionalCell(c.Allocator), optionalCell(c.Pass),
			signed(mebibytes, c.Bytes), signed(func(n *int64) string { return humanize.Comma(*n) }, c.Blocks),
			shareCell(c.Share))
	}
	s.addSentence("What is held at the peak differs in %s, on %s", Plural(len(p.Heap.Causes), "function"),
		Plural(len(p.Heap.Explained()), "file"))
	s.dropEmptyColumns()
	return s
}

func optionalCell(name *string) cell { return nameCell(formatOr(name, "%s", "")) }
