package reports

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"tracker/analysis/compare"
	"tracker/analysis/flame/flametest"
	"tracker/measure"
	"tracker/reports/page/browsertest"
)

// withStacks gives each pipeline a file of about 1G instructions in 10,000 functions, which rises by 0.02%.
func withStacks(c *compare.Comparison, words string) *compare.Comparison {
	from := map[string]uint64{"main|DSE|" + words: 50_000}
	for i := range 10_000 {
		arguments := strings.Repeat("llvm::SmallVector<llvm::Value*, 4u>, ", 4)
		from[fmt.Sprintf("main|Pass%d|llvm::DenseMap<%s>::grow%d", i%20, arguments, i)] = 99_995
	}
	to := maps.Clone(from)
	from["main|Renamed|before"], to["main|Renamed|after"] = 900_000, 900_000
	to["main|DSE|"+words], to["main|DSE|recalculate"], to["main|DSE|recalculate|calculate"] = 0, 50_000, 200_000
	pair := [2]*measure.CallTree{flametest.Tree(from), flametest.Tree(to)}
	for i := range c.Pipelines {
		c.Pipelines[i].Stacks = map[string][2]*measure.CallTree{"lua/" + words: pair}
	}
	return c
}

func TestTheFlameGraphInABrowser(t *testing.T) {
	const hostile = `"></div></script><img src=x onerror="alert(1)">'&amp;`
	html := renderedPage(t, Navigation{}, withStacks(example(t, "words"), hostile))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		io.WriteString(w, html)
	}))
	defer server.Close()
	b := browsertest.Start(t, server.URL)
	click := func(selector string) { b.Do(chromedp.Click(chromedp.CSS(selector))) }
	press := func(keys ...string) { b.Do(chromedp.KeyEvent(strings.Join(keys, ""))) }
	shows := func(selector string, want ...string) {
		t.Helper()
		if got := b.Texts(selector); !slices.Equal(got, want) {
			t.Errorf("%s shows %.100q, want %q", selector, got, want)
		}
	}

	// At first only what changed has a width.
	b.Do(chromedp.Navigate(server.URL))
	changed := []string{"▲ all", "▲ main", "▲ DSE", "▲ recalculate", "▲ calculate", "▼ " + hostile}
	shows(".frames button", changed...)
	holds(t, b.Texts("#p0-flame-graph > p")[0], "1 of 2 files: lua/"+hostile)

	click(".frames .fall")
	shows(".frames :not(.caller)", changed[5])
	shows(".detail", hostile+"50k → 0: -50k, -0.005% of the old total")
	press(kb.Escape, kb.ArrowDown, kb.ArrowDown, kb.ArrowDown, kb.ArrowRight, kb.ArrowLeft, kb.Enter)
	shows(".frames :not(.caller)", changed[3:5]...)
	shows(`.frames [tabindex="0"]`, changed[3])
	click(".flame .button")
	shows(".frames button", changed...)

	// A match within a match counts once.
	b.Do(chromedp.SendKeys(chromedp.CSS(".flame [type=search]"), "CALC"))
	shows(".match", changed[3:5]...)
	shows(".flame output", "Matched 0 → 250k: +250k, +0.025% of the old total")

	click(".flame [value=moved]")
	holds(t, strings.Join(b.Texts(".frames button"), "|"), "main|Renamed|", "▼ before", "▲ after")
	click(".flame [value=cost]")
	if got := b.Texts(".frames button"); len(got) != 22 || !strings.HasPrefix(got[2], "Pass") {
		t.Errorf("by cost the frames are %q", got)
	}
	click("header .choices button:last-child")
	shows(".flame [aria-pressed=true]", "New cost")

	b.Do(chromedp.EmulateViewport(360, 700))
	if browsertest.Get(b, chromedp.Evaluate[bool]("document.documentElement.scrollWidth > 360")) {
		t.Error("the page is wider than a phone")
	}
	b.DisableScripts()
	b.Do(chromedp.Navigate(server.URL))
	shows(".flame *", "The graph needs JavaScript.")
}

func TestTheFlameGraphKeepsToItsBudget(t *testing.T) {
	p := withStacks(example(t, "words"), "words").Pipelines[0]
	html := string(flameHTML(p, 20_000))
	if len(html) < 20_000 || len(html) > 21_000 {
		t.Errorf("the graph has %d bytes", len(html))
	}
	holds(t, html, `data-frames="-1,0,1001100000,200000 `, "\nrecalculate\n")
}
