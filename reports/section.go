package reports

import (
	"math"

	"tracker/analysis/compare"
)

// A section is one part of a report, as text, Markdown and the page all show it.
type section struct {
	title   string
	summary []prose // sentences, without their full stops
	columns []column
	rows    []row
	total   row // below the rows, if there is one
	// notable is how many of the first rows deserve a place in a short report,
	// and shown is how many of them one has room for.
	notable, shown int
	excerpts       []excerpt
}

type column struct {
	title   string
	numeric bool
	detail  bool // a phone leaves it out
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

// A short report has the head of each list; JSON and the page have the rest.
const (
	fewShown      = 5
	listedShown   = 10
	excerptsShown = 3
)

// head returns the rows of a short report, and how many notable ones it leaves out.
func (s section) head() (rows []row, more int) {
	rows = firstOf(min(s.notable, s.shown), s.rows)
	if more = s.notable - len(rows); s.total != nil {
		rows = append(rows[:len(rows):len(rows)], s.total)
	}
	return rows, more
}

// add appends a row that is notable if it says so and all before it are.
func (s *section) add(notable bool, cells ...cell) {
	if notable && s.notable == len(s.rows) {
		s.notable++
	}
	s.rows = append(s.rows, cells)
}

func (s *section) say(format string, args ...any) {
	s.summary = append(s.summary, say(format, args...))
}

// sentences returns the summary as a paragraph.
func (s section) sentences() prose {
	if len(s.summary) == 0 {
		return ""
	}
	return joined(s.summary, ". ") + "."
}

func (s section) empty() bool { return len(s.summary)+len(s.rows)+len(s.excerpts) == 0 }

// dropEmptyColumns removes the columns in which no row has anything.
func (s *section) dropEmptyColumns() {
	for i := len(s.columns) - 1; i > 0; i-- {
		if countOf(s.rows, func(r row) bool { return r[i].text != "" }) > 0 || s.total != nil && s.total[i].text != "" {
			continue
		}
		s.columns = append(s.columns[:i:i], s.columns[i+1:]...)
		for j, r := range s.rows {
			s.rows[j] = append(r[:i], r[i+1:]...)
		}
		if s.total != nil {
			s.total = append(s.total[:i], s.total[i+1:]...)
		}
	}
}

var (
	oldColumn    = column{"Old", true, true}
	newColumn    = column{"New", true, true}
	changeColumn = column{title: "Change", numeric: true}
	noiseColumn  = column{title: "Noise", numeric: true}
	causeColumn  = column{title: "Cause", detail: true}
	impactColumn = column{title: "Of total", numeric: true}
)

func nameCell(name string) cell { return cell{text: quoted(name)} }

func figureCell(figure func(*int64) string, value *int64) cell {
	if value == nil {
		return cell{text: absent}
	}
	return cell{text: prose(figure(value)), value: new(float64(*value))}
}

// percentCell has words for what starts from zero or ends there.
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

// judgedCell marks a change that is significant.
func judgedCell(decimals int, c compare.Change) cell {
	judged := percentCell(decimals, c)
	judged.tone = toneOf(c)
	return judged
}

func noiseCell(c compare.Change) cell { return cell{text: prose(noiseOf(c)), value: c.Noise} }

// costCells fill the columns of a name, old, new, change and noise.
func costCells(name cell, figure func(*int64) string, decimals int, c compare.Change, more ...cell) row {
	return append(row{name, figureCell(figure, c.From), figureCell(figure, c.To), judgedCell(decimals, c), noiseCell(c)}, more...)
}

// decimalsFor keeps a pipeline's columns aligned, with a third decimal where its geomean needs one.
func decimalsFor(geomean compare.Change) int {
	if geomean.Percent != nil && math.Abs(*geomean.Percent) < 0.1 && geomean.Test == nil {
		return 3
	}
	return 2
}

// pipelineSections are those of a short report, in order.
func pipelineSections(c *compare.Comparison, index int) []section {
	p := c.Pipelines[index]
	return []section{
		commitsSection(c, index), benchmarksSection(mainMetric(c, p)), movedSection(c, p), nativeSection(p),
		passesSection(p), functionsSection(p), reachSection(p),
		outputsSection(p), opcodesSection(p), statisticsSection(p), remarksSection(p), failuresSection(p),
	}
}

func mainMetric(c *compare.Comparison, p compare.Pipeline) compare.MetricChange {
	return compare.MetricChange{Name: c.Metric, Unit: c.Unit, Geomean: p.Geomean(), Benchmarks: p.Benchmarks}
}
