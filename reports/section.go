package reports

import (
	"cmp"
	"math"
	"slices"

	"tracker/analysis/compare"
)

// A section is one part of a report, in the form that text, Markdown and HTML share.
type section struct {
	title   string
	summary []prose // sentences, without their full stops
	columns []column
	rows    []row
	total   row // below the rows, if there is one
	// Text and Markdown have only the first notable rows, and Markdown at most shown of those.
	notable, shown int
	unranked       bool // the rows are in the order of the corpus or the history, and not by importance
	excerpts       []excerpt
	sample         string // the one diff that the verbose text shows, if it is short
}

type column struct {
	title   string
	name    string // user text that stands in place of a title
	numeric bool
	detail  bool // the first to go where there is no room
	key     bool // shown even if its rows are all alike
}

func (c column) heading() prose { return prose(c.title) + userText(c.name) }

func headings(columns []column) (cells row) {
	for _, c := range columns {
		cells = append(cells, cell{text: c.heading()})
	}
	return cells
}

type row []cell

type cell struct {
	text  prose
	value *float64 // to sort by
	tone  tone
}

// An excerpt is a failure's message or a diff.
type excerpt struct {
	title  prose
	text   string
	isDiff bool
}

// Text and Markdown cut each list at one of these lengths; JSON and HTML have the rest.
const (
	fewShown        = 5
	listedShown     = 10
	excerptsShown   = 3
	benchmarksShown = 40
)

// cut returns the section with at most n of its notable rows, and the number of the others.
func (s section) cut(n int) (_ section, more int) {
	byWeight := func(a, b int) int {
		if !s.unranked {
			return 0
		}
		return cmp.Compare(s.rows[b].weight(), s.rows[a].weight())
	}
	if len(s.rows) == 1 && s.notable == 1 {
		s.total = nil // it would repeat that row
	}
	var rows []row
	for _, i := range firstInOrder(n, s.notable, byWeight) {
		rows = append(rows, s.rows[i])
	}
	more = s.notable - len(rows)
	s.rows, s.notable = rows, len(rows)
	return s, more
}

// weight is the largest of a row's changes beyond noise. A failure outweighs any.
func (r row) weight() (most float64) {
	for _, c := range r {
		if c.tone == toneWarn {
			return math.Inf(1)
		} else if c.tone != "" && c.value != nil {
			most = max(most, math.Abs(*c.value))
		}
	}
	return most
}

// allRows ends with any total.
func (s section) allRows() []row {
	if s.total == nil {
		return s.rows
	}
	return append(slices.Clip(s.rows), s.total)
}

// add appends a row. The row counts as notable only if all earlier rows do.
func (s *section) add(notable bool, cells ...cell) {
	if notable && s.notable == len(s.rows) {
		s.notable++
	}
	s.rows = append(s.rows, cells)
}

func (s *section) addSentence(format string, args ...any) {
	s.summary = append(s.summary, prosef(format, args...))
}

// sentences returns the summary as a paragraph.
func (s section) sentences() prose {
	if len(s.summary) == 0 {
		return ""
	}
	return joinProse(s.summary, ". ") + "."
}

func (s section) empty() bool { return len(s.summary)+len(s.rows)+len(s.excerpts) == 0 }

// withoutColumn leaves the section itself as it is.
func (s section) withoutColumn(i int) section {
	s.columns = slices.Concat(s.columns[:i], s.columns[i+1:])
	s.rows = slices.Clone(s.rows)
	for j, r := range s.rows {
		s.rows[j] = slices.Concat(r[:i], r[i+1:])
	}
	if s.total != nil {
		s.total = slices.Concat(s.total[:i], s.total[i+1:])
	}
	return s
}

// without drops a column, if the section has it.
func (s section) without(c column) section {
	if i := slices.Index(s.columns, c); i >= 0 {
		return s.withoutColumn(i)
	}
	return s
}

func (s *section) dropEmptyColumns() {
	for i := len(s.columns) - 1; i > 0; i-- {
		if !slices.ContainsFunc(s.allRows(), func(r row) bool { return r[i].text != "" }) {
			*s = s.withoutColumn(i)
		}
	}
}

// withoutAlikeColumns has a sentence in place of the columns that have one value in all rows.
func (s section) withoutAlikeColumns() section {
	if len(s.rows) == 0 {
		return s
	}
	s.dropEmptyColumns()
	var facts []prose
	for i := len(s.columns) - 1; i > 0 && len(s.rows) > 1; i-- {
		first := s.rows[0][i].text
		differs := func(r row) bool { return r[i].text != first || r[i].tone != "" }
		totalDiffers := s.total != nil && s.total[i].text != "" && differs(s.total)
		if s.columns[i].key || totalDiffers || slices.ContainsFunc(s.rows, differs) {
			continue
		}
		if first != Absent {
			facts = slices.Insert(facts, 0, prosef("%s is %s", s.columns[i].title, first))
		}
		s = s.withoutColumn(i)
	}
	if len(facts) > 0 {
		s.summary = append(slices.Clip(s.summary), "In every row, "+joinProse(facts, " and "))
	}
	return s
}

var (
	oldColumn    = column{title: "Old", numeric: true, detail: true, key: true}
	newColumn    = column{title: "New", numeric: true, detail: true, key: true}
	changeColumn = column{title: "Change", numeric: true, key: true}
	noiseColumn  = column{title: "Noise", numeric: true}
	causeColumn  = column{title: "Cause", detail: true}
	impactColumn = column{title: "Of total", numeric: true, key: true}
)

// detailColumn is for figures that a narrow table can do without.
func detailColumn(title string) column { return column{title: title, numeric: true, detail: true} }

func nameCell(name string) cell { return cell{text: userText(name)} }

func figureCell(figure func(*int64) string, value *int64) cell {
	if value == nil {
		return cell{text: Absent}
	}
	return cell{text: prose(figure(value)), value: new(float64(*value))}
}

// percentCell uses a word for a change from zero or to zero.
func percentCell(decimals int, c compare.Change) cell {
	switch {
	case c.From == nil || c.To == nil || *c.From == *c.To:
	case *c.From == 0:
		return cell{text: "new", value: new(math.Inf(1))}
	case *c.To == 0:
		return cell{text: "gone", value: c.Percent}
	}
	return cell{text: prose(percentTo(decimals, c.Percent)), value: c.Percent}
}

// changeCell is percentCell with a tone if the change is significant.
func changeCell(decimals int, c compare.Change) cell {
	change := percentCell(decimals, c)
	change.tone = toneOf(c)
	return change
}

// stepCell is the change of a geomean from one commit to the next.
func stepCell(significant bool, percent *float64) cell {
	return cell{prose(percentTo(3, percent)), percent, percentTone(significant, percent)}
}

func causeCell(cause *compare.Cause) cell {
	if cause != nil && cause.Pass == nil && cause.Spread != nil {
		return cell{text: prosef("spread over %s", Plural(cause.Spread.Functions, "function"))}
	}
	return cell{text: joinProse(firstOf(1, causeNames(cause)), "")}
}

func shareCell(percent float64) cell { return cell{text: prose(share(percent)), value: &percent} }

func wholeCell(n int) cell { return figureCell(whole, new(int64(n))) }

func noiseCell(c compare.Change) cell { return cell{text: prose(noiseOf(c)), value: c.Judged().Noise} }

// costColumns returns the columns for a name, the old and new values and the change, followed by more.
func costColumns(name string, more ...column) []column {
	return append([]column{{title: name}, oldColumn, newColumn, changeColumn}, more...)
}

func costCells(name cell, figure func(*int64) string, decimals int, c compare.Change, more ...cell) row {
	return append(row{name, figureCell(figure, c.From), figureCell(figure, c.To), changeCell(decimals, c)}, more...)
}

// decimalsFor keeps a pipeline's columns aligned, with a third decimal where its geomean needs one.
func decimalsFor(geomean compare.Change) int {
	if geomean.Percent != nil && math.Abs(*geomean.Judged().Percent) < 0.1 && geomean.Test == nil {
		return 3
	}
	return 2
}

// pipelineSections lists the sections of the verbose text and of the Markdown.
func pipelineSections(c *compare.Comparison, index int) []section {
	p := c.Pipelines[index]
	costs := []section{allocationsSection(c, p)}
	if !isOneFile(c) {
		costs = []section{
			benchmarksSection(mainMetric(c, p)), movedSection(c, p), memorySection(c, p), memoryFilesSection(c, p),
		}
	}
	return slices.Concat([]section{commitsSection(c, index)}, costs, []section{
		heapFilesSection(p), heapCausesSection(p), nativeSection(p), stackCausesSection(p), patchSection(p),
		passesSection(p), functionsSection(p), changeCoverageSection(p),
		outputsSection(p), opcodesSection(p), statisticsSection(p), remarksSection(p), failuresSection(p),
	})
}

func mainMetric(c *compare.Comparison, p compare.Pipeline) compare.MetricChange {
	return compare.MetricChange{Name: c.Metric, Unit: c.Unit, Geomean: p.Geomean(), Benchmarks: p.Benchmarks}
}

func difference(c compare.Change) *int64 {
	if c.From == nil || c.To == nil {
		return nil
	}
	return new(*c.To - *c.From)
}

func differenceCell(figure func(*int64) string, c compare.Change) cell {
	d := figureCell(figure, difference(c))
	if d.value != nil && *d.value > 0 {
		d.text = "+" + d.text
	}
	return d
}

// A countedCommand is a pipeline's command on one side, or on both.
type countedCommand struct{ Label, Line string }

func countedCommands(p compare.Pipeline) []countedCommand {
	switch {
	case p.FromToolCommand == nil || p.ToToolCommand == nil:
		return nil
	case *p.FromToolCommand == *p.ToToolCommand:
		return []countedCommand{{"Command", OneLine(*p.ToToolCommand)}}
	}
	return []countedCommand{{"Old command", OneLine(*p.FromToolCommand)}, {"New command", OneLine(*p.ToToolCommand)}}
}

// commandNotes say what a pipeline's command does not show.
func commandNotes(p compare.Pipeline) (notes []prose) {
	if p.PreparedBy != nil {
		notes = append(notes, prosef("Both sides get the IR that the opt of %s prepared.", userText(*p.PreparedBy)))
	}
	return notes
}
