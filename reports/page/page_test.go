package page

import (
	"fmt"
	"html/template"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"tracker/reports/page/browsertest"
)

// complaints keeps what the browser would fail a test with.
type complaints struct {
	testing.TB
	text strings.Builder
}

func (c *complaints) Error(args ...any) { fmt.Fprintln(&c.text, args...) }

func TestOnlyAPagesOwnScriptRunsAndNothingLoads(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the page reached another server") }))
	defer other.Close()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		body := `<p></p><script>document.querySelector("p").append("foreign")</script><img src="` + other.URL + `">`
		if err := (Page{Script: `document.querySelector("p").append("own"); missing()`}).Write(w, template.Must(template.New("").Parse(body)), nil); err != nil {
			t.Error(err)
		}
	}))
	defer server.Close()

	heard := new(complaints)
	t.Run("browser", func(t *testing.T) {
		heard.TB = t
		b := browsertest.Start(heard, server.URL)
		b.Do(chromedp.Navigate(server.URL))
		if b.Texts("p")[0] != "own" {
			t.Errorf("the scripts wrote %q", b.Texts("p"))
		}
	})
	for _, want := range []string{"script-src", "img-src", "missing is not defined"} {
		if !strings.Contains(heard.text.String(), want) {
			t.Errorf("the browser did not complain of %q:\n%s", want, &heard.text)
		}
	}
}
