package console

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jedib0t/go-pretty/v6/text"
	"golang.org/x/term"

	"tracker/bench/bisect"
	"tracker/bench/cluster"
	"tracker/measure"
	"tracker/pipeline/toolchain"
	"tracker/reports"
)

// Progress names each build and batch as it starts, and shows how all that is under way is going:
// on a terminal as one line that is redrawn, elsewhere as a new line now and then.
type Progress struct {
	out   io.Writer
	width int    // 0 unless out is a terminal
	erase string // clears the redrawn line; empty unless out is a terminal

	mutex   sync.Mutex
	builds  []*build
	batches batches
	redraw  *time.Timer // nil while nothing is under way
}

type build struct {
	name, log string
	started   time.Time
}

// batches sums up those that have overlapped without a gap.
type batches struct {
	underWay         int
	started          time.Time
	files, filesDone int
	bytes, bytesDone int64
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
	b := &build{name, log, time.Now()}
	p.change("Building "+name+": log in "+log, func() { p.builds = append(p.builds, b) })
	return func() {
		p.change("", func() { p.builds = slices.DeleteFunc(p.builds, func(other *build) bool { return other == b }) })
	}
}

// Measuring adds a batch to the files that are shown.
func (p *Progress) Measuring(label string, files int, bytes int64) (done func()) {
	p.change("Measuring "+label+": "+reports.Plural(files, "file"), func() {
		if p.batches.underWay == 0 {
			p.batches = batches{started: time.Now()}
		}
		p.batches.underWay++
		p.batches.files += files
		p.batches.bytes += bytes
	})
	return func() { p.change("", func() { p.batches.underWay-- }) }
}

// Measured counts one file of some batch.
func (p *Progress) Measured(bytes int64) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.batches.filesDone++
	p.batches.bytesDone += bytes
}

// change prints a title, if there is one, for an event that starts or ends some work.
func (p *Progress) change(title string, event func()) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	event()
	if title != "" {
		fmt.Fprint(p.out, p.erase+reports.OneLine(title)+"\n")
	}
	switch idle := len(p.builds)+p.batches.underWay == 0; {
	case idle:
		p.redraw.Stop()
		p.redraw = nil
		fmt.Fprint(p.out, p.erase)
	case p.redraw == nil:
		p.redraw = time.AfterFunc(p.interval(), p.draw)
	}
}

func (p *Progress) interval() time.Duration {
	if p.width > 0 {
		return time.Second / 4
	}
	return 10 * time.Second
}

func (p *Progress) draw() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.redraw == nil {
		return
	}
	p.redraw.Reset(p.interval())
	var parts []string
	if p.batches.underWay > 0 {
		parts = append(parts, p.batches.status())
	}
	for _, b := range p.builds {
		status := fmt.Sprintf("%v  %s", time.Since(b.started).Round(time.Second), toolchain.LogTail(b.log, 1))
		if len(parts) > 0 {
			status = "building " + b.name + ": " + status
		}
		parts = append(parts, status)
	}
	line := "  " + reports.OneLine(strings.Join(parts, "; "))
	if p.width > 0 {
		fmt.Fprint(p.out, p.erase, text.Snip(line, p.width-1, "..."))
	} else {
		fmt.Fprintln(p.out, line)
	}
}

// status gives the files done and the time left, assuming that cost is proportional to size.
func (b batches) status() string {
	status := fmt.Sprintf("%d of %s", b.filesDone, reports.Plural(b.files, "file"))
	if b.bytesDone > 0 {
		left := time.Duration(float64(time.Since(b.started)) * float64(b.bytes-b.bytesDone) / float64(b.bytesDone))
		status += fmt.Sprintf(", about %v left", left.Round(time.Second))
	}
	return status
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
		line += ": it has " + reports.ShareOf(max(*step.Present, 0), "the regression")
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
