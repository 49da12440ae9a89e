package measure

import (
	"iter"
	"math"
	"slices"
)

// A HeapProfile says what a run held at the peak of its memory.
type HeapProfile struct {
	// Held has a leaf for each call of the allocator or the kernel. Its Self is the bytes that it holds and that
	// have been written, and its Calls are the blocks.
	Held *CallTree
	// Running is the stack at that moment, innermost first. It is empty if several threads ran.
	Running []Symbol
}

// Total returns the sum of every node's Self.
func (t *CallTree) Total() (total int64) {
	for _, node := range t.Nodes {
		total += int64(node.Self)
	}
	return total
}

// Callers yields the sites above a node, innermost first. Of a recursion, some are missing or have no Frames.
func (t *CallTree) Callers(node int32) iter.Seq[Site] {
	return func(yield func(Site) bool) {
		for n := t.Nodes[node]; n.Parent != NoParent; n = t.Nodes[n.Parent] {
			site, parent := t.Sites[n.Site], t.Nodes[n.Parent].Function
			if !yield(site) || site.Function != parent && !yield(Site{Function: parent}) {
				return
			}
		}
	}
}

// notablePeakRise is in bytes.
const notablePeakRise = 10e6

// ByPeakChange returns the inputs whose peak memory differs, the largest relative change first. The first that rose
// by notablePeakRise is moved to the front, since a report leads with it.
func (p *Pair) ByPeakChange() []Input {
	peaks := func(in Input) (from, to float64) {
		old, next := p.From.ByInput[in.Hash].PeakMemory, p.To.ByInput[in.Hash].PeakMemory
		if old == nil || next == nil {
			return 0, 0
		}
		return float64(*old), float64(*next)
	}
	change := func(in Input) float64 {
		from, to := peaks(in)
		return math.Abs(math.Log(max(to, 1) / max(from, 1)))
	}
	inputs := slices.DeleteFunc(p.Diagnosed(), func(in Input) bool { return change(in) == 0 })
	SortDescending(inputs, change)
	return withFirst(inputs, func(in Input) bool {
		from, to := peaks(in)
		return to-from >= notablePeakRise
	})
}
