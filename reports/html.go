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
	"tracker/measure"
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
		return template.Must(template.New("comparison").Funcs(TemplateFuncs).Parse(comparisonSource))
	})
)

// TemplateFuncs are the functions that the template of any page may call.
var TemplateFuncs = template.FuncMap{
	"sanitize": Sanitize, "oneLine": OneLine, "shortHash": shortHash, "join": strings.Join,
	"autoQuote": autoQuote, "percent": percent, "percentTo": percentTo, "tone": percentTone, "millions": Millions,
	"figure":      func(unit measure.Unit, value *int64) string { return formatter(unit)(value) },
	"noise":       func(threshold *float64) string { return noiseOf(compare.Change{Noise: threshold}) },
	"commitNotes": commitNotes, "historySummary": historySummary, "historyCaption": historyCaption,
}

// Navigation places a comparison's page in a site.
type Navigation struct {
	Links []page.Link
	// MetricURL, if set, links to the same comparison in another metric. Otherwise the page holds every metric.
	MetricURL func(metric string) string
}

// WriteHTML renders c as one page that needs no other file.
func WriteHTML(w io.Writer, c *compare.Comparison) error { return Navigation{}.WriteHTML(w, c) }

// WriteHTML renders c as a page of the site.
func (n Navigation) WriteHTML(w io.Writer, c *compare.Comparison) error {
	return page.Page{
		Title: OneLine(fmt.Sprintf("%s: %s → %s", capitalised(string(c.Verdict)), c.From.Name, c.To.Name)),
		Links: n.Links, Style: template.CSS(comparisonStyle + flameStyle),
		Script: template.JS(comparisonScript + flameScript),
	}.Write(w, comparisonTemplate(), n.view(c))
}

type comparisonView struct {
	*compare.Comparison
	Headline, Caption       prose
	Badges                  []figureView
	Notes                   []note
	Overview, FindingsTable template.HTML
	Cards                   []pipelineView
}

type figureView struct {
	Value, Label string
	Tone         tone
	Metric       string // if set, the figure is visible only while this metric is selected
}

type pipelineView struct {
	Name        string
	Badge       figureView
	MetricLinks []page.Link // without URLs if the page holds every metric
	Figures     []figureView
	Panels      []panel
	Commands    []countedCommand
	Notes       string
}

// A panel is a section of the page. A panel with a Metric is visible only while that metric is selected.
type panel struct {
	ID, Title, Metric string
	Body              template.HTML
}

var gateTones = map[compare.GateResult]tone{
	compare.Passed: toneDown, compare.Failed: toneUp, compare.Undecided: toneWarn,
}

func verdictBadge(v compare.Verdict) figureView {
	return figureView{Value: capitalised(string(v)), Tone: cmp.Or(verdictTones[v], toneFlat)}
}

func (n Navigation) view(c *compare.Comparison) comparisonView {
	h := headlineOf(c)
	v := comparisonView{Comparison: c, Caption: caption(c) + netLegend(c), Badges: []figureView{verdictBadge(c.Verdict)}}
	v.Badges[0].Value = h.verdict
	// A sentence that begins with a name keeps the name's case.
	v.Headline = capitalised(h.sentence)
	if c.Gate != nil {
		v.Badges = append(v.Badges, figureView{Value: "Gate " + string(c.Gate.Result), Tone: gateTones[c.Gate.Result]})
	}
	for _, each := range h.notes {
		v.Notes = append(v.Notes, note{Label: each.Label, Text: capitalised(each.Text)})
	}
	for _, reason := range acceptedSection(c).summary {
		v.Notes = append(v.Notes, note{Text: reason})
	}
	v.Overview = tableHTML(summarySection(c), unlimited, nil)
	v.FindingsTable = tableHTML(findingsSection(c), pageBudget/20, nil)
	for i := range c.Pipelines {
		v.Cards = append(v.Cards, n.card(c, i))
	}
	return v
}

func (n Navigation) card(c *compare.Comparison, index int) pipelineView {
	p := c.Pipelines[index]
	others := filter(p.Metrics, func(m compare.MetricChange) bool { return m.Name != c.Metric })
	metrics := slices.Insert(others, 0, mainMetric(c, p))
	links := make([]page.Link, len(metrics))
	for i, m := range metrics {
		links[i] = page.Link{Text: m.Name, Current: i == 0}
		if n.MetricURL != nil {
			links[i].URL = n.MetricURL(m.Name)
		}
	}
	if n.MetricURL != nil {
		metrics = metrics[:1]
	}
	return pipelineView{
		OneLine(p.Name), verdictBadge(p.Verdict), links, keyFigures(c, p, metrics), panels(c, index, metrics),
		countedCommands(p), joinProse(commandNotes(p), " ").plain(sentenceWidth),
	}
}

func keyFigures(c *compare.Comparison, p compare.Pipeline, metrics []compare.MetricChange) (figures []figureView) {
	for _, m := range metrics {
		figures = append(figures,
			figureView{percent(m.Geomean.Judged().Percent), m.Name + ", geomean" + string(netOfLayout(m.Geomean)),
				toneOf(m.Geomean), m.Name},
			figureView{Value: noiseOf(m.Geomean), Label: "its noise", Metric: m.Name})
	}
	if peak := peakCell(c, p.Memory); peak.text != "" {
		figures = append(figures, figureView{string(peak.text), "peak memory, geomean", peak.tone, c.Metric})
	}
	failed := figureView{Value: fmt.Sprint(len(p.Failed)), Label: "files failed"}
	if len(p.Failed) > 0 {
		failed.Tone = toneWarn
	}
	unit, size := totalSize(p)
	return append(figures,
		figureView{Value: fmt.Sprintf("%d of %d", len(p.Changed), p.FilesCompared), Label: "outputs changed"},
		figureView{Value: percent(size.Percent), Label: "output size, in " + unit}, failed)
}

// pageBudget is the size in bytes that a page's pipelines share. The benchmarks,
// the files, the commits and the names of failures are never cut to fit.
const pageBudget = 1_700_000

// panels gives each list a share of the pipeline's budget, and the diffs what is left.
func panels(c *compare.Comparison, index int, metrics []compare.MetricChange) (all []panel) {
	p := c.Pipelines[index]
	prefix := fmt.Sprint("p", index, "-")
	size := pageBudget / len(c.Pipelines)
	mainFiles := filesSection(p, metrics[0])
	mainTable := tableHTML(mainFiles, unlimited, nil)
	share := func(percent int) int { return max(size-len(mainTable), size/4) * percent / 100 }
	add := func(s section, budget int) {
		if !s.empty() {
			id := prefix + strings.ToLower(strings.ReplaceAll(s.title, " ", "-"))
			body := summaryHTML(s) + tableHTML(s, budget, nil) + excerptsHTML(s.excerpts, budget)
			all = append(all, panel{ID: id, Title: s.title, Body: body})
		}
	}

	add(failuresSection(p), share(10))
	add(commitsSection(c, index), unlimited)
	add(stackCausesSection(p), share(2))
	add(patchSection(p), share(4))
	add(heapFilesSection(p), unlimited)
	add(heapCausesSection(p), share(2))
	addMetric := func(m compare.MetricChange, files section, table template.HTML, chartBudget int) {
		all = append(all,
			panel{prefix + "benchmarks-" + m.Name, "Benchmarks", m.Name, benchmarksHTML(m)},
			panel{prefix + "files-" + m.Name, files.title, m.Name,
				summaryHTML(files) + fileChart(m, chartBudget) + table})
	}
	addMetric(metrics[0], mainFiles, mainTable, share(30))
	for _, m := range metrics[1:] {
		files := filesSection(p, m)
		budget := share(20) / len(metrics[1:])
		addMetric(m, files, tableHTML(files, budget*2/3, nil), budget/3)
	}
	add(memorySection(c, p), unlimited)
	add(memoryFilesSection(c, p), share(2))
	add(nativeSection(p), unlimited)
	add(passesSection(p), share(6))
	add(functionsSection(p), share(14))
	if graph := flameHTML(p, share(12)); graph != "" {
		all = append(all, panel{ID: prefix + "flame-graph", Title: "Flame graph", Body: graph})
	}
	add(changeCoverageSection(p), share(2))
	outputs := outputsSection(p)
	outputsAt := len(all)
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
	all[outputsAt].Body += excerptsHTML(diffs, max(left, share(3)))
	return all
}
