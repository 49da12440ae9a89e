// Package reports renders a comparison. Every format shows the same one, and
// none draws conclusions of its own.
package reports

import (
	"encoding/json"
	"fmt"
	"io"

	"tracker/analysis/compare"
)

// A Format is a value of --format.
type Format string

// The formats. Only a comparison has all of them.
const (
	Text     Format = "text"
	JSON     Format = "json"
	Markdown Format = "markdown"
	CSV      Format = "csv"
	Benchfmt Format = "benchfmt"
	Lit      Format = "lit"
)

var writers = map[Format]func(io.Writer, *compare.Comparison) error{
	Text: writeText, JSON: writeJSON[*compare.Comparison], Markdown: writeMarkdown, CSV: writeCSV, Benchfmt: writeBenchfmt, Lit: writeLit,
}

// Check returns an error for a format that does not exist.
func (f Format) Check() error {
	if writers[f] == nil {
		return fmt.Errorf("unknown format %q; use --format %s, %s, %s, %s, %s or %s", string(f), Text, JSON, Markdown, CSV, Benchfmt, Lit)
	}
	return nil
}

// CheckTextOrJSON is Check for a command whose result is no comparison.
func (f Format) CheckTextOrJSON() error {
	if f != Text && f != JSON {
		return fmt.Errorf("this command has no format %q; use --format %s or %s", string(f), Text, JSON)
	}
	return nil
}

// Write renders c.
func (f Format) Write(w io.Writer, c *compare.Comparison) error {
	if err := f.Check(); err != nil {
		return err
	}
	return writers[f](w, c)
}

func writeJSON[Report any](w io.Writer, report Report) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(report)
}
