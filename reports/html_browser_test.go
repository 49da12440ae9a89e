package reports

import (
	"fmt"
	"html/template"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"tracker/analysis/compare"
	"tracker/analysis/stackdiff"
	"tracker/measure"
	"tracker/pipeline"
	"tracker/pipeline/ir"
	"tracker/pipeline/toolchain/llvmtest"
	"tracker/reports/page"
	"tracker/reports/page/browsertest"
)

const (
	hostile      = `"></pre></code></title></div></script><img src=x onerror="alert(1)">'&amp;`
	longSubject  = "[DSE] Iterate again when a removed store ends a capture"
	desktopWidth = 1280
	phoneWidth   = 390
)

// All that needs a browser is here, so that one is started and each page is rendered once.
func TestThePagesInABrowser(t *testing.T) {
	pages := examplePages(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		io.WriteString(w, pages[r.URL.Path])
	}))
	defer server.Close()
	browser := browsertest.Start(t, server.URL)
	for _, step := range []struct {
		name string
		run  func(reader)
	}{
		{"the cause leads", reader.findsTheCauseFirst},
		{"one file", reader.seesOneFilesFiguresOnce},
		{"a phone shows every column", reader.readsEveryColumnOnAPhone},
		{"copying a command", reader.copiesACommand},
		{"the focus is in view", reader.alwaysSeesTheFocus},
		{"filtering by a name", reader.filtersByAName},
		{"filtering diffs", reader.filtersTheDiffs},
		{"a cut diff", reader.seesBothSidesOfACutDiff},
		{"another metric", reader.choosesAnotherMetric},
		{"show all", reader.readsOnAfterShowAll},
		{"sorting", reader.sortsByValue},
		{"text stays text", reader.seesUsersTextAsText},
		{"in a site", reader.followsLinksInASite},
		{"the flame graph", reader.usesTheFlameGraph},
		{"growth", reader.seesEachPointOfGrowthAndTheHang},
		{"without scripts", reader.readsWithoutScripts}, // last, since they stay off
	} {
		t.Run(step.name, func(t *testing.T) {
			r := reader{browser.For(t), t, server.URL}
			r.resize(desktopWidth)
			step.run(r)
		})
	}
}

func examplePages(t *testing.T) map[string]string {
	site := Navigation{
		Links:     []page.Link{{Text: "Index", URL: "/small"}},
		MetricURL: func(stat string) string { return "/served?stat=" + stat },
	}
	var scale strings.Builder
	llvmtest.Must(t, WriteScalingHTML(&scale, hangingScaling()))
	oneFile := newExperiment("words")
	oneFile.add("b", "a.c", oneFile.succeeded(1e9, 80), oneFile.succeeded(2e9, 40))
	return map[string]string{
		"/large":     renderedPage(t, Navigation{}, large(t, "O3")),
		"/small":     renderedPage(t, Navigation{}, example(t, hostile)),
		"/served":    renderedPage(t, site, slowdown(hostile).compare(t, "O3", hostile)),
		"/flame":     renderedPage(t, Navigation{}, withStacks(example(t, "words"), hostile)),
		"/cause":     renderedPage(t, Navigation{}, causeInSecondPipeline(t)),
		"/outputs":   renderedPage(t, Navigation{}, manyOutputs(t)),
		"/rewritten": renderedPage(t, Navigation{}, rewritten(t)),
		"/file":      renderedPage(t, Navigation{}, oneFile.compare(t, "O3")),
		"/ranges":    pageOfRanges(t),
		"/scale":     scale.String(),
	}
}

// causeInSecondPipeline has a cause at line 160 of a long hunk, and a costlier hunk elsewhere.
func causeInSecondPipeline(t *testing.T) *compare.Comparison {
	c := withStacks(slowdown(longSubject).compare(t, "O2", "O3"), "words")
	c.Findings = filter(c.Findings, func(f compare.Finding) bool { return f.Pipeline == "O3" && f.Subject == compare.OfGeomean })
	hunk := func(file string, cost int64) stackdiff.Hunk {
		h := stackdiff.Hunk{Files: [2]string{file, file}, Known: true, HasCode: true}
		h.Instructions[1], h.Runs[1] = cost, 7
		for number := 100; number < 200; number++ {
			line := measure.PatchLine{Numbers: [2]int{0, number}, Text: fmt.Sprint(hostile, number)}
			h.Lines = append(h.Lines, stackdiff.PatchLine{PatchLine: line, Cost: h.Cost})
		}
		return h
	}
	p := &c.Pipelines[1]
	p.Patch = []stackdiff.Hunk{hunk("lib/GVN.cpp", 9e6), hunk("lib/DSE.cpp", 2e6)}
	p.StackCauses = []compare.StackCause{{
		Function: "llvm::DSEPass::run", Instructions: 2e6, Impact: 0.5, Share: 97,
		SourceLine: compare.SourceLine{File: new("lib/DSE.cpp"), ShortFile: "DSE.cpp", Line: new(160), InPatch: true},
	}}
	p.Lead = &compare.Lead{FunctionCauses: compare.FunctionCauses{Causes: p.StackCauses, Share: 97}, Files: []string{"lua/a.c"}}
	return c
}

// manyOutputs has more diffs than the page shows at first. Each rewrites a function, and is cut as a run cuts it.
func manyOutputs(t *testing.T) *compare.Comparison {
	e := newExperiment("words")
	for i := range 14 {
		module := func(instruction string) string {
			return "define void @f() {\n" + strings.Repeat(fmt.Sprintf("  %s ptr @global%d.x\n", instruction, i), 500) + "}\n"
		}
		hash := e.add("b", fmt.Sprint("file", i, ".c"), e.succeeded(1e9, 80), e.succeeded(1e9, 70))
		e.checkOutput(hash, ir.Diff(module("load"), module("store"), pipeline.DiffLimit))
	}
	return e.compare(t, "O3")
}

// pageOfRanges has a column of figures whose cells have only their text.
func pageOfRanges(t *testing.T) string {
	s := section{title: "Ranges", shown: listedShown, columns: []column{{title: "Name"}, {title: "Range", numeric: true}}}
	for i, text := range []prose{"+0.9% to +1%", "-3.0% to +2%", Absent, "+0.15% to +20%", "-0.5% to +1%"} {
		s.add(true, nameCell(fmt.Sprint("row", i)), cell{text: text})
	}
	var out strings.Builder
	llvmtest.Must(t, page.Page{}.Write(&out, template.Must(template.New("").Parse("{{.}}")), tableHTML(s, unlimited, nil)))
	return out.String()
}

// A reader uses the example pages, in one subtest.
type reader struct {
	*browsertest.Browser
	t    *testing.T
	home string
}

func (r reader) open(path string) {
	r.t.Helper()
	r.Do(chromedp.Navigate(r.home + path))
}

func (r reader) resize(width int64) {
	r.t.Helper()
	r.Do(chromedp.EmulateViewport(width, 800))
}

func (r reader) click(selector string) {
	r.t.Helper()
	r.require(selector)
	r.Do(chromedp.Click(chromedp.CSS(selector)))
}

func (r reader) press(keys ...string) {
	r.t.Helper()
	r.Do(chromedp.KeyEvent(strings.Join(keys, "")))
}

// types replaces the text of a field.
func (r reader) types(selector, text string) {
	r.t.Helper()
	r.require(selector)
	r.Do(chromedp.Focus(chromedp.CSS(selector)))
	evaluate[bool](r, `document.execCommand("selectAll")`)
	r.press(text)
}

// require spares a test the wait for an element that never appears.
func (r reader) require(selector string) {
	r.t.Helper()
	if len(r.Texts(selector)) == 0 {
		r.t.Fatalf("%s is not visible", selector)
	}
}

func (r reader) shows(selector string, want ...string) {
	r.t.Helper()
	if got := r.Texts(selector); !slices.Equal(got, want) {
		r.t.Errorf("%s shows %.100q, want %q", selector, firstOf(20, got), want)
	}
}

func (r reader) showsSoMany(selector string, want int) {
	r.t.Helper()
	if got := len(r.Texts(selector)); got != want {
		r.t.Errorf("%s shows %d times, want %d", selector, got, want)
	}
}

// findsNone runs a script that lists what is wrong with the page.
func (r reader) findsNone(fault, script string) {
	r.t.Helper()
	if found := evaluate[[]string](r, script); len(found) > 0 {
		r.t.Errorf("%s: %.80q", fault, firstOf(10, found))
	}
}

func evaluate[Result any](r reader, script string) Result {
	r.t.Helper()
	return browsertest.Get(r.Browser, chromedp.Evaluate[Result](script))
}
