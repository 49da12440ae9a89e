package web

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"tracker/bench/history"
	"tracker/measure"
	"tracker/pipeline/toolchain/llvmtest"
	"tracker/reports/page/browsertest"
)

// alwaysOK hides a page's status, which Chromium would log as an error. TestAddresses checks the statuses.
type alwaysOK struct{ http.ResponseWriter }

func (alwaysOK) WriteHeader(int) {}

// TestInABrowser has a long history with noise, and the eventful one. Each has a server and a site, under paths of their own.
func TestInABrowser(t *testing.T) {
	long, eventful, sites := archiveOf(t, short.folder(t)), archiveOf(t, eventfulFolder(t)), t.TempDir()
	llvmtest.Must(t, long.WriteSite(t.Context(), filepath.Join(sites, "long"), history.Query{Metric: measure.Instructions}))
	for _, name := range eventfulMetrics {
		llvmtest.Must(t, eventful.WriteSite(t.Context(), filepath.Join(sites, name), history.Query{Metric: must(measure.MetricNamed(name))}))
	}
	mux, live := http.NewServeMux(), eventful.handler()
	mux.Handle("/long/", http.StripPrefix("/long", long.handler()))
	mux.Handle("/eventful/", http.StripPrefix("/eventful", live))
	mux.Handle("/mistaken/", http.StripPrefix("/mistaken", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		live.ServeHTTP(alwaysOK{w}, r)
	})))
	mux.Handle("/sites/", http.StripPrefix("/sites", http.FileServer(http.Dir(sites))))
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)

	t.Run("server", func(t *testing.T) {
		v, home := visitor{Browser: browsertest.Start(t, server.URL), t: t}, server.URL+"/eventful/"
		v.run("graphs", server.URL+"/long/", zoomsAndFilters)
		v.run("site under a path", server.URL+"/sites/long/", browsesASite)
		v.run("headline", home, func(v visitor) { seesCrashesInTheHeadline(v, "") })
		v.run("rings", home, func(v visitor) { seesOwnChangePoints(v, "graphs", "passes?pipeline=O3") })
		v.run("behind a crash", home, seesAChangeBehindACrash)
		v.run("no passes", home, learnsWhyNoPasses)
		v.run("range", home, func(v visitor) { comparesBetweenBreaks(v, "graphs", ".verdict") })
		v.run("one pipeline's break", home, seesAPipelineLeftOut)
		v.run("branch", home, staysOnTheBranch)
		v.run("filter", home, func(v visitor) { keepsTheFilter(v, "passes?pipeline=O3") })
		v.run("ticks", home, ticksAndTypes)
		v.run("log", home, func(v visitor) { findsTheBuildError(v, "graphs") })
		v.run("phone", home, func(v visitor) { tapsAGraph(v, "graphs") })
		v.run("mistakes", server.URL+"/mistaken/", func(v visitor) { makesMistakes(v, "compare") })
		v.run("without scripts", server.URL+"/long/", readsWithoutScripts) // last, since they stay off
	})
	t.Run("files", func(t *testing.T) {
		root := "file://" + sites + "/"
		v, home := visitor{Browser: browsertest.Start(t, root), t: t}, root+"instructions/"
		v.run("site", root+"long/", browsesASite)
		for _, name := range eventfulMetrics {
			v.run("every pair in "+name, root+name+"/", func(v visitor) { agreesWithTheServer(v, eventful, name) })
		}
		v.run("crash", home, seesACrashInAPair)
		v.run("no room", home, func(v visitor) { seesNoSumsWithoutRoom(v, eventful) })
		v.run("percentages", home, readsPercentagesAsInReports)
		v.run("headline", home, func(v visitor) { seesCrashesInTheHeadline(v, "index.html") })
		v.run("rings", home, func(v visitor) { seesOwnChangePoints(v, "graphs.html", "passes-2.html") })
		v.run("no passes", root, learnsWhyASiteHasNoPasses)
		v.run("range", home, func(v visitor) { comparesBetweenBreaks(v, "graphs.html", ".verdict, #sums table") })
		v.run("filter", home, func(v visitor) { keepsTheFilter(v, "passes-2.html") })
		v.run("log", home, func(v visitor) { findsTheBuildError(v, "graphs.html") })
		v.run("phone", home, func(v visitor) { tapsAGraph(v, "graphs.html") })
		v.run("mistakes", home, func(v visitor) { makesMistakes(v, "compare.html") })
	})
}

var beforeSlow, slow = hashOf(short.slow() - 1)[:12], hashOf(short.slow())[:12]

func zoomsAndFilters(v visitor) {
	v.opens("graphs")
	x, y := v.findsLast("mark")
	v.Do(chromedp.MouseEvent("mouseMoved", x, y))
	v.sees(".tip p", markup)
	v.sees(".tip td", "exact change")
	v.sees(".tip td", "change point")

	// Dragging zooms every chart.
	left := chromedp.Button("left")
	v.Do(chromedp.MouseEvent("mousePressed", x-40, y, left), chromedp.MouseEvent("mouseMoved", x+40, y, left), chromedp.MouseEvent("mouseReleased", x+40, y, left))
	v.sees(".chart text", "%")
	v.click(`[aria-label=Scale] button:last-child`)
	v.sees(".chart:last-child text", "M")
	v.arrives(".chart", "scale=absolute&first=")
	zoomedX, y := v.findsLast("mark")
	if zoomedX > x-200 {
		v.t.Errorf("zooming in on the change point moved it from %v to %v", x, zoomedX)
	}
	v.Do(chromedp.MouseClickXY(zoomedX, y))
	v.arrives(".verdict", "/compare?from="+beforeSlow+"&to="+slow)
	v.sees(".verdict .badge", "Regression")
	v.click(`[aria-label=Metric] a:last-child`)
	v.arrives(`[data-stat=size-file]`, "stat=size-file")

	v.opens("passes#first=" + beforeSlow + "&last=slow")
	v.sees(".chart.large figcaption", "Pass1+19.9")
	v.types(`[aria-label="Filter graphs"]`, "pass19")
	v.seesOnly(".chart b", "Pass19")
	v.Do(chromedp.Evaluate[chromedp.Void](`document.querySelector(".chart:not([hidden]) svg").focus()`), chromedp.KeyEvent(kb.End), chromedp.KeyEvent(kb.Enter))
	v.arrives(".verdict", "to="+slow)
}

func readsWithoutScripts(v visitor) {
	v.DisableScripts()
	v.opens("")
	v.click(`a[href*=interesting]`)
	v.arrives(`a[href*=interesting][aria-current]`, "interesting=1")
	if rows := v.Texts(".commits tbody tr[id]"); len(rows) > 6 {
		v.t.Errorf("%d commits are interesting", len(rows))
	}
	v.sees(".commits td.words", markup)
	v.click(`.events a[href$=-log]`)
	v.arrives(".commits pre", "-log")
	v.sees(".commits pre", "error: "+markup)
}

func browsesASite(v visitor) {
	v.opens("index.html")
	v.Do(chromedp.MouseClickXY(v.findsLast("mark")))
	v.arrives(".verdict", v.home+beforeSlow+"-"+slow+".html")
	v.sees(".verdict", "Pass1")

	// The oldest steps have no page of their own.
	v.opens("commits-2.html")
	v.click("#c" + hashOf(1)[:12] + " a")
	v.arrives("#sums table", "compare.html?from=")
	v.sees("#sums tbody th", "program2")
	v.sees("#sums tfoot td", "%")
}

func shortHash(tag string) string { return eventfulHash(tag)[:12] }

func pairOf(from, to string) string { return "from=" + shortHash(from) + "&to=" + shortHash(to) }

func seesCrashesInTheHeadline(v visitor, index string) {
	v.opens(index)
	v.sees("h1", "main has 2 crashes, 1 timeout, 1 change point, 2 breaks and 1 failed build in 14 commits")
	v.sees(".warning", "numeric/<b>sparse.c crashes under O3")
	v.click(".older summary")
	v.sees(".events li", "json/parse.c now crashes under O0, O3 at crash: "+assertion+"2023")
	v.sees(".events li", "regex/search.c no longer times out under O0, O3 at fixed")
}

// ringsOf returns the notes at the rings of a graph, as the keyboard finds them.
func ringsOf(v visitor, graph string) (notes []string) {
	v.Do(chromedp.WaitReady(chromedp.CSS(".chart .line")))
	return evaluate[[]string](v, `{
		const svg = document.querySelector(".chart:has([title='%s']) svg"), notes = [];
		const press = key => svg.dispatchEvent(new KeyboardEvent("keydown", { key }));
		press("Home");
		for (let at = 0; at < %d; at++, press("ArrowRight")) {
			const x = svg.querySelector(".focus")?.getAttribute("cx");
			if (svg.querySelector(".mark[cx='" + x + "']")) notes.push([".tip b", ".tip .words"].map(part => document.querySelector(part).textContent).join(": "));
		}
		notes }`, graph, len(eventfulMain))
}

func seesOwnChangePoints(v visitor, benchmarks, passes string) {
	expect := func(graph, want string) {
		v.t.Helper()
		if got := strings.Join(ringsOf(v, graph), ", "); got != want {
			v.t.Errorf("the rings of %s are %q, want %q", graph, got, want)
		}
	}
	v.opens(benchmarks)
	expect("geomean", "slow: change point")
	expect("numeric", "slow: change point")
	expect("json", "")

	v.opens(passes + "#all=1")
	v.seesOnly(".chart:nth-child(-n+3) b", "SlowPass", "NewPass", "OldPass")
	expect("SlowPass", "slow: change point of this pass")
	expect("NewPass", "new-pass: new")
	expect("OldPass", "new-pass: no longer runs")
	expect("SteadyPass1", "")
	v.sees("figcaption", "NewPassnew, 20.000M")
	v.sees("figcaption", "OldPassgone")
	if labels := v.Texts(".chart:has([title=NewPass]) text"); strings.Contains(fmt.Sprint(labels), "%") {
		v.t.Errorf("a new pass is drawn relative to zero: %q", labels)
	}
}

func learnsWhyNoPasses(v visitor) {
	v.opens("passes")
	v.sees(".warning", "No commit had all its files traced under O0")
	v.opens("passes?pipeline=O3&stat=size-file")
	v.sees(".warning", "Passes are measured in instructions alone")
	v.click(".warning a")
	v.arrives(".chart", "pipeline=O3&stat=instructions")
}

func learnsWhyASiteHasNoPasses(v visitor) {
	v.opens("instructions/passes-1.html")
	v.sees(".warning", "No commit had all its files traced under O0")
	v.opens("size-file/passes-2.html")
	v.sees(".warning", "Passes are measured in instructions alone")
}

func comparesBetweenBreaks(v visitor, graphs, comparison string) {
	v.opens(graphs)
	v.seesOnly(".range a", "first → regains (O3)", "first → half-break (O0)", "regains → half-break (O3)", "break → last")
	v.opens(graphs + "#hide=O0")
	v.seesOnly(".range a", "first → regains", "regains → half-break", "break → last")
	v.click(".range a")
	v.arrives(comparison, pairOf("first", "regains"))

	v.opens(graphs + "#first=plain&last=slow")
	v.seesOnly(".range a", "Compare this range")
	v.click(".range a")
	v.arrives(comparison, pairOf("plain", "slow"))
}

func seesAPipelineLeftOut(v visitor) {
	v.opens("compare?from=slow&to=half-break")
	v.sees(".warning", "the build settings of O3 changed")
}

func staysOnTheBranch(v visitor) {
	for name, leave := range map[string]func(){
		"row":   func() { v.click("#c" + shortHash("topic-2") + " a") },
		"event": func() { v.click(".events a") },
		"graph": func() { v.Do(chromedp.MouseClickXY(v.findsLast("mark"))) },
		"form":  func() { v.types("#compare [name=to]", "topic-2"+kb.Enter) },
	} {
		v.t.Log("by the", name)
		v.opens("?branch=topic")
		leave()
		v.arrives(".verdict", "branch=topic")
		v.click(".top nav a")
		v.arrives(".commits", "branch=topic")
		v.sees("h1", "topic has")
	}
}

func keepsTheFilter(v visitor, passes string) {
	v.opens(passes)
	v.types(`[aria-label="Filter graphs"]`, "slowp")
	v.Do(chromedp.Reload())
	v.seesOnly(".chart b", "SlowPass")
	v.Do(chromedp.MouseClickXY(v.findsLast("mark")))
	v.arrives(".verdict", shortHash("slow"))
	v.Do(chromedp.NavigateBack())
	v.arrives(".chart:not([hidden])", "filter=slowp")
	v.seesOnly(".chart b", "SlowPass")
}

func ticksAndTypes(v visitor) {
	tick := func(tag string) { v.click("#c" + shortHash(tag) + " input") }
	v.opens("")
	tick("plain")
	v.formHolds("", shortHash("plain"))
	tick("slow")
	v.formHolds(shortHash("plain"), shortHash("slow"))
	tick("first")
	v.formHolds(shortHash("first"), shortHash("slow"))

	v.opens("")
	v.types("#compare [name=from]", "plain")
	tick("fixed")
	tick("slow")
	v.formHolds("plain", shortHash("slow"))
	tick("slow")
	v.formHolds("plain", "")
	tick("fixed")
	v.click("#compare button")
	v.arrives(".verdict", "from=plain&to="+shortHash("fixed"))
}

// seesTheBuildError waits until the error is what the screen shows at its place.
func seesTheBuildError(v visitor) {
	v.t.Helper()
	v.sees(".log .up", buildError)
	v.awaits(`[...document.querySelector(".log .up").getClientRects()].every(box =>
		document.elementFromPoint(box.x + 2, box.y + box.height / 2)?.matches(".log .up"))`)
}

func findsTheBuildError(v visitor, graphs string) {
	v.opens(graphs)
	v.Do(chromedp.MouseClickXY(v.findsLast("failed")))
	v.arrives(".log pre", "#c"+shortHash("broken")+"-log")
	seesTheBuildError(v)
	v.sees(".events li", buildError)

	v.takesAPhone()
	v.opens(graphs)
	v.click(".top nav a")
	v.click(".log summary")
	v.Do(chromedp.Evaluate[chromedp.Void](`document.querySelector(".log").scrollIntoView()`))
	seesTheBuildError(v)
	if width := evaluate[float64](v, `document.querySelector(".log pre").offsetWidth`); width < 300 || width > 390 {
		v.t.Errorf("on a phone the log is %v pixels wide", width)
	}
}

func tapsAGraph(v visitor, graphs string) {
	v.takesAPhone()
	v.opens(graphs)
	v.Do(chromedp.TapXY(v.findsLast("failed")))
	v.arrives(".tip.pinned", graphs)
	v.seesOnly(".tip a", "Log")

	v.Do(chromedp.TapXY(v.findsLast("mark")))
	v.awaits(`document.querySelector(".tip.pinned b")?.textContent === "slow"`)
	v.sees(".tip td", "+0.7")
	link := evaluate[struct{ Left, Right, Top, Bottom float64 }](v, `document.querySelector(".tip a").getBoundingClientRect().toJSON()`)
	if link.Left < 0 || link.Right > 390 || link.Bottom > 800 {
		v.t.Fatalf("the link is off the screen, at %+v", link)
	}
	v.Do(chromedp.TapXY(link.Left+10, link.Top+10))
	v.arrives(".verdict", shortHash("slow"))
}

func makesMistakes(v visitor, compare string) {
	for _, c := range []struct{ from, to, reason string }{
		{"first", "nfc-3", `Reason: "nfc-3" is not the hash, tag or branch`},
		{"<b>", "slow", `Reason: "<b>" is not the hash, tag or branch`},
		{"first", "constructor", `Reason: "constructor" is not the hash, tag or branch`},
		{"first", shortHash("slow") + "x", `x" is not the hash, tag or branch`},
		{"first", "", "name the new commit"},
		{"", "first", "no commit before first has been measured"},
		{"broken", "slow", "Reason: broken has no measurements, since the build failed"},
		{"first", "main", "the build settings of O"},
	} {
		v.opens(compare + "?from=" + c.from + "&to=" + c.to)
		v.seesOnly("h1", "These commits cannot be compared")
		v.formHolds(c.from, c.to)
		// Unlike textContent, this is the text as a style shows it.
		if shown := evaluate[string](v, `document.querySelector("main").innerText`); !strings.Contains(shown, c.reason) {
			v.t.Errorf("from %q to %q, want %q in %q", c.from, c.to, c.reason, shown)
		}
	}
	v.click("main p > a")
	v.arrives(".range a", "first=")
	v.sees(".range a", "break → last")

	v.opens(compare + "?from=first&to=slo")
	v.types("#compare [name=to]", kb.End+"w"+kb.Enter)
	v.arrives(".verdict, #sums table", "from=first&to=slow")
}
