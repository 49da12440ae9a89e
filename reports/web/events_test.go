package web

import (
	"math"
	"slices"
	"strings"
	"testing"

	"tracker/bench/history"
	"tracker/measure"
	"tracker/reports"
)

func TestAHistoryAgreesWithComparisonsAcrossFailures(t *testing.T) {
	t.Parallel()
	archive := archiveOf(t, eventfulFolder(t))
	for _, metric := range eventfulMetrics {
		for _, tip := range slices.Concat(eventfulMain[1:6], eventfulTopic, eventfulSide) {
			query := history.Query{Branch: tip, Metric: must(measure.MetricNamed(metric)), Pipelines: []string{"O3"}}
			overall := *must(archive.Trend(query)).Pipelines[0].Percent
			if want := *must(archive.compare("first", tip, query)).Pipelines[0].GeomeanPercent; math.Abs(overall-want) > 1e-6 {
				t.Errorf("up to %s, the history of %s has %+f%% and a comparison %+f%%", tip, metric, overall, want)
			}
		}
	}
}

func TestAHistoryTellsWhatItsStepsDoNotShow(t *testing.T) {
	t.Parallel()
	archive := archiveOf(t, eventfulFolder(t))
	for tip, wanted := range map[string][]string{
		"side-hoards": {
			"Change point: O3 +5.28% in the 2 commits from topic-2 to side-fixed-slowly",
			"at side-loses, but 1 output lost definitions",
			"Peak memory: O3 +26.00% at side-hoards",
		},
		"last": {"apart from 1 step at a break"},
	} {
		var text strings.Builder
		query := history.Query{Branch: tip, Metric: measure.Instructions, Pipelines: []string{"O3"}}
		must(0, reports.Text.WriteHistory(&text, must(archive.Trend(query)), true))
		for _, want := range wanted {
			if !strings.Contains(text.String(), want) {
				t.Errorf("the history lacks %q:\n%s", want, &text)
			}
		}
		if strings.Contains(text.String(), "to fixed") {
			t.Errorf("files that came back as they were are a change point:\n%s", &text)
		}
	}
}

// seesAChangeBehindACrash looks at json, whose larger file comes back from a crash 31% slower.
// With the 4% of topic-2, json takes 1.04 * (7*1.31 + 6) / 13 times as long, and each commit adds a little.
func seesAChangeBehindACrash(v visitor) {
	v.opens("graphs?branch=side-fixed-slowly")
	got := evaluate[string](v, `{
		const line = chain(data.graphs.find(graph => graph.name === "json").lines[0]);
		describeChange(line, 0, line.values.length - 1) }`)
	if want := "+21.37% exact"; got != want {
		v.t.Errorf("got %q, want %q", got, want)
	}
}
