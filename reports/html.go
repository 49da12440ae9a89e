package reports

import (
	"embed"
	"html/template"
	"io"
	"math"

	"tracker/bench"
	"tracker/reports/compare"
)

//go:embed page.html page.css
var pageFiles embed.FS

// A listing is a table of some of a pipeline's files.
type listing struct {
	Pipeline compare.Pipeline
	Files    []compare.File
}

// WriteHTML renders c as one page that needs no other file, and no script.
func WriteHTML(w io.Writer, c *compare.Comparison) error {
	page, err := template.New("page.html").Funcs(template.FuncMap{
		"figure": formatter(c.Unit), "figureIn": func(unit bench.Unit, value *int64) string { return formatter(unit)(value) },
		"moved": compare.Moved, "subject": subject, "chance": chance, "tone": tone, "stat": func() string { return c.Stat },
		"sizeHeading": sizeHeading, "outputSize": outputSize, "listing": func(p compare.Pipeline, files []compare.File) listing { return listing{p, files} },
		"whole": whole, "percent": percent, "direction": direction, "plural": plural,
		"identity": identity, "plain": Plain, "failures": failures,
		"outputsSummary": outputsSummary, "statisticsSummary": statisticsSummary,
		"stepNote": stepNote, "commitProblem": commitProblem, "commitsSummary": commitsSummary,
		"firstFiles": firstOf[compare.File], "barWidth": barWidth, "isTrue": func(b *bool) bool { return *b },
	}).ParseFS(pageFiles, "page.html", "page.css")
	if err != nil {
		return err
	}
	return page.Execute(w, c)
}

// barWidth scales a change to half of its cell. A bar is full at 1% or more,
// so that noise looks small.
func barWidth(p compare.Pipeline, change *float64) float64 {
	full := 1.0
	for _, b := range p.Benchmarks {
		if b.Percent != nil {
			full = max(full, math.Abs(*b.Percent))
		}
	}
	return math.Round(500*math.Abs(*change)/full) / 10
}

// tone is a change's direction, unless its samples may differ by chance.
func tone(c compare.Change) string {
	if c.Test != nil && !c.Test.Significant {
		return direction(nil)
	}
	return direction(c.Percent)
}
