// Package page is the frame of every HTML page: one file with its style and script
// inline, under a Content-Security-Policy that lets nothing else run or load.
package page

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"strings"
	"sync"
)

var (
	//go:embed frame.html
	frameSource string
	//go:embed page.css
	sharedStyle string
	//go:embed page.js
	sharedScript string
	//go:embed tables.js
	tablesScript string

	frame = sync.OnceValue(func() *template.Template { return template.Must(template.New("frame").Parse(frameSource)) })
)

type Link struct {
	Text, URL string
	Current   bool
}

// A Page is what goes into the frame. The policy forbids style attributes and
// event handlers in the body: use classes, and SVG for what depends on data.
type Page struct {
	Title  string
	Links  []Link       // for the bar at the top
	Style  template.CSS // after the shared style
	Script template.JS  // after the shared script; both run at the end of the body
}

// Write renders the page, with the output of a template as its body. If that template fails, nothing is written.
func (p Page) Write(w io.Writer, body *template.Template, data any) error {
	var html strings.Builder
	if err := body.Execute(&html, data); err != nil {
		return err
	}
	p.Style = template.CSS(sharedStyle) + p.Style
	p.Script = template.JS(sharedScript+tablesScript) + p.Script
	return frame().Execute(w, struct {
		Page
		Body   template.HTML
		Policy string
	}{p, template.HTML(html.String()),
		"default-src 'none'; base-uri 'none'; form-action 'self'; connect-src 'self'; img-src data:; " +
			"style-src " + hashSource(string(p.Style)) + "; script-src " + hashSource(string(p.Script))})
}

func hashSource(content string) string {
	sum := sha256.Sum256([]byte(content))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
