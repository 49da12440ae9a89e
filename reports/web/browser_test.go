package web

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"tracker/bench/history"
	"tracker/measure"
	"tracker/pipeline/toolchain/llvmtest"
	"tracker/reports/page/browsertest"
)

type visitor struct {
	*browsertest.Browser
	t *testing.T
}

func (v visitor) sees(selector, text string) {
	v.t.Helper()
	if all := v.Texts(selector); !slices.ContainsFunc(all, func(seen string) bool { return strings.Contains(seen, text) }) {
		v.t.Errorf("want %q in %s, which has %.200q", text, selector, all)
	}
}

// arrives waits for a page that is known by an element, and checks its address.
func (v visitor) arrives(selector, address string) {
	v.t.Helper()
	v.Do(chromedp.WaitVisible(chromedp.CSS(selector)))
	if at := browsertest.Get(v.Browser, chromedp.Location()); !strings.Contains(at, address) {
		v.t.Errorf("the address is %s, want %s in it", at, address)
	}
}

func (v visitor) click(selector string) { v.Do(chromedp.Click(chromedp.CSS(selector))) }

// lastMark returns where the first chart has drawn its last change point.
func (v visitor) lastMark() (x, y float64) {
	v.Do(chromedp.WaitReady(chromedp.CSS(".mark")))
	at := browsertest.Get(v.Browser, chromedp.Evaluate[[2]float64](`{
		const box = [...document.querySelector(".chart").querySelectorAll(".mark")].at(-1).getBoundingClientRect();
		[box.x + box.width / 2, box.y + box.height / 2] }`))
	return at[0], at[1]
}

var beforeSlow, slow = hashOf(short.slow() - 1)[:12], hashOf(short.slow())[:12]

func TestGraphsInABrowser(t *testing.T) {
	home := serve(t, short.folder(t))
	v := visitor{browsertest.Start(t, home), t}
	v.Do(chromedp.Navigate(home + "/graphs"))
	x, y := v.lastMark()
	v.Do(chromedp.MouseEvent("mouseMoved", x, y))
	v.sees(".tip p", markup)
	v.sees(".tip td", "change point")

	// Dragging zooms every chart, and Back restores the zoom.
	left := chromedp.Button("left")
	v.Do(chromedp.MouseEvent("mousePressed", x-40, y, left), chromedp.MouseEvent("mouseMoved", x+40, y, left), chromedp.MouseEvent("mouseReleased", x+40, y, left))
	v.sees(".chart text", "%")
	v.click(`[aria-label=Scale] button:last-child`)
	v.sees(".chart:last-child text", "M")
	v.arrives(".chart", "scale=absolute&first=")
	zoomedX, y := v.lastMark()
	if zoomedX > x-200 {
		t.Errorf("zooming in on the change point moved it from %v to %v", x, zoomedX)
	}
	v.Do(chromedp.MouseClickXY(zoomedX, y))
	v.arrives(".verdict", "/compare?from="+beforeSlow+"&to="+slow)
	v.sees(".verdict .badge", "Regression")
	v.click(`[aria-label=Metric] a:last-child`)
	v.arrives(`[data-stat=size-file]`, "stat=size-file")

	v.Do(chromedp.Navigate(home + "/passes#first=" + beforeSlow + "&last=slow"))
	v.sees(".chart.large figcaption", "Pass1+19.9")
	v.Do(chromedp.SendKeys(chromedp.CSS(`[aria-label="Filter graphs"]`), "pass19"))
	if shown := v.Texts(".chart b"); !slices.Equal(shown, []string{"Pass19"}) {
		t.Errorf("the filter leaves %q", shown)
	}
	v.Do(chromedp.Evaluate[chromedp.Void](`document.querySelector(".chart:not([hidden]) svg").focus()`), chromedp.KeyEvent(kb.End), chromedp.KeyEvent(kb.Enter))
	v.arrives(".verdict", "to="+slow)
}

func TestCommitsInABrowser(t *testing.T) {
	home := serve(t, short.folder(t))
	v := visitor{browsertest.Start(t, home), t}
	v.Do(chromedp.Navigate(home))
	v.click("#c" + slow + " input")
	v.click("#c" + hashOf(100)[:12] + " input")
	v.click("#compare button")
	v.arrives(".verdict", fmt.Sprintf("from=%.12s&to=%s&stat=instructions", hashOf(100), slow))

	v.DisableScripts()
	v.Do(chromedp.Navigate(home))
	v.click(`a[href*=interesting]`)
	v.arrives(`a[href*=interesting][aria-current]`, "interesting=1")
	if rows := v.Texts(".commits tbody tr"); len(rows) > 6 {
		t.Errorf("%d commits are interesting", len(rows))
	}
	v.sees(".commits td.words", markup)
	v.click(`.events a[href$=-log]`)
	v.arrives(".commits pre", "-log")
	v.sees(".commits pre", "error: "+markup)
}

func TestSiteInABrowser(t *testing.T) {
	site := t.TempDir()
	llvmtest.Must(t, archiveOf(t, short.folder(t)).WriteSite(t.Context(), site, history.Query{Metric: measure.Instructions}))
	server := httptest.NewServer(http.StripPrefix("/project/history", http.FileServer(http.Dir(site))))
	t.Cleanup(server.Close)
	for _, home := range []string{"file://" + site + "/", server.URL + "/project/history/"} {
		v := visitor{browsertest.Start(t, home), t}
		v.Do(chromedp.Navigate(home + "index.html"))
		v.Do(chromedp.MouseClickXY(v.lastMark()))
		v.arrives(".verdict", home+beforeSlow+"-"+slow+".html")
		v.sees(".verdict", "Pass1")

		// The oldest steps have no page of their own.
		v.Do(chromedp.Navigate(home + "commits-2.html"))
		v.click("#c" + hashOf(1)[:12] + " a")
		v.arrives("#summary table", "compare.html?from=")
		v.sees("#summary tbody th", "program2")
		v.sees("#summary tfoot td", "%")
		v.Do(chromedp.Navigate(home + "compare.html?from=nothing&to=slow"))
		v.sees("h1", "cannot be compared")
	}
}
