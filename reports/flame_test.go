package reports

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"tracker/analysis/compare"
	"tracker/analysis/flame/flametest"
	"tracker/measure"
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

func (r reader) usesTheFlameGraph() {
	// At first only what changed has a width.
	r.open("/flame")
	changed := []string{"▲ all", "▲ main", "▲ DSE", "▲ recalculate", "▲ calculate", "▼ " + hostile}
	r.shows(".frames button", changed...)
	holds(r.t, r.Texts("#p0-flame-graph > p")[0], "1 of 2 files: lua/")
	holds(r.t, evaluate[string](r, `document.querySelector("#p0-flame-graph > p code").title`), "lua/"+hostile)

	r.click(".frames .fall")
	r.shows(".frames :not(.caller)", changed[5])
	r.shows(".detail", hostile+"50k → 0: -50k, -0.005% of the old total")
	r.press(kb.Escape, kb.ArrowDown, kb.ArrowDown, kb.ArrowDown, kb.ArrowRight, kb.ArrowLeft, kb.Enter)
	r.shows(".frames :not(.caller)", changed[3:5]...)
	r.shows(`.frames [tabindex="0"]`, changed[3])
	r.click(".flame .button")
	r.shows(".frames button", changed...)

	// A match within a match counts once.
	r.types(".flame [type=search]", "CALC")
	r.shows(".match", changed[3:5]...)
	r.shows(".flame output", "Matched 0 → 250k: +250k, +0.025% of the old total")

	r.click(".flame [value=moved]")
	holds(r.t, strings.Join(r.Texts(".frames button"), "|"), "main|Renamed|", "▼ before", "▲ after")
	r.click(".flame [value=cost]")
	if got := r.Texts(".frames button"); len(got) != 22 || !strings.HasPrefix(got[2], "Pass") {
		r.t.Errorf("by cost the frames are %q", got)
	}

	// A graph that was hidden when the page opened is drawn at its width.
	r.open("/flame?stat=size-file")
	r.shows(".frames button")
	r.click("header .choices button:first-of-type")
	r.shows(".frames button", changed...)
}

func TestTheFlameGraphKeepsToItsBudget(t *testing.T) {
	p := withStacks(example(t, "words"), "words").Pipelines[0]
	html := string(flameHTML(p, 20_000))
	if len(html) < 20_000 || len(html) > 21_000 {
		t.Errorf("the graph has %d bytes", len(html))
	}
	holds(t, html, `data-frames="-1,0,1001100000,200000 `, "\nrecalculate\n")
}
