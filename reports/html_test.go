package reports

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"tracker/reports/page"
	"tracker/reports/page/browsertest"
)

func TestThePageInABrowser(t *testing.T) {
	const hostile = `</pre></code></title></script><img src=x onerror="alert(1)">'&amp;`
	site := Navigation{Links: []page.Link{{Text: "Index", URL: "/small"}}, MetricURL: func(stat string) string { return "/served?stat=" + stat }}
	pages := map[string]string{
		"/large":  renderedPage(t, Navigation{}, large(t, "O3")),
		"/small":  renderedPage(t, Navigation{}, example(t, hostile)),
		"/served": renderedPage(t, site, slowdown(hostile).compare(t, "O3", hostile)),
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { io.WriteString(w, pages[r.URL.Path]) }))
	defer server.Close()
	b := browsertest.Start(t, server.URL)
	open := func(path string) { b.Do(chromedp.Navigate(server.URL + path)) }
	click := func(selector string) { b.Do(chromedp.Click(chromedp.CSS(selector))) }
	shows := func(selector string, want ...string) {
		t.Helper()
		if got := b.Texts(selector); !slices.Equal(got, want) {
			t.Errorf("%s shows %.20q, want %q", selector, got, want)
		}
	}
	showsSoMany := func(selector string, want int) {
		t.Helper()
		if got := len(b.Texts(selector)); got != want {
			t.Errorf("%s shows %d times, want %d", selector, got, want)
		}
	}

	// Sorting is by value, not by text, and works by keyboard.
	const files = "#p0-files-instructions "
	open("/large")
	showsSoMany(files+"tbody tr", listedShown)
	click(files + "thead th:nth-child(2) button")
	shows(files+"tbody tr:first-child > :nth-child(2)", "4082M")
	b.Do(chromedp.KeyEvent(kb.Enter))
	shows(files+"tbody tr:first-child > :nth-child(2)", "100M")
	shows(files+"[aria-sort=ascending]", "Old")

	// The filter looks at every row, and at the whole of a shortened name.
	b.Do(chromedp.SendKeys(chromedp.CSS(files+"[type=search]"), "FILE631 benchmark9"))
	shows(files+"tbody th", "benchmark9/CPP_7zip_Archive_Common_File631.cpp")
	b.Do(chromedp.SendKeys(chromedp.CSS("#p0-compiler-functions [type=search]"), "4u grow10_2"))
	showsSoMany("#p0-compiler-functions tbody tr", 1)

	open("/large")
	click(files + ".scroll + button")
	showsSoMany(files+"tbody tr", 632)
	click(files + "[type=checkbox]")
	showsSoMany(files+"tbody tr:not(:has(.up, .down))", 0)
	showsSoMany(files+"tbody tr", len(b.Texts(files+"circle:is(.up, .down)")))

	open("/small")
	shows("[id^=p0-benchmarks] tfoot td:nth-child(4)", "+0.50%")
	click(".choices button:last-child")
	shows("[id^=p0-benchmarks] tfoot td:nth-child(4)", "-6.46%")
	shows(".figures > :first-child", nil...)
	shows("[aria-pressed=true]", "size-file")

	// Users' text stays text.
	click("#p0-outputs summary")
	shows("del", "-  store "+hostile+"\n")
	shows("#p0-failures pre", "LLVM ERROR: "+hostile+"\nkilled by SIGABRT")
	if title := browsertest.Get(b, chromedp.Title()); !strings.HasSuffix(title, hostile) {
		t.Errorf("the title is %q", title)
	}
	if n := browsertest.Get(b, chromedp.Evaluate[int](`document.querySelectorAll("img, script").length`)); n != 1 {
		t.Errorf("the page has %d images and scripts", n)
	}

	// In a site, a stat is a link.
	open("/served")
	shows("h2", "Pipelines", "O3", hostile, "Reproduce")
	shows(".top a", "Index")
	shows(`#p0 a[href="/served?stat=size-file"]`, "size-file")

	b.Do(chromedp.EmulateViewport(360, 700))
	for path := range pages {
		open(path)
		if browsertest.Get(b, chromedp.Evaluate[bool]("document.documentElement.scrollWidth > 360")) {
			t.Errorf("%s is wider than a phone", path)
		}
	}

	// Without a script all is there, and no control that would do nothing.
	b.DisableScripts()
	open("/large")
	showsSoMany(files+"tbody tr", 632)
	shows("[id^=p0-benchmarks] h3", "Benchmarks instructions", "Benchmarks peak-memory", "Benchmarks allocations",
		"Benchmarks size-file")
	showsSoMany("button, input", 0)
}

func TestThePageOfALargeCorpusIsUnderTwoMegabytes(t *testing.T) {
	for _, pipelines := range [][]string{{"O3"}, {"O1", "O2", "O3", "Os"}} {
		html := renderedPage(t, Navigation{}, withStacks(large(t, pipelines...), "words"))
		if len(html) > 2e6 {
			t.Errorf("with %d pipelines the page has %d bytes", len(pipelines), len(html))
		}
		holds(t, html, "<del>", "more diffs; <code>tracker explain")
	}
}

func BenchmarkPage(b *testing.B) {
	for _, pipelines := range [][]string{{"O3"}, {"O1", "O2", "O3", "Os"}} {
		c := large(b, pipelines...)
		b.Run(Plural(len(pipelines), "pipeline"), func(b *testing.B) {
			size := 0
			for b.Loop() {
				size = len(renderedPage(b, Navigation{}, c))
			}
			b.ReportMetric(float64(size), "page-bytes")
		})
	}
}
