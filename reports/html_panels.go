package reports

import (
	"html/template"
	"slices"
	"strings"

	"tracker/analysis/compare"
	"tracker/measure"
)

// A panel is a section of the page.
type panel struct {
	ID, Title string
	Metric    string   // of its figures; empty if its columns or its title say what they are
	Under     []string // the choices of metric under which it is visible; nil for all
	Body      template.HTML
}

func (p panel) VisibleUnder(metric string) bool {
	return p.Under == nil || slices.Contains(p.Under, metric)
}

// pageBudget is the size in bytes that a page's pipelines share. The benchmarks,
// the files, the commits and the names of failures are never cut to fit.
const pageBudget = 1_700_000

// A panelBuilder builds one pipeline's panels, and gives each a share of the budget.
type panelBuilder struct {
	c      *compare.Comparison
	p      compare.Pipeline
	cardID string
	budget int // for all but the table of files in the comparison's metric
}

// panels puts what explains the verdict before all other tables. The comparison's own metric is the first.
func panels(c *compare.Comparison, index int, cardID string, metrics []compare.MetricChange) []panel {
	p := c.Pipelines[index]
	size := pageBudget / len(c.Pipelines)
	mainFiles := filesSection(p, metrics[0]).withoutAlikeColumns()
	mainTable := tableHTML(mainFiles, unlimited, nil)
	b := panelBuilder{c: c, p: p, cardID: cardID, budget: max(size-len(mainTable), size/4)}
	instructions, peakMemory := measure.Instructions.Name, measure.PeakMemory.Name

	newFailure := slices.ContainsFunc(p.Failed, func(f compare.File) bool { return f.FromStatus == measure.OK })
	worst := slices.IndexFunc(c.Findings, func(f compare.Finding) bool { return f.Pipeline == p.Name })
	ofMemory := worst >= 0 && c.Findings[worst].OfMemory()
	ofInstructions := c.Metric == instructions && !ofMemory && (worst >= 0 || p.Significant)

	// Each of these comes early if the verdict is about it, and later if not.
	failures := b.section(failuresSection(p), "", 10)
	heap := b.section(heapCausesSection(p), peakMemory, 2)
	memory := slices.Concat(b.movedMemory(), b.section(heapFilesSection(p), peakMemory, 2))
	costs := slices.Concat(b.section(passesSection(p), instructions, 6), b.section(functionsSection(p), instructions, 14))

	figures := b.section(otherMetricsSection(metrics[1:]), "", 1)
	if !isOneFile(c) {
		figures = slices.Concat(b.metric(metrics[0], mainFiles, mainTable, b.share(30)), b.otherMetrics(metrics[1:]))
	}
	hunks, patch, outputs := causeHunks(c, p), patchSection(p), outputsSection(p)
	all := slices.Concat(
		onlyIf(newFailure, failures),
		onlyIf(ofMemory, heap), b.section(stackCausesSection(p), instructions, 2), onlyIf(!ofMemory, heap),
		b.panel("Hunk", instructions, causeHunksHTML(hunks)),
		b.panel("Flame graph", instructions, flameHTML(p, b.share(12))),
		b.panel("Commits", c.Metric, sectionHTML(commitsSection(c, index), unlimited)),
		onlyIf(ofMemory, memory), onlyIf(ofInstructions, costs),
		figures,
		onlyIf(!ofMemory, memory), onlyIf(!newFailure, failures), onlyIf(!ofInstructions, costs),
		b.panel(patch.title, instructions, sectionHTML(patch, b.share(2))+otherHunksHTML(p, patch, hunks, b.share(4))),
		b.section(nativeSection(p), "", 1),
		b.section(changeCoverageSection(p), "", 2),
	)
	outputsAt := len(all)
	all = slices.Concat(all,
		b.panel(outputs.title, "", sectionHTML(outputs, b.share(8))),
		b.section(opcodesSection(p), "", 2), b.section(statisticsSection(p), "", 8), b.section(remarksSection(p), "", 2))

	// The diffs get what is left.
	for _, panel := range all {
		size -= len(panel.Body)
	}
	if len(outputs.excerpts) > 0 {
		all[outputsAt].Body += excerptsHTML(outputs, max(size, b.share(3)), diffHTML)
	}
	return all
}

func onlyIf(condition bool, panels []panel) []panel {
	if !condition {
		return nil
	}
	return panels
}

func (b panelBuilder) share(percent int) int { return b.budget * percent / 100 }

func (b panelBuilder) idOf(title string) string {
	return b.cardID + "-" + strings.ToLower(strings.ReplaceAll(title, " ", "-"))
}

// panel returns none for an empty body. One in a metric is visible under that, and with the verdict that it explains.
func (b panelBuilder) panel(title, metric string, body template.HTML) []panel {
	made := panel{ID: b.idOf(title), Title: title, Metric: metric, Body: body}
	if metric != "" {
		made.Under = slices.Compact([]string{b.c.Metric, metric})
	}
	return onlyIf(body != "", []panel{made})
}

func (b panelBuilder) section(s section, metric string, percent int) []panel {
	return b.panel(s.title, metric, sectionHTML(s, b.share(percent))+excerptsHTML(s, b.share(percent), diffHTML))
}

// metric returns the benchmarks and the files, which the page has once for each metric.
func (b panelBuilder) metric(m compare.MetricChange, files section, table template.HTML, chartBudget int) []panel {
	inMetric := func(title string, body template.HTML) panel {
		return panel{ID: b.idOf(title) + "-" + m.Name, Title: title, Metric: m.Name, Under: []string{m.Name}, Body: body}
	}
	return []panel{
		inMetric("Benchmarks", benchmarksHTML(m)), inMetric("Files", summaryHTML(files)+fileChart(m, chartBudget)+table),
	}
}

func (b panelBuilder) otherMetrics(metrics []compare.MetricChange) (all []panel) {
	for _, m := range metrics {
		files, budget := filesSection(b.p, m).withoutAlikeColumns(), b.share(20)/len(metrics)
		all = append(all, b.metric(m, files, tableHTML(files, budget*2/3, nil), budget/3)...)
	}
	return all
}

// movedMemory shows peaks that changed, beside the verdict's metric. The metric peak-memory has them all.
func (b panelBuilder) movedMemory() (all []panel) {
	for _, s := range []section{memorySection(b.c, b.p), memoryFilesSection(b.c, b.p)} {
		if s.notable > 0 && !isOneFile(b.c) {
			all = append(all,
				panel{ID: b.idOf(s.title), Title: s.title, Under: []string{b.c.Metric}, Body: sectionHTML(s, b.share(2))})
		}
	}
	return all
}

// otherMetricsSection is for a single file. The sampled metrics are in nativeSection.
func otherMetricsSection(metrics []compare.MetricChange) section {
	s := section{title: "Other metrics", shown: len(metrics), columns: costColumns("Metric", noiseColumn)}
	for _, m := range metrics {
		if m.Geomean.Test == nil {
			s.add(true, costCells(cell{text: prose(m.Name)}, formatter(m.Unit), 2, m.Geomean, noiseCell(m.Geomean))...)
		}
	}
	return s
}
