package console

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"tracker/corpus"
	"tracker/corpus/freeze"
	"tracker/pipeline/toolchain"
	"tracker/reports"
	"tracker/store/cache"
)

func WriteSnapshots(w io.Writer, snapshots []*toolchain.Snapshot) error {
	if len(snapshots) == 0 {
		return printf(w, "There are no snapshots; take one with: tracker snapshot NAME DIR\n")
	}
	rows := [][]string{{"Snapshot", "Taken", "Tools", "From"}}
	for _, s := range snapshots {
		rows = append(rows, []string{s.Name, s.Taken.Format(time.DateTime), toolsOf(s), s.Origin})
	}
	return printf(w, "%s", reports.Table("", rows...))
}

// WriteSnapshotTaken says what a snapshot holds, and what it replaced, if anything.
func WriteSnapshotTaken(w io.Writer, taken, replaced *toolchain.Snapshot) error {
	line := fmt.Sprintf("The snapshot %s holds %s from %s.", taken.Name, toolsOf(taken), taken.Origin)
	if replaced != nil {
		line += fmt.Sprintf(" It replaces the one of %s.", replaced.Taken.Format(time.DateTime))
	}
	return printf(w, "%s\n", reports.OneLine(line))
}

func toolsOf(s *toolchain.Snapshot) string {
	var names []string
	for _, tool := range s.Tools() {
		names = append(names, string(tool))
	}
	return strings.Join(names, ", ")
}

// WriteEviction sums up what gc removed from each folder.
func WriteEviction(w io.Writer, e cache.Eviction, limit uint64) error {
	var text strings.Builder
	for _, dir := range cache.Dirs {
		entries, freed := 0, int64(0)
		for _, removed := range e.Removed {
			if filepath.Dir(removed.Name) == dir {
				entries++
				freed += removed.Freed
			}
		}
		if entries > 0 {
			fmt.Fprintf(&text, "Removed %s from %s: %s\n",
				reports.Plural(entries, "item"), dir, humanize.Bytes(uint64(freed)))
		}
	}
	fmt.Fprintf(&text, "The cache takes %s; its limit is %s.\n", humanize.Bytes(uint64(e.After)), humanize.Bytes(limit))
	if e.InUse > 0 {
		fmt.Fprintf(&text, "Left %s that a live run is using.\n", reports.Plural(e.InUse, "item"))
	}
	return printf(w, "%s", text.String())
}

func WriteCorpora(w io.Writer, listings []corpus.ListEntry) error {
	const absent = reports.Absent
	rows := [][]string{{"Name", "Benchmarks", "Files", "Links", "Target", "Clang", "From"}}
	for _, listing := range listings {
		if listing.Err == nil {
			m := listing.Manifest
			rows = append(rows, []string{listing.Name,
				fmt.Sprint(len(m.Benchmarks())), fmt.Sprint(len(m.Files)), fmt.Sprint(len(m.Links)),
				cmp.Or(m.Target, absent), cmp.Or(m.Clang, absent), cmp.Or(m.Origin, absent)})
		} else {
			rows = append(rows, []string{listing.Name, absent, absent, absent, absent, absent,
				"unreadable: " + listing.Err.Error()})
		}
	}
	return printf(w, "%s", reports.Table("", rows...))
}

// WriteFrozen summarizes a new corpus on w, and says on notes how the corpus differs from the original build.
func WriteFrozen(w, notes io.Writer, name string, result *freeze.Result) error {
	m := result.Manifest
	note := func(format string, args ...any) { fmt.Fprintln(notes, reports.OneLine(fmt.Sprintf(format, args...))) }
	for _, omission := range result.LeftOut {
		note("Left out %s: %s", omission.Name, omission.Reason)
	}
	for _, text := range slices.Concat(result.Choice, result.DroppedExtra) {
		note("%s", text)
	}
	if result.PartialLinks > 0 {
		note("Left out %s that would need files which were not chosen.", reports.Plural(result.PartialLinks, "link"))
	}
	if len(result.DroppedFlags) > 0 {
		note("Dropped flags that clang %s does not use or that cannot be frozen: %s",
			m.Clang, strings.Join(result.DroppedFlags, " "))
	}
	for _, text := range result.Notes {
		note("Note: %s", text)
	}
	for _, warning := range m.Warnings {
		note("Warning: %s", warning)
	}
	summary := fmt.Sprintf("%s and %s in %s",
		reports.Plural(len(m.Files), "file"), reports.Plural(len(m.Links), "link"),
		reports.Plural(len(m.Benchmarks()), "benchmark"))
	if len(result.LeftOut) > 0 {
		summary += fmt.Sprintf(", with %d left out", len(result.LeftOut))
	}
	return printf(w, "Froze %s: %s. Measure it with --corpus %[1]s\n", name, summary)
}
