package web

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"tracker/analysis/compare"
	"tracker/bench/history"
	"tracker/measure"
	"tracker/reports"
)

// A shownPair is what the site's page shows for two commits.
type shownPair struct {
	Rows   []string // "pipeline benchmark old new change"
	Files  []string // "At commit, under pipeline: path"
	Reason string
}

const showPair = `(summary, from, to) => {
	summary.show(new URLSearchParams({ from, to }));
	const all = selector => [...document.querySelectorAll(selector)];
	return {
		Rows: all("#sums :is(tbody, tfoot) tr").map(row => [row.closest(".card").firstChild, ...row.cells]
			.map(cell => cell.querySelector("data")?.value ?? cell.textContent).join(" ")),
		Files: all("#answer li").map(file => file.parentNode.previousSibling.textContent + ": " + file.textContent.split(" ")[0]),
		Reason: all("#answer p.warning").map(reason => reason.textContent).join(),
	};
}`

// servedPair is a comparison in the terms of the site's page.
func servedPair(c *compare.Comparison) (pair shownPair) {
	for _, p := range c.Pipelines {
		addRow := func(name string, change compare.Change) {
			figures := "- - -"
			if change.Percent != nil {
				figures = fmt.Sprint(*change.From, *change.To, " ", reports.Percent(*change.Percent))
			}
			pair.Rows = append(pair.Rows, p.Name+" "+name+" "+figures)
		}
		for _, b := range p.Benchmarks {
			addRow(b.Name, b.Change)
			for _, f := range b.Files {
				if f.FromStatus != measure.OK {
					pair.Files = append(pair.Files, fmt.Sprintf("At %s, under %s: %s", c.From.Name, p.Name, f.Path()))
				}
				if f.ToStatus != measure.OK || f.LostDefinitions {
					pair.Files = append(pair.Files, fmt.Sprintf("At %s, under %s: %s", c.To.Name, p.Name, f.Path()))
				}
			}
		}
		addRow("geomean", p.Geomean())
	}
	return pair
}

func agreesWithTheServer(v visitor, server *Viewer, metric string) {
	v.opens("compare.html")
	olds := append([]string{""}, eventfulMain...)
	shown := evaluate[[][]shownPair](v, `{
		const summary = new Summary(document.getElementById("summary")), show = %s;
		%s.map(from => %s.map(to => show(summary, from, to))) }`, showPair, must(json.Marshal(olds)), must(json.Marshal(eventfulMain)))
	compared := 0
	for i, from := range olds {
		for j, to := range eventfulMain {
			site := shown[i][j]
			c, err := server.compare(from, to, history.Query{Metric: must(measure.MetricNamed(metric))})
			if errors.As(err, new(history.NotStored)) {
				if len(site.Rows) > 0 || site.Reason == "" {
					v.t.Errorf("from %q to %s the server says %v, and the site %+v", from, to, err, site)
				}
				continue
			}
			compared++
			served := servedPair(must(c, err))
			slices.Sort(served.Files)
			slices.Sort(site.Files)
			leavesOut := strings.Contains(site.Reason, "A pipeline is left out")
			if !slices.Equal(site.Rows, served.Rows) || !slices.Equal(site.Files, served.Files) || leavesOut != (len(c.Pipelines) == 1) {
				v.t.Errorf("from %q to %s the site has\n%q\nand the server\n%q", from, to, site, served)
			}
		}
	}
	// Ten commits built before the break and three after it, and all but the first of each have one before them.
	if want := 10*10 + 3*3 + 9 + 2; compared != want {
		v.t.Errorf("%d pairs can be compared, want %d", compared, want)
	}
}

func seesACrashInAPair(v visitor) {
	v.opens("compare.html?from=first&to=crash")
	v.seesOnly("h1", "first → crash")
	v.sees("#answer li", "json/parse.c crashes: "+assertion)
	v.sees("#answer", "no verdict, no change net of layout")
	v.sees("#sums pre", "tracker compare "+shortHash("first")+" "+shortHash("crash")+" --corpus eventful --pipeline O3")
	v.sees("#sums tbody tr", "json1.8000G1.8000G+0.001%")

	v.opens("compare.html?from=first&to=crash&stat=size-file")
	v.sees(".warning", "this site has only instructions")
}

func seesNoSumsWithoutRoom(v visitor, server *Viewer) {
	query := history.Query{Metric: measure.Instructions}
	cramped := must(json.Marshal(must(server.summary(must(server.view(query)), query, 0))))
	v.opens("compare.html")
	shown := evaluate[[2]shownPair](v, `{
		const summary = Object.assign(new Summary(document.getElementById("summary")), %s), show = %s;
		[show(summary, "first", "slow"), show(summary, "first", "crash")] }`, cramped, showPair)
	if alike, crash := shown[0], shown[1]; len(alike.Rows) != 8 || len(crash.Rows) > 0 || len(crash.Files) != 2 {
		v.t.Errorf("commits with the same files have %q, and those with a crash %q", alike, crash)
	}
	v.sees("#sums .warning", "no room for the sums")
}

func readsPercentagesAsInReports(v visitor) {
	changes := []float64{0, -0.0001, 0.0006, 0.0999, -0.39, 12.3456, 99.99, 192.3, 899, 1030, 46712100, -98.9, -99.6, -99.99999}
	v.opens("compare.html")
	for i, shown := range evaluate[[]string](v, `%s.map(change => signedPercent(change))`, must(json.Marshal(changes))) {
		if want := reports.Percent(changes[i]); shown != want {
			v.t.Errorf("a page shows %v as %s, and a report as %s", changes[i], shown, want)
		}
	}
}
