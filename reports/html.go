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

	"tracker/analysis/compare"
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
	Stat         string // it shows while that is chosen
}

type pipelineView struct {
	Name    string
	Badge   figureView
	Stats   []page.Link // without URLs, if the page holds them all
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

	for i := range c.Pipelines {
		v.Cards = append(v.Cards, n.card(c, i))
	}
	return v
}

func (n Navigation) card(c *compare.Comparison, index int) pipelineView {
	p := c.Pipelines[index]
	others := slices.DeleteFunc(slices.Clone(p.Metrics), func(m compare.MetricChange) bool { return m.Name == c.Metric })
	metrics := slices.Insert(others, 0, mainMetric(c, p))
	stats := make([]page.Link, len(metrics))
	for i, m := range metrics {
		if stats[i] = (page.Link{Text: m.Name, Current: i == 0}); n.StatURL != nil {
			stats[i].URL = n.StatURL(m.Name)
		}
	}
	if n.StatURL != nil {
		metrics = metrics[:1]
	}
	return pipelineView{oneLine(p.Name), verdictBadge(p.Verdict), stats, keyFigures(p, metrics), panels(c, index, metrics)}
}

func keyFigures(p compare.Pipeline, metrics []compare.MetricChange) (figures []figureView) {
	for _, m := range metrics {
		figures = append(figures,
			figureView{percent(m.Geomean.Percent), m.Name + ", geomean", toneOf(m.Geomean), m.Name},
			figureView{Value: noiseOf(m.Geomean), Label: "its noise", Stat: m.Name})
	}
	failed := figureView{Value: fmt.Sprint(len(p.Failed)), Label: "files failed"}
	if len(p.Failed) > 0 {
		failed.Tone = toneWarn
	}
	return append(figures,
		figureView{Value: fmt.Sprintf("%d of %d", len(p.Changed), p.FilesCompared), Label: "outputs changed"},
		figureView{Value: percent(totalSize(p).Percent), Label: sizeHeading(p)}, failed)
}

// pageSize is the bytes that a page's pipelines share. Only the benchmarks, the
// files, the commits and the names of failures are never cut to fit.
const pageSize = 1_700_000

// panels gives each list a share of the pipeline's room, and the diffs what is left.
func panels(c *compare.Comparison, index int, metrics []compare.MetricChange) (all []panel) {
	p, prefix, size := c.Pipelines[index], fmt.Sprint("p", index, "-"), pageSize/len(c.Pipelines)
	mainFiles := filesSection(p, metrics[0])
	mainTable := tableHTML(mainFiles, unlimited, nil)
	share := func(percent int) int { return max(size-len(mainTable), size/4) * percent / 100 }
	add := func(s section, room int) {
		if !s.empty() {
			id := prefix + strings.ToLower(strings.ReplaceAll(s.title, " ", "-"))
			all = append(all, panel{ID: id, Title: s.title, Body: summaryHTML(s) + tableHTML(s, room, nil) + excerptsHTML(s.excerpts, room)})
		}
	}

	add(failuresSection(p), share(10))
	add(commitsSection(c, index), unlimited)
	addMetric := func(m compare.MetricChange, files section, table template.HTML, chartRoom int) {
		all = append(all,
			panel{prefix + "benchmarks-" + m.Name, "Benchmarks", m.Name, benchmarksHTML(m)},
			panel{prefix + "files-" + m.Name, files.title, m.Name, summaryHTML(files) + fileChart(m, chartRoom) + table})
	}
	addMetric(metrics[0], mainFiles, mainTable, share(30))
	for _, m := range metrics[1:] {
		files, room := filesSection(p, m), share(20)/len(metrics[1:])
		addMetric(m, files, tableHTML(files, room*2/3, nil), room/3)
	}
	add(nativeSection(p), unlimited)
	add(passesSection(p), share(6))
	add(functionsSection(p), share(14))
	add(reachSection(p), share(2))
	outputs, place := outputsSection(p), len(all)
	diffs := outputs.excerpts
	outputs.excerpts = nil
	add(outputs, share(8))
	add(opcodesSection(p), share(2))
	add(statisticsSection(p), share(8))
	add(remarksSection(p), share(2))

	left := size
	for _, panel := range all {
		left -= len(panel.Body)
	}
	all[place].Body += excerptsHTML(diffs, max(left, share(3)))
	return all
}
