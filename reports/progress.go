package reports

import (
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/jedib0t/go-pretty/v6/text"
	"golang.org/x/term"

	"tracker/pipeline/toolchain"
)

// Progress shows one task at a time: on a terminal as a line that is redrawn,
// elsewhere as a new line now and then.
type Progress struct {
	out   io.Writer
	width int // 0 unless out is a terminal

	files, bytes atomic.Int64
}

// NewProgress returns a Progress that writes to out.
func NewProgress(out io.Writer) *Progress {
	p := &Progress{out: out}
	if file, ok := out.(*os.File); ok {
		p.width, _, _ = term.GetSize(int(file.Fd()))
	}
	return p
}

// Building shows a build by the last line of its log.
func (p *Progress) Building(name, log string) (done func()) {
	return p.show("Building "+name, "log in "+log, func(elapsed time.Duration) string {
		return fmt.Sprintf("%v  %s", elapsed.Round(time.Second), toolchain.LogTail(log, 1))
	})
}

// Measuring shows files done and the time left, taking cost to go by size.
func (p *Progress) Measuring(label string, files int, bytes int64) (done func()) {
	p.files.Store(0)
	p.bytes.Store(0)
	return p.show("Measuring "+label, plural(files, "file"), func(elapsed time.Duration) string {
		status := fmt.Sprintf("%d of %s", p.files.Load(), plural(files, "file"))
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
	const clearLine = "\r\x1b[K"
	fmt.Fprintln(p.out, oneLine(title+": "+detail))
	interval := 10 * time.Second
	if p.width > 0 {
		interval = time.Second / 4
	}
	started, ticker, stop := time.Now(), time.NewTicker(interval), make(chan struct{})
	go func() {
		for {
			select {
			case <-stop:
				return
			case <-ticker.C:
			}
			if line := "  " + oneLine(status(time.Since(started))); p.width > 0 {
				fmt.Fprint(p.out, clearLine, text.Snip(line, p.width-1, "..."))
			} else {
				fmt.Fprintln(p.out, line)
			}
		}
	}()
	return func() {
		ticker.Stop()
		stop <- struct{}{}
		if p.width > 0 {
			fmt.Fprint(p.out, clearLine)
		}
	}
}
