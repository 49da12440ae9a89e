package web

import (
	"cmp"
	"embed"
	"encoding/json"
	"fmt"
	"html/template"
	"io"
	"net/url"
	"slices"
	"strings"
	"sync"

	"tracker/analysis/compare"
	"tracker/analysis/trend"
	"tracker/bench/history"
	"tracker/measure"
	"tracker/reports"
	"tracker/reports/page"
)

var (
	//go:embed *.html
	templateFiles embed.FS
	//go:embed history.css
	style string
	//go:embed series.js
	seriesScript string
	//go:embed chart.js
	chartScript string
	//go:embed pages.js
	pagesScript string

	templates = sync.OnceValue(func() *template.Template {
		return template.Must(template.New("").Funcs(template.FuncMap{
			"plain": reports.Plain, "oneLine": reports.OneLine, "percent": reports.Percent, "percentTo": reports.PercentTo, "noise": reports.Noise,
			"notes": reports.CommitNotes, "summary": reports.HistorySummary, "subject": reports.HistorySubject, "tone": tone,
		}).ParseFS(templateFiles, "*.html"))
	})
)

// A kind of page, which is also its path on the server.
type kind string

const (
	commitsPage    kind = ""
	benchmarksPage kind = "graphs"
	passesPage     kind = "passes"
	comparePage    kind = "compare"
)

// A place is one page of a history.
type place struct {
	kind        kind
	interesting bool // of the commits
	number      int  // of a page of commits, from 0 for the newest
	pipeline    int  // whose passes are shown
}

// Addresses are what differs between the server's pages and the static site's. All are relative.
type addresses interface {
	of(place) string
	// comparison takes short hashes.
	comparison(from, to string) string
	// choices lists the other branches and stats, and the parameters that a form must keep.
	choices(here place) choices
}

type choices struct {
	Branches, Stats []string
	Corpus          string // if one is chosen
	Kept            url.Values
	Live            bool // there is a server to ask
}

// A sheet is a page in the making. Its exported members are for the templates.
type sheet struct {
	*trend.Trend
	Choices choices

	view      *view
	addresses addresses
	here      place
}

func newSheet(v *view, t *trend.Trend, addresses addresses, here place) sheet {
	return sheet{t, addresses.choices(here), v, addresses, here}
}

func links(addresses addresses, current kind) (all []page.Link) {
	for _, entry := range []struct {
		text string
		kind kind
	}{{"Commits", commitsPage}, {"Benchmarks", benchmarksPage}, {"Passes", passesPage}} {
		all = append(all, page.Link{Text: entry.text, URL: addresses.of(place{kind: entry.kind}), Current: entry.kind == current})
	}
	return all
}

func writePage[Body any](w io.Writer, title string, links []page.Link, name string, body Body) error {
	var html strings.Builder
	if err := templates().ExecuteTemplate(&html, name, body); err != nil {
		return err
	}
	return page.Page{
		Title: reports.OneLine(title), Links: links, Body: template.HTML(html.String()),
		Style: template.CSS(style), Script: template.JS(seriesScript + chartScript + pagesScript),
	}.Write(w)
}

// CompareURL is the address to which a form or a script adds from and to.
func (s sheet) CompareURL() string { return s.addresses.of(place{kind: comparePage}) }

// Comparison is the address of that of two commits.
func (s sheet) Comparison(from, to string) string { return s.addresses.comparison(from[:12], to[:12]) }

// Kind says which page this is.
func (s sheet) Kind() kind { return s.here.kind }

// Latest returns the newest commit.
func (s sheet) Latest() *trend.CommitResult { return s.Commits[len(s.Commits)-1] }

// Figure prints a value of the history's stat.
func (s sheet) Figure(value *int64) string { return reports.Figure(s.Unit)(value) }

func tone(significant bool, percent *float64) string {
	switch {
	case !significant:
		return ""
	case *percent > 0:
		return "up"
	}
	return "down"
}

// script embeds a value for the page's script. Marshal escapes all that could end the element.
func script[Value any](id string, value Value) (template.HTML, error) {
	encoded, err := json.Marshal(value)
	return template.HTML(`<script type="application/json" id="` + id + `">` + string(encoded) + "</script>"), err
}

const (
	commitsPerPage = 200
	eventsListed   = 200
	eventsOpen     = 6
)

func pagesOf(commits int) int { return max(1, (commits+commitsPerPage-1)/commitsPerPage) }

// An event is linked to its comparison, or else to its commit's row.
type event struct {
	reports.HistoryEvent
	Commit        *trend.CommitResult
	Link, LinkURL string
}

func (s sheet) events() (all []event) {
	told := reports.HistoryEvents(s.Trend)
	for _, e := range slices.Backward(told[max(0, len(told)-eventsListed):]) {
		c := s.Commits[e.At]
		row := s.addresses.of(place{number: (len(s.Commits) - 1 - e.At) / commitsPerPage}) + "#c" + c.Commit[:12]
		switch {
		case e.From != "":
			all = append(all, event{e, c, "Compare", s.Comparison(e.From, c.Commit)})
		case e.Label == "Failed":
			all = append(all, event{e, c, "Log", row + "-log"})
		default:
			all = append(all, event{e, c, "Commit", row})
		}
	}
	return all
}

func (s sheet) writeCommits(w io.Writer) (err error) {
	body := struct {
		sheet
		Rows                []*trend.CommitResult // the newest first
		Events, OlderEvents []event
		Filters             []page.Link
		Newer, Older, Range string
		Data                template.HTML
	}{sheet: s}
	listed := s.Commits
	if s.here.interesting {
		listed = s.OnlyInteresting().Commits
	}
	if pages := pagesOf(len(listed)); s.here.number >= pages {
		return history.NotStored(fmt.Sprintf("there is no such page of commits; the last is %d", pages))
	}
	end := len(listed) - s.here.number*commitsPerPage
	first := max(0, end-commitsPerPage)
	body.Rows = slices.Clone(listed[first:end])
	slices.Reverse(body.Rows)
	body.Range = fmt.Sprintf("%d to %d of %d", len(listed)-end+1, len(listed)-first, len(listed))
	if s.here.number > 0 {
		body.Newer = s.addresses.of(place{interesting: s.here.interesting, number: s.here.number - 1})
	} else {
		events := s.events()
		body.Events, body.OlderEvents = events[:min(len(events), eventsOpen)], events[min(len(events), eventsOpen):]
	}
	if first > 0 {
		body.Older = s.addresses.of(place{interesting: s.here.interesting, number: s.here.number + 1})
	}
	body.Filters = []page.Link{
		{Text: "All", URL: s.addresses.of(place{}), Current: !s.here.interesting},
		{Text: "Interesting", URL: s.addresses.of(place{interesting: true}), Current: s.here.interesting},
	}
	if s.here.interesting {
		first, end = max(0, len(s.Commits)-commitsPerPage), len(s.Commits)
	}
	g := s.view.newGraphs(first, end)
	if g.addGeomean(s.view); len(g.Graphs[0].Lines) > 0 {
		if body.Data, err = script("graphs", g); err != nil {
			return err
		}
	}
	return writePage(w, "History of "+s.Branch, links(s.addresses, commitsPage), "commits.html", body)
}

func (s sheet) writeGraphs(w io.Writer, g *graphs) (err error) {
	body := struct {
		sheet
		Noun    string
		Tabs    []page.Link
		Empty   bool
		LeftOut []string
		Data    template.HTML
	}{sheet: s, Noun: "benchmark", Empty: len(g.Graphs) == 0 || len(s.Pipelines) == 0, LeftOut: g.LeftOut}
	if s.here.kind == passesPage {
		body.Noun = "pass"
		for i, p := range s.Pipelines {
			body.Tabs = append(body.Tabs, page.Link{Text: p.Name, URL: s.addresses.of(place{kind: passesPage, pipeline: i}), Current: i == s.here.pipeline})
		}
	}
	if body.Data, err = script("graphs", g); err != nil {
		return err
	}
	return writePage(w, fmt.Sprintf("Each %s on %s", body.Noun, s.Branch), links(s.addresses, s.here.kind), "graphs.html", body)
}

// graphsAt gives those of the benchmarks' page or of a page of passes.
func (a *Archive) graphsAt(v *view, here place, wanted []string) (*graphs, error) {
	switch {
	case here.kind != passesPage:
		return v.benchmarkGraphs(wanted), nil
	case len(v.Pipelines) == 0 || v.Metric != measure.Instructions.Name:
		return v.newGraphs(0, 0), nil
	}
	return a.passGraphs(v, here.pipeline, wanted)
}

func writeComparison(w io.Writer, c *compare.Comparison, addresses addresses, statURL func(string) string) error {
	swap := page.Link{Text: "Swap sides", URL: addresses.comparison((*c.To.Commit)[:12], (*c.From.Commit)[:12])}
	return reports.Navigation{Links: append(links(addresses, comparePage), swap), StatURL: statURL}.WriteHTML(w, c)
}

// FirstStep returns the commit that a row's name leads to a comparison with, if any.
func (s sheet) FirstStep(c *trend.CommitResult) (from string) {
	for _, step := range c.Pipelines {
		from = cmp.Or(from, *cmp.Or(step.From, new("")))
	}
	return from
}
