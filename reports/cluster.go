package reports

import (
	"fmt"
	"io"
	"strings"

	"tracker/bench/cluster"
)

// Cluster shows a coordinator's workers among the lines of a Progress.
type Cluster struct {
	out   io.Writer
	erase string // the line that a Progress is redrawing
}

// NewCluster returns a Cluster that writes to out.
func NewCluster(out io.Writer) *Cluster {
	c := &Cluster{out: out}
	if NewProgress(out).width > 0 {
		c.erase = "\r\x1b[K"
	}
	return c
}

// Note implements cluster.Display.
func (c *Cluster) Note(message string) { fmt.Fprint(c.out, c.erase+oneLine(message)+"\n") }

// workersShown keeps a large pool from filling the screen each time.
const workersShown = 8

// Workers implements cluster.Display.
func (c *Cluster) Workers(workers []cluster.WorkerState) {
	for _, w := range firstOf(workersShown, workers) {
		now := fmt.Sprintf("%d of %s busy", w.Busy, plural(w.Slots, "job"))
		if w.Gone {
			now = "gone"
		} else if w.Building != "" {
			now += fmt.Sprintf(", building %s  %.60s", w.Building, w.LogLine)
		}
		c.Note(fmt.Sprintf("  %s: %s done; %s", w.Name, workDone(w), now))
	}
	if len(workers) > workersShown {
		c.Note(fmt.Sprintf("  and %s: %s done", plural(len(workers)-workersShown, "more worker"), workDone(workers[workersShown:]...)))
	}
}

// Summary says what each worker did, if any did anything.
func (c *Cluster) Summary(workers []cluster.WorkerState) {
	var parts []string
	for _, w := range workers {
		if w.Files+w.Builds > 0 {
			parts = append(parts, w.Name+" did "+workDone(w))
		}
	}
	if len(parts) > 0 {
		c.Note("Workers: " + strings.Join(parts, "; "))
	}
}

func workDone(workers ...cluster.WorkerState) string {
	var files, builds int
	for _, w := range workers {
		files, builds = files+w.Files, builds+w.Builds
	}
	if builds == 0 {
		return plural(files, "file")
	}
	return plural(files, "file") + " and " + plural(builds, "build")
}
