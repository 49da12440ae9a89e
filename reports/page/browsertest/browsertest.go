// Package browsertest opens pages in headless Chromium, for tests.
package browsertest

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// A Browser has one tab. Its methods end the test when they fail.
type Browser struct {
	t   testing.TB
	ctx context.Context
}

// Start runs the chromium on the PATH, or $CHROMIUM, until the test ends. The
// test fails if a page logs an error or a warning, or asks for an address that
// does not begin with home.
func Start(t testing.TB, home string) *Browser {
	t.Helper()
	path, err := exec.LookPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium"))
	if err != nil {
		t.Fatalf("%v; install chromium, or name it in CHROMIUM", err)
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.WindowSize(1280, 900),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	// Back then loads a page anew, which is the harder case, and the only one that chromedp follows.
	options = append(options, chromedp.Flag("disable-back-forward-cache", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox) // Chromium does not start as root otherwise
	}

	var (
		mutex  sync.Mutex
		faults []string
	)
	limited, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	listener := chromedp.WithListener(func(event any) {
		if fault := faultIn(event, home); fault != "" {
			mutex.Lock()
			defer mutex.Unlock()
			faults = append(faults, fault)
		}
	})
	ctx, closeBrowser := chromedp.NewContext(limited, chromedp.WithAllocatorOptions(options...), listener)
	t.Cleanup(func() {
		closeBrowser()
		cancel()
		mutex.Lock()
		defer mutex.Unlock()
		for _, fault := range faults {
			t.Error("the page", fault)
		}
	})
	b := &Browser{t, ctx}
	b.Do()
	return b
}

// For returns the same tab for a subtest, so that many can share one browser.
func (b *Browser) For(t testing.TB) *Browser { return &Browser{t, b.ctx} }

func faultIn(event any, home string) string {
	switch e := event.(type) {
	case *runtime.EventExceptionThrown:
		return fmt.Sprint("threw ", &chromedp.ExceptionError{ExceptionDetails: e.ExceptionDetails})
	case *runtime.EventConsoleAPICalled:
		return fmt.Sprint("called console.", e.Type)
	case *log.EventEntryAdded:
		if e.Entry.Level == "error" || e.Entry.Level == "warning" {
			return "logged " + e.Entry.Text
		}
	case *network.EventRequestWillBeSent:
		if !strings.HasPrefix(e.Request.URL, home) && !strings.HasPrefix(e.Request.URL, "data:") {
			return "asked for " + e.Request.URL
		}
	}
	return ""
}

// Do runs actions such as chromedp.Navigate and chromedp.Click.
func (b *Browser) Do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	Get(b, chromedp.Steps(steps...))
}

// Get runs an action that has a result, such as chromedp.Evaluate or chromedp.FullScreenshot.
func Get[Result any](b *Browser, action chromedp.Action[Result]) Result {
	b.t.Helper()
	result, err := chromedp.Run(b.ctx, action)
	if err != nil {
		b.t.Fatal(err)
	}
	return result
}

// Texts returns the text of each visible element that a CSS selector matches.
func (b *Browser) Texts(selector string) []string {
	b.t.Helper()
	return Get(b, chromedp.Evaluate[[]string](fmt.Sprintf(
		"[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.textContent)", selector)))
}

// DisableScripts affects the pages that are opened later. Texts still works.
func (b *Browser) DisableScripts() {
	b.t.Helper()
	params := emulation.SetScriptExecutionDisabledParams{Value: true}
	if _, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, params); err != nil {
		b.t.Fatal(err)
	}
}
