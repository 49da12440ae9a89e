package heap

import (
	"tracker/counter/stacks"
	"tracker/measure"
)

// An allocator keeps the pages of freed blocks, so a process stays at its peak while it holds less and less, and
// may add a page long after. The moment that explains the peak is the one near it at which the most bytes are held.

// nearPeak is how far below its peak a process may be at that moment, as a ratio.
const nearPeak = 1.03

// peak keeps what each stack holds, now and at the best moment so far.
type peak struct {
	now, then []stacks.Weight // by node
	isStale   []bool          // by node: then differs from now
	stale     []stacks.NodeID

	held, heldThen   uint64
	total, totalThen uint64 // the process's written pages
	mostTotal        uint64
	running          stacks.Path
	inOrder          bool // the calls that are being seen were made in this order
}

func (p *peak) startBatch(total uint64, inOrder bool) {
	p.total, p.mostTotal, p.inOrder = total, max(p.mostTotal, total), inOrder
	if !isNear(p.totalThen, total) {
		p.heldThen = 0
	}
}

func isNear(total, peak uint64) bool { return float64(total)*nearPeak >= float64(peak) }

// charge adds to what a node holds. A negative number of bytes wraps around.
func (p *peak) charge(node stacks.NodeID, bytes uint64, blocks int) {
	for int(node) >= len(p.now) {
		p.now, p.then, p.isStale = append(p.now, stacks.Weight{}), append(p.then, stacks.Weight{}), append(p.isStale, false)
	}
	p.held += bytes
	p.now[node].Self += bytes
	p.now[node].Calls += uint64(blocks)
	if !p.isStale[node] {
		p.isStale[node] = true
		p.stale = append(p.stale, node)
	}
}

// consider keeps the present moment if it is the best so far.
func (p *peak) consider(running *stacks.Stack) {
	if p.inOrder && p.keepIfBest() {
		p.running = running.AppendTo(p.running)
	}
}

// endBatch is the only moment of several threads' batch at which they are all up to date.
func (p *peak) endBatch() { p.keepIfBest() }

func (p *peak) keepIfBest() bool {
	if p.held <= p.heldThen || !isNear(p.total, p.mostTotal) {
		return false
	}
	for _, node := range p.stale {
		p.then[node], p.isStale[node] = p.now[node], false
	}
	p.stale = p.stale[:0]
	p.heldThen, p.totalThen, p.running = p.held, p.total, p.running[:0]
	return true
}

// Peak returns the most private memory that the process was seen to have.
func (h *Heap) Peak() uint64 { return h.mostTotal }

// Profile returns what was held at the peak, or nil if the tree has too many stacks.
func (h *Heap) Profile(tree *stacks.Tree) *measure.HeapProfile {
	held := tree.Weighted(h.then)
	if held == nil {
		return nil
	}
	return &measure.HeapProfile{Held: held, Running: tree.Symbols(h.running)}
}
