package trace

import (
	"math"

	"tracker/measure"
)

// pauses are the moments at which LLVM's list of events was full, and it copied
// them all. That costs up to a percent of the run, and falls on whichever pass
// is running: another one as soon as the number of events changes.
type pauses struct {
	thread, entries, capacity int
	all                       []pause
}

type pause struct {
	after  int // the span that had just ended, in LLVM's order
	copied float64
}

// addEntry follows the growth of a thread's list, which is a SmallVector<Entry, 128>.
func (p *pauses) addEntry(thread, span int) {
	if thread != p.thread || p.capacity == 0 {
		p.thread, p.entries, p.capacity = thread, 0, 128
	}
	if p.entries == p.capacity {
		p.capacity = 2*p.capacity + 1
		if span != measure.NoParent {
			p.all = append(p.all, pause{span, float64(p.entries)})
		}
	}
	p.entries++
}

// subtractFrom takes the pauses off the self costs of spans, which are in the reverse of
// LLVM's order. Until the clock is next read there may be real work too, so
// the price of copying one entry is the least that any pause shows.
func (p *pauses) subtractFrom(spans []measure.Span) {
	const (
		minPauses = 3
		spread    = 1.35 // by which the price varies with the state of the heap
	)
	type gap struct {
		in             *measure.Span
		length, copied float64
	}
	var gaps []gap
	price := math.Inf(1)
	for _, pause := range p.all {
		if i := len(spans) - 1 - pause.after; spans[i].Parent != measure.NoParent {
			length := max(0, nextReading(spans, i)-spans[i].End())
			g := gap{&spans[spans[i].Parent], float64(length), pause.copied}
			gaps = append(gaps, g)
			price = min(price, g.length/g.copied)
		}
	}
	if len(gaps) < minPauses {
		return
	}
	for _, g := range gaps {
		cost := price * g.copied
		if g.length < spread*cost {
			cost = g.length
		}
		g.in.Self = max(0, g.in.Self-int64(cost))
	}
}

// nextReading returns the start of a span's next sibling, or else the end of its parent.
func nextReading(spans []measure.Span, i int) int64 {
	parent, sibling := spans[i].Parent, i-1
	if sibling == parent {
		return spans[parent].End()
	}
	for spans[sibling].Parent != parent {
		sibling = spans[sibling].Parent
	}
	return spans[sibling].Start
}
