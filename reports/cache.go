package reports

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"tracker/pipeline/toolchain"
	"tracker/store"
)

// WriteSnapshots lists snapshots.
func WriteSnapshots(w io.Writer, snapshots []*toolchain.Snapshot) error {
	if len(snapshots) == 0 {
		_, err := fmt.Fprintln(w, "There are no snapshots; take one with: tracker snapshot NAME DIR")
		return err
	}
	rows := [][]string{{"Snapshot", "Taken", "Tools", "From"}}
	for _, s := range snapshots {
		rows = append(rows, []string{s.Name, s.Taken.Format(time.DateTime), toolsOf(s), s.Origin})
	}
	return writeTable(w, rows)
}

// WriteSnapshotTaken says what a snapshot holds, and what it replaced, if anything.
func WriteSnapshotTaken(w io.Writer, taken, replaced *toolchain.Snapshot) error {
	line := fmt.Sprintf("The snapshot %s holds %s from %s.", taken.Name, toolsOf(taken), taken.Origin)
	if replaced != nil {
		line += fmt.Sprintf(" It replaces the one of %s.", replaced.Taken.Format(time.DateTime))
	}
	_, err := fmt.Fprintln(w, oneLine(line))
	return err
}

func toolsOf(s *toolchain.Snapshot) string {
	var names []string
	for _, tool := range s.Tools() {
		names = append(names, string(tool))
	}
	return strings.Join(names, ", ")
}

// WriteEviction sums up what gc removed from each folder.
func WriteEviction(w io.Writer, e store.Eviction, limit uint64) error {
	var text strings.Builder
	for _, dir := range store.CacheDirs {
		entries, freed := 0, int64(0)
		for _, removed := range e.Removed {
			if filepath.Dir(removed.Name) == dir {
				entries, freed = entries+1, freed+removed.Freed
			}
		}
		if entries > 0 {
			fmt.Fprintf(&text, "Removed %s from %s: %s\n", plural(entries, "item"), dir, humanize.Bytes(uint64(freed)))
		}
	}
	fmt.Fprintf(&text, "The cache takes %s; its limit is %s.\n", humanize.Bytes(uint64(e.After)), humanize.Bytes(limit))
	if e.InUse > 0 {
		fmt.Fprintf(&text, "Left %s that a live run is using.\n", plural(e.InUse, "item"))
	}
	_, err := io.WriteString(w, text.String())
	return err
}
