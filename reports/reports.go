// Package reports renders a comparison. Every format shows the same one, and
// none draws conclusions of its own.
package reports

import (
	"encoding/json"
	"fmt"
	"io"

	"tracker/reports/compare"
)

// A Format is a value of --format.
type Format string

// The formats.
const (
	Text Format = "text"
	JSON Format = "json"
)

// Check returns an error for a format that does not exist.
func (f Format) Check() error {
	if f != Text && f != JSON {
		return fmt.Errorf("unknown format %q; use --format %s or %s", string(f), Text, JSON)
	}
	return nil
}

// Write renders c.
func (f Format) Write(w io.Writer, c *compare.Comparison) error {
	if f == JSON {
		return writeJSON(w, c)
	}
	return writeText(w, c)
}

func writeJSON[Report any](w io.Writer, report Report) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(report)
}
