package reports

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"
	"sync"

	"tracker/reports/compare"
	"tracker/reports/page"
)

var (
	//go:embed comparison.html
	comparisonSource string
	//go:embed comparison.css
	comparisonStyle string
	//go:embed comparison.js
	comparisonScript string

	comparisonTemplate = sync.OnceValue(func() *template.Template {
		functions := template.FuncMap{"plain": Plain, "oneLine": oneLine, "shortHash": shortHash, "join": strings.Join}
		return template.Must(template.New("comparison").Funcs(functions).Parse(comparisonSource))
	})
)

// Navigation places a comparison's page in a site.
type Navigation struct {
	Links []page.Link
	// StatURL, if set, leads to the same comparison in another stat. Without it the page holds every stat.
	StatURL func(stat string) string
}

// WriteHTML renders c as one page that needs no other file.
func WriteHTML(w io.Writer, c *compare.Comparison) error { return Navigation{}.WriteHTML(w, c) }

// WriteHTML renders c as a page of the site.
func (n Navigation) WriteHTML(w io.Writer, c *compare.Comparison) error {
	var body strings.Builder
	if err := comparisonTemplate().Execute(&body, n.view(c)); err != nil {
		return err
	}
	return page.Page{
		Title: oneLine(fmt.Sprintf("%s: %s → %s", capitalised(string(c.Verdict)), c.From.Name, c.To.Name)),
		Links: n.Links, Body: template.HTML(body.String()), Style: template.CSS(comparisonStyle), Script: template.JS(comparisonScript),
	}.Write(w)
}

type comparisonView struct {
	*compare.Comparison
	Headline, Subject       template.HTML
	Badges                  []figureView
	Notes                   []noteView
	Cautions                []template.HTML
	Stats                   []page.Link // without URLs, if the page holds them all
	Overview, FindingsTable template.HTML
	Cards                   []pipelineView
}

type noteView struct {
	Label string
	Text  template.HTML
}

type figureView struct {
	Value, Label string
	Tone         tone
}

type pipelineView struct {
	Name    string
	Badge   figureView
	Figures []figureView
	Panels  []panel
}

// A panel is a section of the page. One with a Stat shows while that is chosen.
type panel struct {
	ID, Title, Stat string
	Body            template.HTML
}

var gateTones = map[compare.GateResult]tone{compare.Passed: toneDown, compare.Failed: toneUp, compare.Undecided: toneWarn}

func verdictBadge(v compare.Verdict) figureView {
	return figureView{Value: capitalised(string(v)), Tone: cmp.Or(verdictTones[v], "flat")}
}

func (n Navigation) view(c *compare.Comparison) comparisonView {
	h := headlineOf(c)
	v := comparisonView{Comparison: c, Subject: subject(c).html(), Badges: []figureView{verdictBadge(c.Verdict)}}
	// A sentence that begins with a name keeps the name's case.
	v.Headline = prose(capitalised(string(h.sentence))).html()
	if c.Gate != nil {
		v.Badges = append(v.Badges, figureView{Value: "Gate " + string(c.Gate.Result), Tone: gateTones[c.Gate.Result]})
	}
	for _, note := range h.notes {
		v.Notes = append(v.Notes, noteView{note.label, prose(capitalised(string(note.text))).html()})
	}
	for _, reason := range acceptedSection(c).summary {
		v.Notes = append(v.Notes, noteView{Text: reason.html()})
	}
	for _, warning := range c.Warnings {
		v.Cautions = append(v.Cautions, loose(warning).html())
	}
	if len(c.Pipelines) > 1 {
		v.Overview = tableHTML(overviewSection(c), unlimited, nil)
	}
	v.FindingsTable = tableHTML(findingsSection(c), pageSize/20, nil)

	stats := []string{c.Stat}
	for i, p := range c.Pipelines {
		others := slices.DeleteFunc(slices.Clone(p.Metrics), func(m compare.Metric) bool { return m.Name == c.Stat })
		for _, m := range others {
			if !slices.Contains(stats, m.Name) {
				stats = append(stats, m.Name)
			}
		}
		if n.StatURL != nil {
			others = nil
		}
		v.Cards = append(v.Cards, pipelineView{oneLine(p.Name), verdictBadge(p.Verdict), keyFigures(c, p), panels(c, i, others)})
	}
	for _, stat := range stats {
		link := page.Link{Text: stat, Current: stat == c.Stat}
		if n.StatURL != nil {
			link.URL = n.StatURL(stat)
		}
		v.Stats = append(v.Stats, link)
	}
	return v
}

func keyFigures(c *compare.Comparison, p compare.Pipeline) []figureView {
	figures := []figureView{
		{percent(p.GeomeanPercent), c.Stat + ", geomean", toneOf(p.Geomean())},
		{Value: noiseOf(p.Geomean()), Label: "noise of the geomean"},
		{Value: fmt.Sprintf("%d of %d", len(p.Changed), p.FilesCompared), Label: "outputs changed"},
		{Value: percent(totalSize(p).Percent), Label: sizeHeading(p)},
		{Value: fmt.Sprint(len(p.Failed)), Label: "files failed"},
	}
	if len(p.Failed) > 0 {
		figures[len(figures)-1].Tone = toneWarn
	}
	return figures
}

// pageSize is the bytes that a page's lists share. Only the benchmarks, the
// files, the commits and the names of failures are never cut.
const pageSize = 1_200_000

func panels(c *compare.Comparison, index int, others []compare.Metric) (all []panel) {
	p, id, size := c.Pipelines[index], fmt.Sprint("p", index), pageSize/len(c.Pipelines)
	add := func(s section, percent int) { all = appendPanel(all, id, s, size*percent/100) }
	ofMetric := func(m compare.Metric, chartRoom, filesRoom int) {
		files := filesSection(p, m)
		all = append(all,
			panel{id + "-benchmarks-" + m.Name, "Benchmarks", m.Name, benchmarksHTML(m)},
			panel{id + "-files-" + m.Name, files.title, m.Name, summaryHTML(files) + fileChart(m, chartRoom) + tableHTML(files, filesRoom, nil)})
	}

	add(failuresSection(p), 10)
	all = appendPanel(all, id, commitsSection(c, index), unlimited)
	ofMetric(mainMetric(c, p), size*15/100, unlimited)
	for _, m := range others {
		ofMetric(m, size*8/100/len(others), size*17/100/len(others))
	}
	add(nativeSection(p), 100)
	add(passesSection(p), 8)
	add(functionsSection(p), 14)
	add(reachSection(p), 3)
	add(outputsSection(p), 20) // once for the table, and once for the diffs
	add(opcodesSection(p), 2)
	add(statisticsSection(p), 10)
	add(remarksSection(p), 3)
	return all
}

func appendPanel(all []panel, prefix string, s section, room int) []panel {
	if s.empty() {
		return all
	}
	id := prefix + "-" + strings.ToLower(strings.ReplaceAll(s.title, " ", "-"))
	return append(all, panel{ID: id, Title: s.title, Body: summaryHTML(s) + tableHTML(s, room, nil) + excerptsHTML(s.excerpts, room)})
}
