package reports

import (
	"slices"
	"strings"

	"github.com/chromedp/chromedp"

	"tracker/reports/page/browsertest"
)

// These steps of TestThePagesInABrowser are about what a page shows.

func (r reader) findsTheCauseFirst() {
	r.open("/cause")
	r.shows(".verdict .summary tbody th", "O2", "O3")
	r.shows(".by-pipeline thead code", "O2", "O3")
	r.shows("h2", "O3", "O2", "Reproduce")
	want := []string{"Causes instructions", "Hunk instructions", "Flame graph instructions"}
	if got := r.Texts(".panel h3"); !slices.Equal(firstOf(len(want), got), want) {
		r.t.Errorf("the sections are %q", got)
	}
	r.shows(".hunk .cause td", "2.00M", "7x", "160", "+ "+hostile+"160")
	r.findsNone("the cause's line is scrolled out of its hunk", `[...document.querySelectorAll(".cause")].filter(line => {
		const box = line.closest(".hunk").getBoundingClientRect(), { top, bottom } = line.getBoundingClientRect();
		return top < box.top || bottom > box.bottom;
	}).map(line => line.textContent)`)
	r.shows("#p1-patch summary", "lib/GVN.cpp:100-199")
	r.shows("#p0-hunk")
}

func (r reader) seesOneFilesFiguresOnce() {
	r.open("/file")
	r.shows("[id^=p0-benchmarks], [id^=p0-files], [id^=p0-peak-memory], header .choices")
	r.shows("#p0-other-metrics tbody th", "peak-memory", "allocations", "size-file")
}

// cutOffCells lists the cells with text that are hidden, beyond the screen, or squeezed to a few letters a line.
const cutOffCells = `[...document.querySelectorAll("table :is(tbody, tfoot) tr")].filter(row => row.checkVisibility())
	.flatMap(row => [...row.cells]).filter(cell => {
		const { left, right, width } = cell.getBoundingClientRect();
		return cell.textContent && (!cell.checkVisibility() || left < 0 || right > innerWidth || cell.textContent.length > 30 && width < 150);
	}).map(cell => cell.closest("table").ariaLabel + ": " + cell.textContent)`

func (r reader) readsEveryColumnOnAPhone() {
	r.resize(phoneWidth)
	for _, path := range []string{"/large", "/small", "/served", "/scale", "/file", "/small?stat=size-file", "/cause"} {
		r.open(path)
		evaluate[int](r, `[...document.querySelectorAll(".findings > summary")].map(summary => summary.click()).length`)
		r.Do(chromedp.Poll[chromedp.Void](`!document.querySelector(".findings[open] table:not(.stacked)")`))
		r.findsNone(path+" cuts off cells", cutOffCells)
		if evaluate[int](r, "document.documentElement.scrollWidth") > phoneWidth {
			r.t.Errorf("%s is wider than a phone", path)
		}
	}
	r.shows(`#p1-compiler-functions [data-label=Code]`, "changed", "same", "same")
	holds(r.t, strings.Join(r.Texts(`#p1-commits tbody tr`), "\n"), longSubject)
	if label := evaluate[string](r, `getComputedStyle(document.querySelector("[data-label=Code]"), "::before").content`); label != `"Code "` {
		r.t.Errorf("the cell's label is %s", label)
	}

	r.resize(desktopWidth)
	r.Do(chromedp.Poll[chromedp.Void](`!document.querySelector(".stacked")`))
}

func (r reader) seesBothSidesOfACutDiff() {
	r.open("/outputs")
	r.click("#p0-outputs summary")
	removed, added := strings.Join(r.Texts("del"), ""), strings.Join(r.Texts("ins"), "")
	shown := strings.Count(removed, "-  load")
	if shown == 0 || strings.Count(added, "+  store") != shown {
		r.t.Errorf("the diff has %d removed lines, and adds %.200q", shown, added)
	}
	holds(r.t, strings.Join(r.Texts("ins + mark"), ""), string(prosef("Cut: %d removed and %[1]d added lines", 500-shown)))

	r.open("/rewritten")
	r.click("#p0-outputs details:last-of-type summary")
	r.shows("del")
	r.shows("mark", "\\ Cut: the rest is not shown, on either side.\n")
}

func (r reader) seesUsersTextAsText() {
	r.open("/small")
	r.click("#p0-outputs summary")
	r.shows("del", "-  store "+hostile+"\n")
	r.shows("#p0-failures pre", "LLVM ERROR: "+hostile+"\nkilled by SIGABRT")
	if title := browsertest.Get(r.Browser, chromedp.Title()); !strings.HasSuffix(title, hostile) {
		r.t.Errorf("the title is %q", title)
	}
	for _, path := range []string{"/small", "/served", "/cause"} {
		r.open(path)
		if n := evaluate[int](r, `document.querySelectorAll("img, script").length`); n != 1 {
			r.t.Errorf("%s has %d images and scripts", path, n)
		}
	}
}

func (r reader) followsLinksInASite() {
	r.open("/served")
	r.shows("h2", "O3", hostile, "Reproduce")
	r.shows(".top a", "Index")
	r.shows(`#p0 a[href="/served?stat=size-file"]`, "size-file")
}

// Without a script all is there, and no control that would do nothing.
func (r reader) readsWithoutScripts() {
	r.DisableScripts()
	r.resize(phoneWidth)
	r.open("/large")
	r.showsSoMany(filesPanel+"tbody tr", 632)
	r.showsSoMany("#p0-compiler-functions thead th", evaluate[int](r, `document.querySelector("#p0-compiler-functions tr").cells.length`))
	r.shows("[id^=p0-benchmarks] h3",
		"Benchmarks instructions", "Benchmarks peak-memory", "Benchmarks allocations", "Benchmarks size-file")
	r.showsSoMany("button, input", 0)
	r.open("/flame")
	r.shows(".flame *", "The graph needs JavaScript.")
}
