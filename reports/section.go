package reports

import (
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
	// A short report (text or Markdown) has only the first notable rows, and at most shown of those.
	notable, shown int
	excerpts       []excerpt
	sample         string // the one diff that the text report shows, if it is short
}

type column struct {
	title   string
	numeric bool
	detail  bool // hidden on narrow screens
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

// A short report cuts each list at one of these lengths; JSON and HTML have the rest.
const (
	fewShown        = 5
	listedShown     = 10
	excerptsShown   = 3
	benchmarksShown = 40
)

// head returns the rows of a short report, and how many notable rows are left out.
func (s section) head() (rows []row, more int) {
	rows = firstOf(min(s.notable, s.shown), s.rows)
	more = s.notable - len(rows)
	if s.total != nil {
		rows = append(slices.Clip(rows), s.total)
	}
	return rows, more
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

func (s *section) dropEmptyColumns() {
	for i := len(s.columns) - 1; i > 0; i-- {
		filled := func(r row) bool { return r != nil && r[i].text != "" }
		if slices.ContainsFunc(s.rows, filled) || filled(s.total) {
			continue
		}
		s.columns = slices.Delete(s.columns, i, i+1)
		for j, r := range s.rows {
			s.rows[j] = slices.Delete(r, i, i+1)
		}
		if s.total != nil {
			s.total = slices.Delete(s.total, i, i+1)
		}
	}
}

var (
	changeColumn = column{title: "Change", numeric: true}
	noiseColumn  = column{title: "Noise", numeric: true}
	causeColumn  = column{title: "Cause", detail: true}
	impactColumn = column{title: "Of total", numeric: true}
)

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
		return cell{text: "appears", value: new(math.Inf(1))}
	case *c.To == 0:
		return cell{text: "vanishes", value: c.Percent}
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

func wholeCell(n int) cell { return figureCell(whole, new(int64(n))) }

func noiseCell(c compare.Change) cell { return cell{text: prose(noiseOf(c)), value: c.Judged().Noise} }

// costColumns returns the columns for a name, the old and new values and the change, followed by more.
func costColumns(name string, more ...column) []column {
	return append([]column{{title: name}, {"Old", true, true}, {"New", true, true}, changeColumn}, more...)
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

// pipelineSections lists the sections of the text and Markdown reports.
func pipelineSections(c *compare.Comparison, index int) []section {
	p := c.Pipelines[index]
	return []section{
		commitsSection(c, index), benchmarksSection(mainMetric(c, p)), movedSection(c, p),
		memorySection(c, p), memoryFilesSection(c, p), heapFilesSection(p), heapCausesSection(p), nativeSection(p),
		stackCausesSection(p), patchSection(p),
		passesSection(p), functionsSection(p), changeCoverageSection(p),
		outputsSection(p), opcodesSection(p), statisticsSection(p), remarksSection(p), failuresSection(p),
	}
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
	if p.OnlyOpt && p.ToToolCommand != nil {
		notes = append(notes, prosef("This measures opt alone. For the front end and the back end too, "+
			"use a pipeline such as clang-O3."))
	}
	return notes
}
