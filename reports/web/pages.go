package web

import (
	"embed"
	"encoding/json"
	"fmt"
	"html/template"
	"io"
	"net/url"
	"slices"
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
		t := template.New("").Funcs(reports.TemplateFuncs).Funcs(template.FuncMap{"jsonScript": jsonScript})
		return template.Must(t.ParseFS(templateFiles, "*.html"))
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

// A pageID identifies one page of a history.
type pageID struct {
	kind        kind
	interesting bool // list only the interesting commits
	number      int  // of a page of commits, from 0 for the newest
	pipeline    int  // whose passes are shown
}

// A router makes relative URLs, which differ between the server and the static site.
type router interface {
	url(pageID) string
	// comparisonURL takes short hashes.
	comparisonURL(from, to string) string
	// choices lists the other branches and metrics, and the parameters that a form must keep.
	choices(here pageID) choices
}

type choices struct {
	Branches, Metrics []string
	Corpus            string // if one is chosen
	Kept              url.Values
	Live              bool // there is a server to ask
}

// pageData is what every page of a history is rendered from. Its exported members are for the templates.
type pageData struct {
	*trend.Trend
	Choices choices

	view   *view
	router router
	here   pageID
}

func newPageData(v *view, t *trend.Trend, router router, here pageID) pageData {
	return pageData{t, router.choices(here), v, router, here}
}

func links(router router, current kind) []page.Link {
	link := func(text string, to kind) page.Link {
		return page.Link{Text: text, URL: router.url(pageID{kind: to}), Current: to == current}
	}
	return []page.Link{link("Commits", commitsPage), link("Benchmarks", benchmarksPage), link("Passes", passesPage)}
}

func writePage(w io.Writer, title string, links []page.Link, name string, data any) error {
	return page.Page{
		Title: reports.OneLine(title), Links: links,
		Style: template.CSS(style), Script: template.JS(seriesScript + chartScript + pagesScript),
	}.Write(w, templates().Lookup(name), data)
}

// CompareURL is the URL to which a form or a script adds from and to.
func (s pageData) CompareURL() string { return s.router.url(pageID{kind: comparePage}) }

func (s pageData) ComparisonURL(from, to string) string {
	return s.router.comparisonURL(from[:12], to[:12])
}

func (s pageData) Kind() kind { return s.here.kind }

func (s pageData) Latest() *trend.CommitResult { return s.Commits[len(s.Commits)-1] }

// jsonScript embeds a value for the page's script. json.Marshal escapes whatever could end the element.
func jsonScript(id string, value any) (template.HTML, error) {
	encoded, err := json.Marshal(value)
	return template.HTML(`<script type="application/json" id="` + id + `">` + string(encoded) + "</script>"), err
}

const (
	commitsPerPage = 200
	eventsListed   = 200
	eventsOpen     = 6
)

func pageCount(commits int) int { return max(1, (commits+commitsPerPage-1)/commitsPerPage) }

// An event links to its comparison, or else to its commit's row.
type event struct {
	reports.HistoryEvent
	Commit        *trend.CommitResult
	Link, LinkURL string
}

func (s pageData) events() (all []event) {
	events := reports.HistoryEvents(s.Trend)
	for _, e := range slices.Backward(events[max(0, len(events)-eventsListed):]) {
		c := s.Commits[e.At]
		row := s.router.url(pageID{number: (len(s.Commits) - 1 - e.At) / commitsPerPage}) + "#c" + c.Commit[:12]
		switch {
		case e.From != "":
			all = append(all, event{e, c, "Compare", s.ComparisonURL(e.From, c.Commit)})
		case e.Label == "Failed":
			all = append(all, event{e, c, "Log", row + "-log"})
		default:
			all = append(all, event{e, c, "Commit", row})
		}
	}
	return all
}

func (s pageData) writeCommits(w io.Writer) error {
	body := struct {
		pageData
		Rows                []*trend.CommitResult // the newest first
		Events, OlderEvents []event
		Filters             []page.Link
		Newer, Older, Range string
		Graphs              *graphs
	}{pageData: s}
	listed := s.Commits
	if s.here.interesting {
		listed = s.OnlyInteresting().Commits
	}
	if pages := pageCount(len(listed)); s.here.number >= pages {
		return history.NotStored(fmt.Sprintf("there is no such page of commits; the last is %d", pages))
	}
	end := len(listed) - s.here.number*commitsPerPage
	first := max(0, end-commitsPerPage)
	body.Rows = slices.Clone(listed[first:end])
	slices.Reverse(body.Rows)
	body.Range = fmt.Sprintf("%d to %d of %d", len(listed)-end+1, len(listed)-first, len(listed))
	if s.here.number > 0 {
		body.Newer = s.router.url(pageID{interesting: s.here.interesting, number: s.here.number - 1})
	} else {
		events := s.events()
		open := min(len(events), eventsOpen)
		body.Events, body.OlderEvents = events[:open], events[open:]
	}
	if first > 0 {
		body.Older = s.router.url(pageID{interesting: s.here.interesting, number: s.here.number + 1})
	}
	body.Filters = []page.Link{
		{Text: "All", URL: s.router.url(pageID{}), Current: !s.here.interesting},
		{Text: "Interesting", URL: s.router.url(pageID{interesting: true}), Current: s.here.interesting},
	}
	if s.here.interesting {
		first, end = max(0, len(s.Commits)-commitsPerPage), len(s.Commits)
	}
	g := s.view.newGraphs(first, end)
	g.addGeomean(s.view)
	if len(g.Graphs[0].Lines) > 0 {
		body.Graphs = g
	}
	return writePage(w, "History of "+s.Branch, links(s.router, commitsPage), "commits.html", body)
}

func (s pageData) writeGraphs(w io.Writer, g *graphs) error {
	body := struct {
		pageData
		Noun   string
		Tabs   []page.Link
		Empty  bool
		Graphs *graphs
	}{pageData: s, Noun: "benchmark", Empty: len(g.Graphs) == 0 || len(s.Pipelines) == 0, Graphs: g}
	if s.here.kind == passesPage {
		body.Noun = "pass"
		for i, p := range s.Pipelines {
			tab := s.router.url(pageID{kind: passesPage, pipeline: i})
			body.Tabs = append(body.Tabs, page.Link{Text: p.Name, URL: tab, Current: i == s.here.pipeline})
		}
	}
	title := fmt.Sprintf("Each %s on %s", body.Noun, s.Branch)
	return writePage(w, title, links(s.router, s.here.kind), "graphs.html", body)
}

func (a *Viewer) graphsAt(v *view, here pageID, wanted []string) (*graphs, error) {
	switch {
	case here.kind != passesPage:
		return v.benchmarkGraphs(wanted), nil
	case len(v.Pipelines) == 0 || v.Metric != measure.Instructions.Name:
		return v.newGraphs(0, 0), nil
	}
	return a.passGraphs(v, here.pipeline, wanted)
}

func writeComparison(w io.Writer, c *compare.Comparison, router router, metricURL func(string) string) error {
	swap := page.Link{Text: "Swap sides", URL: router.comparisonURL((*c.To.Commit)[:12], (*c.From.Commit)[:12])}
	return reports.Navigation{Links: append(links(router, comparePage), swap), MetricURL: metricURL}.WriteHTML(w, c)
}

// Baseline returns the commit that c is compared with, or "" if there is none.
func (s pageData) Baseline(c *trend.CommitResult) string {
	for _, step := range c.Pipelines {
		if step.From != nil {
			return *step.From
		}
	}
	return ""
}
