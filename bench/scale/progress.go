package scale

import (
	"sync"

	"tracker/bench"
)

// curveProgress shows a whole curve as one batch, from its first size that is not stored.
type curveProgress struct {
	bench.Progress
	label     string
	sizesLeft int

	start sync.Once
	stop  func()
}

func (p *curveProgress) Measuring(string, int, int64) (done func()) {
	p.start.Do(func() { p.stop = p.Progress.Measuring(p.label, p.sizesLeft, 0) })
	return func() {}
}

func (p *curveProgress) Measured(int64) {}

// sizeFinished and end are called only while no size is being measured.
func (p *curveProgress) sizeFinished() {
	p.sizesLeft--
	if p.stop != nil {
		p.Progress.Measured(0)
	}
}

func (p *curveProgress) end() {
	if p.stop == nil {
		return
	}
	for p.sizesLeft > 0 {
		p.sizeFinished() // other curves share the display, which must not wait for these
	}
	p.stop()
}
