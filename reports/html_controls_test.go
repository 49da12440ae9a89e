package reports

import (
	"fmt"
	"strings"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"tracker/reports/page/browsertest"
)

// These steps of TestThePagesInABrowser are about a page's controls.

const filesPanel = "#p0-files-instructions "

func (r reader) copiesACommand() {
	for _, c := range []struct{ setup, path, command string }{
		{`true`, "/flame", "tracker run --from old --to words"},
		{`delete Navigator.prototype.clipboard`, "/small", "tracker run --from old --to " + hostile}, // as over http
	} {
		r.open(c.path)
		evaluate[bool](r, c.setup)
		r.Do(chromedp.Focus(chromedp.CSS(".findings summary")))
		r.press(kb.Tab)
		r.shows(":focus", "Copy")
		r.press(kb.Enter)
		r.Do(chromedp.Poll[chromedp.Void](`document.querySelector(".copy").textContent !== "Copy"`))
		r.shows(":focus", "Copied")

		evaluate[bool](r, `document.body.appendChild(document.createElement("textarea")).focus(), true`)
		r.Do(chromedp.KeyEvent("v", chromedp.KeyModifiers(chromedp.ModifierCtrl)))
		if got := evaluate[string](r, `document.querySelector("textarea").value`); got != c.command {
			r.t.Errorf("pasted %q", got)
		}
	}
}

// Each control in turn is scrolled behind the sticky bar, and then gets the focus.
func (r reader) alwaysSeesTheFocus() {
	for _, width := range []int64{desktopWidth, phoneWidth} {
		r.resize(width)
		for _, path := range []string{"/flame", "/outputs"} {
			r.open(path)
			r.findsNone("a bar covers the focus", `[...document.querySelectorAll(".panel :is(a, button, input, summary)")]
				.filter(control => control.checkVisibility() && !control.disabled)
				.filter(control => {
					control.blur();
					scrollBy(0, control.getBoundingClientRect().top - 2);
					control.focus();
					const box = control.getBoundingClientRect();
					return !control.contains(document.elementFromPoint(box.left + box.width / 2, box.top + 3));
				}).map(control => control.outerHTML)`)
		}
	}
}

func (r reader) filtersByAName() {
	const functions = "#p0-compiler-functions "
	r.open("/large")
	r.types(filesPanel+"[type=search]", "FILE631 benchmark9")
	r.shows(filesPanel+"tbody th", "benchmark9/CPP_7zip_Archive_Common_File631.cpp")

	shortened := r.Texts(functions + "tbody th")[3]
	holds(r.t, shortened, "…")
	r.types(functions+"[type=search]", shortened)
	if got := r.Texts(functions + "tbody th"); len(got) == 0 || got[0] != shortened {
		r.t.Errorf("%q finds %q", shortened, got)
	}
	r.types(functions+"[type=search]", "4u grow10_2") // only in the whole name
	r.showsSoMany(functions+"tbody tr", 1)

	r.open("/flame")
	r.types(".flame [type=search]", "DenseMap<…>::grow")
	holds(r.t, r.Texts(".flame output")[0], "Matched")
}

func (r reader) filtersTheDiffs() {
	const outputs = "#p0-outputs "
	r.open("/outputs")
	r.showsSoMany(outputs+"summary", 10)
	for _, words := range []string{"file13.c", "@global13.x"} { // the name, and what only the diff has
		r.types(outputs+"[type=search]", words)
		r.shows(outputs+"tbody th", "b/file13.c")
		r.shows(outputs+"summary code:first-of-type", "b/file13.c")
		r.shows(outputs + ".more")
	}
}

func (r reader) choosesAnotherMetric() {
	address := func() string { return strings.TrimPrefix(browsertest.Get(r.Browser, chromedp.Location()), r.home) }
	isOnSizeFile := func() {
		r.t.Helper()
		r.shows("header [aria-pressed=true]", "size-file")
		r.shows("[id^=p0-benchmarks] tfoot td:nth-child(4)", "-6.46%")
		r.shows(".panel .unit", "size-file", "size-file")
		r.shows("#p0-passes, #p0-compiler-functions, #p0-flame-graph, #p0-commits, [href='#p0-passes']")
		r.shows(".verdict .other-metric", "The verdict and the summary are for instructions, not size-file.")
	}
	r.open("/flame#p0-passes")
	r.shows("[id^=p0-benchmarks] tfoot td:nth-child(4)", "+0.50%")
	r.shows(":is(#p0-passes, #p0-compiler-functions) .unit", "instructions", "instructions")
	r.click("header .choices button:last-child")
	isOnSizeFile()
	if got := address(); got != "/flame?stat=size-file" {
		r.t.Errorf("the address is %s", got)
	}
	r.Do(chromedp.Reload())
	isOnSizeFile()

	r.click("header .choices button:first-of-type")
	r.shows(".other-metric")
	if got := address(); got != "/flame" {
		r.t.Errorf("the address is %s", got)
	}
	r.open("/flame?stat=mistyped")
	r.shows("header [aria-pressed=true]", "instructions")
}

func (r reader) readsOnAfterShowAll() {
	for _, c := range []struct{ path, button, eleventh string }{
		{"/large", filesPanel + ".more", filesPanel + "tbody tr:nth-child(11)"},
		{"/outputs", ".excerpts .more", ".excerpts details:nth-child(11) summary"},
	} {
		r.open(c.path)
		top := func(selector string) float64 {
			return evaluate[float64](r, fmt.Sprintf("document.querySelector(%q).getBoundingClientRect().top", selector))
		}
		r.Do(chromedp.Focus(chromedp.CSS(c.button)))
		before := top(c.button)
		r.press(kb.Enter)
		r.showsSoMany(c.eleventh+":focus", 1)
		if moved := top(c.eleventh) - before; moved < -30 || moved > 30 {
			r.t.Errorf("%s is %.0f px from where the button was", c.eleventh, moved)
		}
	}

	r.open("/large")
	r.showsSoMany(filesPanel+"tbody tr", listedShown)
	r.click(filesPanel + ".more")
	r.showsSoMany(filesPanel+"tbody tr", 632)
	r.click(filesPanel + "[type=checkbox]")
	r.showsSoMany(filesPanel+"tbody tr:not(:has(.up, .down))", 0)
	r.showsSoMany(filesPanel+"tbody tr", len(r.Texts(filesPanel+"circle:is(.up, .down)")))
}

func (r reader) sortsByValue() {
	r.open("/large")
	r.click(filesPanel + "thead th:nth-child(2) button")
	r.shows(filesPanel+"tbody tr:first-child > :nth-child(2)", "4082M")
	r.press(kb.Enter)
	r.shows(filesPanel+"tbody tr:first-child > :nth-child(2)", "100M")
	r.shows(filesPanel+"[aria-sort=ascending]", "Old")

	r.open("/ranges")
	r.click("thead th:last-child button")
	r.shows("tbody th", "row0", "row3", "row4", "row1", "row2")
	r.press(kb.Enter)
	r.shows("tbody th", "row1", "row4", "row3", "row0", "row2")
	r.press(kb.Enter)
	r.shows("tbody th", "row0", "row1", "row2", "row3", "row4")
}
