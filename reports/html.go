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
	"figure": func(unit measure.Unit, value *int64) string { return formatter(unit)(value) },
	"noise":  func(threshold *float64) string { return noiseOf(compare.Change{Noise: threshold}) },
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
	Headline, Legend prose
	Badges           []badge
	Notes            []note
	// Summary is the table that a review quotes. ByPipeline and AllFindings may be empty.
	Summary, ByPipeline, AllFindings panel
	Cards                            []pipelineView
}

type badge struct {
	Text string
	Tone tone
}

type pipelineView struct {
	ID, Name    string
	Badge       badge
	MetricLinks []page.Link // without URLs if the page holds every metric
	Panels      []panel
	Commands    []countedCommand
	Notes       prose
}

var gateTones = map[compare.GateResult]tone{
	compare.Passed: toneDown, compare.Failed: toneUp, compare.Undecided: toneWarn,
}

func verdictBadge(words string, v compare.Verdict) badge {
	return badge{capitalised(words), cmp.Or(verdictTones[v], toneFlat)}
}

func (n Navigation) view(c *compare.Comparison) comparisonView {
	h := headlineOf(c)
	v := comparisonView{Comparison: c, Legend: legend(c), Badges: []badge{verdictBadge(h.verdict, c.Verdict)}}
	// A sentence that begins with a name keeps the name's case.
	v.Headline = capitalised(h.sentence)
	if c.Gate != nil {
		v.Badges = append(v.Badges, badge{"Gate " + string(c.Gate.Result), gateTones[c.Gate.Result]})
	}
	for _, each := range h.notes {
		v.Notes = append(v.Notes, note{Label: each.Label, Text: capitalised(each.Text)})
	}
	for _, reason := range acceptedSection(c).summary {
		v.Notes = append(v.Notes, note{Text: reason})
	}
	v.Summary.Body = sectionHTML(summarySection(c), unlimited)
	byPipeline, findings := benchmarksByPipelineSection(c), findingsSection(c)
	v.ByPipeline = panel{Title: byPipeline.title, Metric: c.Metric, Body: sectionHTML(byPipeline, unlimited)}
	v.AllFindings = panel{Title: findings.title, Body: sectionHTML(findings, pageBudget/20)}

	// The pipeline of the verdict leads, so that its cause comes before any other table.
	focus := focusOf(c)
	for i := range c.Pipelines {
		at := len(v.Cards)
		if i == focus {
			at = 0
		}
		v.Cards = slices.Insert(v.Cards, at, n.card(c, i))
	}
	return v
}

func (n Navigation) card(c *compare.Comparison, index int) pipelineView {
	p := c.Pipelines[index]
	others := filter(p.Metrics, func(m compare.MetricChange) bool { return m.Name != c.Metric })
	metrics := slices.Insert(others, 0, mainMetric(c, p))
	card := pipelineView{
		ID: fmt.Sprint("p", index), Name: OneLine(p.Name),
		Badge:    verdictBadge(outcome(p.Verdict, c, p.Geomean()), p.Verdict),
		Commands: countedCommands(p), Notes: joinProse(commandNotes(p), " "),
	}
	switch {
	case n.MetricURL != nil:
		for _, m := range metrics {
			link := page.Link{Text: m.Name, URL: n.MetricURL(m.Name), Current: m.Name == c.Metric}
			card.MetricLinks = append(card.MetricLinks, link)
		}
		metrics = metrics[:1]
	case !isOneFile(c): // which has all its metrics in one table
		for _, m := range metrics {
			card.MetricLinks = append(card.MetricLinks, page.Link{Text: m.Name, Current: m.Name == c.Metric})
		}
	}
	card.Panels = panels(c, index, card.ID, metrics)
	return card
}
