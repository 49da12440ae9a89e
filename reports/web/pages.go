package web

import (
	"embed"
	"encoding/json"
	"fmt"
	"html/template"
	"io"
	"net/url"
	"strings"
	"sync"

	"tracker/analysis/compare"
	"tracker/analysis/trend"
	"tracker/measure"
	"tracker/reports"
	"tracker/reports/page"
)

var (
	//go:embed *.html
	templateFiles embed.FS
	//go:embed history.css
	style string
	//go:embed *.js
	scriptFiles embed.FS

	script = sync.OnceValue(func() (all template.JS) {
		for _, name := range []string{"series", "tip", "chart", "charts", "commits", "summary"} {
			content, _ := scriptFiles.ReadFile(name + ".js") // it is embedded
			all += template.JS(content)
		}
		return all
	})
	templates = sync.OnceValue(func() *template.Template {
		t := template.New("").Funcs(reports.TemplateFuncs).Funcs(reports.HistoryFuncs)
		t.Funcs(template.FuncMap{"jsonScript": jsonScript, "hasSuffix": strings.HasSuffix})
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
	// compareForm is empty of commits.
	compareForm() compareForm
}

// A compareForm asks for two commits.
type compareForm struct {
	Action   string
	Kept     url.Values
	From, To string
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
		Style: template.CSS(style), Script: script(),
	}.Write(w, templates().Lookup(name), data)
}

// CompareURL is the URL to which a form or a script adds from and to.
func (s pageData) CompareURL() string { return s.router.url(pageID{kind: comparePage}) }

func (s pageData) CompareForm() compareForm { return s.router.compareForm() }

func (s pageData) ComparisonURL(from, to string) string {
	return s.router.comparisonURL(from[:12], to[:12])
}

func (s pageData) Kind() kind { return s.here.kind }

// IsNet reports that the changes which are judged differ from the exact ones.
func (s pageData) IsNet() bool { return s.view.isNet }

// jsonScript embeds a value for the page's script. json.Marshal escapes whatever could end the element.
func jsonScript(id string, value any) (template.HTML, error) {
	encoded, err := json.Marshal(value)
	return template.HTML(`<script type="application/json" id="` + id + `">` + string(encoded) + "</script>"), err
}

func (s pageData) writeGraphs(w io.Writer, g *graphs) error {
	body := struct {
		pageData
		Noun  string
		Tabs  []page.Link
		Empty bool
		// Instead leads from a page that cannot have passes to one that may.
		Instead string
		Graphs  *graphs
	}{pageData: s, Noun: "benchmark", Empty: len(g.Graphs) == 0 || len(s.Pipelines) == 0, Graphs: g}
	if s.here.kind == passesPage {
		body.Noun = "pass"
		for i, p := range s.Pipelines {
			tab := s.router.url(pageID{kind: passesPage, pipeline: i})
			body.Tabs = append(body.Tabs, page.Link{Text: p.Name, URL: tab, Current: i == s.here.pipeline})
		}
	}
	if s.Choices.Live && s.Metric != measure.Instructions.Name {
		body.Instead = withParameter(s.router.url(s.here), "stat", measure.Instructions.Name)
	}
	title := fmt.Sprintf("Each %s on %s", body.Noun, s.Branch)
	return writePage(w, title, links(s.router, s.here.kind), "graphs.html", body)
}

func withParameter(address, name, value string) string {
	path, query, _ := strings.Cut(address, "?")
	values, _ := url.ParseQuery(query) // a router made it
	values.Set(name, value)
	return path + "?" + values.Encode()
}

func (a *Viewer) graphsAt(v *view, here pageID, wanted []string) (*graphs, error) {
	if here.kind == passesPage {
		return a.passGraphs(v, here.pipeline, wanted)
	}
	return v.benchmarkGraphs(wanted), nil
}

func writeComparison(w io.Writer, c *compare.Comparison, router router, metricURL func(string) string) error {
	swap := page.Link{Text: "Swap sides", URL: router.comparisonURL((*c.To.Commit)[:12], (*c.From.Commit)[:12])}
	return reports.Navigation{Links: append(links(router, comparePage), swap), MetricURL: metricURL}.WriteHTML(w, c)
}
