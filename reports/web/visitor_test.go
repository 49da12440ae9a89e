package web

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"tracker/reports/page/browsertest"
)

// A visitor is a test at a browser. Its addresses are relative to home.
type visitor struct {
	*browsertest.Browser
	t    *testing.T
	home string
}

// run shares the browser with a subtest, which starts on a wide screen.
func (v visitor) run(name, home string, test func(visitor)) {
	v.t.Run(name, func(t *testing.T) {
		own := visitor{v.For(t), t, home}
		own.Do(chromedp.EmulateViewport(1280, 900))
		test(own)
	})
}

func (v visitor) takesAPhone() { v.Do(chromedp.EmulateViewport(390, 800, chromedp.EmulateTouch)) }

// opens loads a page anew, also where only the fragment differs from the last one's.
func (v visitor) opens(address string) {
	v.t.Helper()
	v.Do(chromedp.Navigate("data:,"), chromedp.Navigate(v.home+address))
}

func evaluate[Result any](v visitor, format string, args ...any) Result {
	v.t.Helper()
	return browsertest.Get(v.Browser, chromedp.Evaluate[Result](fmt.Sprintf(format, args...)))
}

// awaits waits for a condition in JavaScript to hold.
func (v visitor) awaits(format string, args ...any) {
	v.t.Helper()
	browsertest.Get(v.Browser, chromedp.Poll[bool]("Boolean("+fmt.Sprintf(format, args...)+")"))
}

func (v visitor) sees(selector, text string) {
	v.t.Helper()
	if all := v.Texts(selector); !slices.ContainsFunc(all, func(seen string) bool { return strings.Contains(seen, text) }) {
		v.t.Errorf("want %q in %s, which has %.300q", text, selector, all)
	}
}

func (v visitor) seesOnly(selector string, texts ...string) {
	v.t.Helper()
	if all := v.Texts(selector); !slices.Equal(all, texts) {
		v.t.Errorf("%s has %q, want %q", selector, all, texts)
	}
}

// arrives waits for a page that is known by an element, and checks its address.
func (v visitor) arrives(selector, address string) {
	v.t.Helper()
	v.Do(chromedp.WaitVisible(chromedp.CSS(selector)))
	// An element shows before the rest of its page is parsed and its scripts have run.
	v.awaits(`document.readyState === "complete"`)
	if at := browsertest.Get(v.Browser, chromedp.Location()); !strings.Contains(at, address) {
		v.t.Errorf("the address is %s, want %s in it", at, address)
	}
}

func (v visitor) click(selector string) { v.Do(chromedp.Click(chromedp.CSS(selector))) }

func (v visitor) types(selector, text string) { v.Do(chromedp.SendKeys(chromedp.CSS(selector), text)) }

// formHolds checks the two commits of the page's form.
func (v visitor) formHolds(from, to string) {
	v.t.Helper()
	if got := evaluate[[2]string](v, `["from", "to"].map(name => document.forms.compare[name].value)`); got != [2]string{from, to} {
		v.t.Errorf("the form holds %q, want %q and %q", got, from, to)
	}
}

// findsLast returns where the first chart has drawn the last shape of a class.
func (v visitor) findsLast(class string) (x, y float64) {
	v.Do(chromedp.WaitReady(chromedp.CSS(".chart ." + class)))
	at := evaluate[[2]float64](v, `{
		const chart = document.querySelector(".chart:not([hidden])");
		chart.scrollIntoView({ block: "nearest" });
		const box = [...chart.querySelectorAll(".%s")].at(-1).getBoundingClientRect();
		[box.x + box.width / 2, box.y + box.height / 2] }`, class)
	// The scroll event comes with the next frame.
	v.Do(chromedp.Evaluate[chromedp.Void](`window.drawn = false; requestAnimationFrame(() => drawn = true); undefined`))
	v.awaits("drawn")
	return at[0], at[1]
}
