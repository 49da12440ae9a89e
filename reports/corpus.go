package reports

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"tracker/corpus"
	"tracker/corpus/freeze"
)

// WriteCorpora lists corpora.
func WriteCorpora(w io.Writer, listings []corpus.ListEntry) error {
	rows := [][]string{{"Name", "Benchmarks", "Files", "Links", "Target", "Clang", "From"}}
	for _, listing := range listings {
		if m := listing.Manifest; listing.Err == nil {
			rows = append(rows, []string{listing.Name, fmt.Sprint(len(m.Benchmarks())), fmt.Sprint(len(m.Files)), fmt.Sprint(len(m.Links)),
				cmp.Or(m.Target, absent), cmp.Or(m.Clang, absent), cmp.Or(m.Origin, absent)})
		} else {
			rows = append(rows, []string{listing.Name, absent, absent, absent, absent, absent, "unreadable: " + listing.Err.Error()})
		}
	}
	return writeTable(w, rows)
}

// WriteFrozen sums up a new corpus on w, and says on notes how it differs from the build.
func WriteFrozen(w, notes io.Writer, name string, result *freeze.Result) error {
	m := result.Manifest
	note := func(format string, args ...any) { fmt.Fprintln(notes, oneLine(fmt.Sprintf(format, args...))) }
	for _, omission := range result.LeftOut {
		note("Left out %s: %s", omission.Name, omission.Reason)
	}
	if len(result.DroppedFlags) > 0 {
		note("Dropped flags that clang %s does not use or that cannot be frozen: %s", m.Clang, strings.Join(result.DroppedFlags, " "))
	}
	for _, text := range result.Notes {
		note("Note: %s", text)
	}
	for _, warning := range m.Warnings {
		note("Warning: %s", warning)
	}
	summary := fmt.Sprintf("%s and %s in %s", plural(len(m.Files), "file"), plural(len(m.Links), "link"), plural(len(m.Benchmarks()), "benchmark"))
	if len(result.LeftOut) > 0 {
		summary += fmt.Sprintf(", with %d left out", len(result.LeftOut))
	}
	_, err := fmt.Fprintf(w, "Froze %s: %s. Measure it with --corpus %[1]s\n", name, summary)
	return err
}

// FreezeProgress names each stage of an import, and now and then how far it is.
func FreezeProgress(w io.Writer) func(stage string, done, total int) {
	const interval = 10 * time.Second
	var last time.Time
	return func(stage string, done, total int) {
		if done == 0 {
			fmt.Fprintln(w, stage)
			last = time.Now()
		} else if time.Since(last) > interval {
			fmt.Fprintf(w, "  %d of %d\n", done, total)
			last = time.Now()
		}
	}
}
