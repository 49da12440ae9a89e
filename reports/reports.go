// Package reports renders the results of the analysis packages: comparisons,
// histories and growth curves. No format draws conclusions of its own.
package reports

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"tracker/analysis/compare"
)

// A Format is a value of --format.
type Format string

// The formats that other code refers to.
const (
	Text     Format = "text"
	JSON     Format = "json"
	Markdown Format = "markdown"
)

// formats is the one list of a comparison's formats, in the order in which users see them.
var formats = []struct {
	name  Format
	write func(io.Writer, *compare.Comparison) error
}{
	{Text, writeScreen},
	{JSON, WriteJSON[*compare.Comparison]},
	{Markdown, writeMarkdown},
	{"csv", writeCSV},
	{"benchfmt", writeBenchfmt},
	{"lit", writeLit},
}

// FormatNames lists the formats of a comparison. Other results have only Text and JSON.
func FormatNames() (names []string) {
	for _, format := range formats {
		names = append(names, string(format.name))
	}
	return names
}

// Check returns an error for a format that does not exist.
func (f Format) Check() error {
	if names := FormatNames(); !slices.Contains(names, string(f)) {
		return fmt.Errorf("unknown format %q; use --format %s", string(f), enumerate(names, "or"))
	}
	return nil
}

// CheckTextOrJSON is Check for a command whose result is not a comparison.
func (f Format) CheckTextOrJSON() error {
	if f != Text && f != JSON {
		return fmt.Errorf("this command has no format %q; use --format %s or %s", string(f), Text, JSON)
	}
	return nil
}

func (f Format) Write(w io.Writer, c *compare.Comparison) error {
	for _, format := range formats {
		if format.name == f {
			return format.write(w, c)
		}
	}
	return f.Check()
}

// A Style is a format, and whether its text has the details that do not fit a screen.
type Style struct {
	Format  Format
	Verbose bool
}

func (s Style) Write(w io.Writer, c *compare.Comparison) error {
	if s.Format != Text || !s.Verbose {
		return s.Format.Write(w, c)
	}
	var r textReport
	r.comparison(c)
	return r.writeTo(w)
}

// WriteJSON writes a result as --format json does.
func WriteJSON[Report any](w io.Writer, report Report) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(report)
}

// reportPrefixes match the start of the files that IsReport recognizes, by extension.
var reportPrefixes = map[string]*regexp.Regexp{
	".html": regexp.MustCompile(
		`^<!doctype html>\n(.*\n){3}<meta http-equiv="Content-Security-Policy" content="default-src`),
	".md": regexp.MustCompile(`^(### (🔴|🟢|🟡|⚪|❔|The gate could not judge)|## The first bad commit is )`),
}

// IsReport reports whether a file is an HTML page or a Markdown comment that this package wrote.
func IsReport(path string) bool {
	start := reportPrefixes[filepath.Ext(path)]
	if start == nil {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 256))
	return start.Match(head)
}
