package console

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jedib0t/go-pretty/v6/text"
	"golang.org/x/term"

	"tracker/bench/bisect"
	"tracker/bench/cluster"
	"tracker/measure"
	"tracker/pipeline/toolchain"
	"tracker/reports"
)

// Progress shows one task at a time: on a terminal as a line that is redrawn,
// elsewhere as a new line now and then.
type Progress struct {
	out   io.Writer
	width int    // 0 unless out is a terminal
	erase string // clears the redrawn line; empty unless out is a terminal

	files, bytes atomic.Int64
}

func NewProgress(out io.Writer) *Progress {
	p := &Progress{out: out}
	if file, ok := out.(*os.File); ok {
		p.width, _, _ = term.GetSize(int(file.Fd()))
	}
	if p.width > 0 {
		p.erase = "\r\x1b[K"
	}
	return p
}

// Building shows a build by the last line of its log.
func (p *Progress) Building(name, log string) (done func()) {
	return p.show("Building "+name, "log in "+log, func(elapsed time.Duration) string {
		return fmt.Sprintf("%v  %s", elapsed.Round(time.Second), toolchain.LogTail(log, 1))
	})
}

// Measuring shows the files done and the time left, assuming that cost is proportional to size.
func (p *Progress) Measuring(label string, files int, bytes int64) (done func()) {
	p.files.Store(0)
	p.bytes.Store(0)
	return p.show("Measuring "+label, reports.Plural(files, "file"), func(elapsed time.Duration) string {
		status := fmt.Sprintf("%d of %s", p.files.Load(), reports.Plural(files, "file"))
		if measured := p.bytes.Load(); measured > 0 {
			left := time.Duration(float64(elapsed) * float64(bytes-measured) / float64(measured))
			status += fmt.Sprintf(", about %v left", left.Round(time.Second))
		}
		return status
	})
}

// Measured counts one file of the current task.
func (p *Progress) Measured(bytes int64) {
	p.files.Add(1)
	p.bytes.Add(bytes)
}

func (p *Progress) show(title, detail string, status func(elapsed time.Duration) string) (done func()) {
	fmt.Fprintln(p.out, reports.OneLine(title+": "+detail))
	interval := 10 * time.Second
	if p.width > 0 {
		interval = time.Second / 4
	}
	started := time.Now()
	ticker := time.NewTicker(interval)
	stop := make(chan struct{})
	go func() {
		for {
			select {
			case <-stop:
				return
			case <-ticker.C:
			}
			line := "  " + reports.OneLine(status(time.Since(started)))
			if p.width > 0 {
				fmt.Fprint(p.out, p.erase, text.Snip(line, p.width-1, "..."))
			} else {
				fmt.Fprintln(p.out, line)
			}
		}
	}()
	return func() {
		ticker.Stop()
		stop <- struct{}{}
		fmt.Fprint(p.out, p.erase)
	}
}

// Cluster is a cluster.Display that can share its output with a Progress.
type Cluster struct{ progress *Progress }

func NewCluster(out io.Writer) *Cluster { return &Cluster{NewProgress(out)} }

func (c *Cluster) Note(message string) {
	fmt.Fprint(c.progress.out, c.progress.erase+reports.OneLine(message)+"\n")
}

// workersShown keeps a large pool from filling the screen each time.
const workersShown = 8

func (c *Cluster) Workers(workers []cluster.WorkerState) {
	for _, w := range workers[:min(workersShown, len(workers))] {
		state := fmt.Sprintf("%d of %s busy", w.Busy, reports.Plural(w.Slots, "job"))
		if w.Gone {
			state = "gone"
		} else if w.Building != "" {
			state += fmt.Sprintf(", building %s  %.60s", w.Building, w.LogLine)
		}
		c.Note(fmt.Sprintf("  %s: %s done; %s", w.Name, workDone(w), state))
	}
	if len(workers) > workersShown {
		rest := workers[workersShown:]
		c.Note(fmt.Sprintf("  and %s: %s done", reports.Plural(len(rest), "more worker"), workDone(rest...)))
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
		files += w.Files
		builds += w.Builds
	}
	if builds == 0 {
		return reports.Plural(files, "file")
	}
	return reports.Plural(files, "file") + " and " + reports.Plural(builds, "build")
}

// FreezeProgress returns a function that names each stage of an import, and shows its progress now and then.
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

// BisectionProbe says in one line whether a commit is good, bad or skipped.
func BisectionProbe(step bisect.Probe) string {
	line := fmt.Sprintf("%s is %s", step.Name, step.State)
	if step.Present != nil {
		line += fmt.Sprintf(": it has %.0f%% of the regression", max(*step.Present, 0))
	} else if reason, _, _ := strings.Cut(step.Reason, ";"); reason != "" {
		line += ": " + reason
	}
	return reports.OneLine(line)
}

// WriteVisit reports in one line the commit that a watch has just finished.
func WriteVisit(w io.Writer, side *measure.Side, left int) error {
	outcome := "measured"
	if side.Problem != nil {
		outcome = "failed"
	}
	return printf(w, "%s %s, %d left: %s\n", side.Commit[:12], outcome, left, reports.OneLine(side.Subject))
}
