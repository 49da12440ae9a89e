package codecache

import (
	"io"

	"tracker/counter/x86"
)

type fragmentID int32

// A fragment is one translation of a basic block.
//
// A fragment has no counter of its own. It has at most one on-trace successor, next, so it starts a trace of known
// length. Every other way into the fragment is an edge with a counter, whose weight is the length of the trace
// that the edge enters, less the rest of the trace that it leaves. Staying on a trace therefore costs nothing.
type fragment struct {
	block     blockID
	next      fragmentID // always a lower ID, so traces are finite
	traceLen  uint32     // instructions in this block and along next
	body      uint32     // its address, once it is emitted
	callEntry uint32     // where an on-trace call enters
}

// An Overcount is the tail of a trace, which was counted when the trace was entered but has not run.
type Overcount struct {
	Instructions uint64
	trace        fragmentID
}

func (c *Cache) wholeTrace(id fragmentID) Overcount {
	return Overcount{uint64(c.fragments.at(id).traceLen), id}
}

func (c *Cache) traceAfter(id fragmentID) Overcount { return c.wholeTrace(c.fragments.at(id).next) }

// A batch is the code that is added to the cache in one go.
type batch struct {
	*Cache
	process io.ReaderAt // nil when reoptimizing
	profile *profile    // nil on first translation
	lastOld fragmentID  // the last fragment from before this batch
	budget  int         // instructions that may still be translated speculatively

	queue edgeQueue
	pads  []landingPad // entered in the lookup table once the code is complete
}

// A landingPad is the entry to a block for indirect branches, and for returns that miss the return cache.
type landingPad struct {
	block blockID
	at    uint32
}

// speculationBudget balances the cost of a trap against that of translating side exits that are never taken.
const speculationBudget = 1500

func (c *Cache) newBatch(process io.ReaderAt, p *profile) *batch {
	return &batch{Cache: c, process: process, profile: p, lastOld: c.fragments.last, budget: speculationBudget}
}

// planTrace gives fragments to a block and the rest of its trace. It returns 0 for a block that is already on the
// trace being planned, so every cycle gets a counted edge.
func (t *batch) planTrace(id blockID) fragmentID {
	b := t.blocks.at(id)
	if id == 0 || b.planning {
		return 0
	}
	if b.fragment > t.lastOld || b.fragment != 0 && t.profile.runs(id) == 0 {
		return b.fragment
	}
	b.planning = true
	next := t.planTrace(t.traceSuccessor(id))
	b.planning = false
	t.budget -= int(b.insts)
	traceLen := uint32(b.insts) + t.fragments.at(next).traceLen
	b.fragment = t.fragments.add(fragment{block: id, next: next, traceLen: traceLen})
	return b.fragment
}

func (t *batch) traceSuccessor(id blockID) blockID {
	b := t.blocks.at(id)
	m := t.modules[b.module]
	switch b.terminator.Kind {
	case x86.Plain, x86.Jump, x86.Branch, x86.RCXBranch:
		if t.mode == HeapLogged && b.terminator.Kind == x86.Jump {
			return 0
		}
		onTrace, _ := t.successors(id)
		return t.blockAt(m, onTrace, t.process)
	case x86.Call:
		if !t.mode.logs() {
			return t.translated(m, b.target)
		}
	}
	return 0
}

// translated returns the block at addr if it has a fragment or the profile says that it ran, or else 0.
func (t *batch) translated(m *Module, addr uint32) blockID {
	if id := t.findBlock(m, addr); t.blocks.at(id).fragment != 0 || t.profile.runs(id) > 0 {
		return id
	}
	return 0
}

func (t *batch) successors(id blockID) (onTrace, offTrace uint32) {
	b := t.blocks.at(id)
	follows := b.terminator.Kind == x86.Branch && t.mode != HeapLogged && t.profile.mostlyTaken(id)
	if b.terminator.Kind == x86.Jump || follows {
		return b.target, b.fallThrough()
	}
	return b.fallThrough(), b.target
}

// finish emits the queued edges, and then publishes the new landing pads.
func (t *batch) finish() {
	for !t.queue.empty() {
		t.emitQueued(t.queue.pop())
	}
	t.hugeUpTo = useHugePages(t.file, t.hugeUpTo, len(t.asm.Code))
	for _, l := range t.pads {
		b := t.blocks.at(l.block)
		t.publish(t.modules[b.module].tableEntry(b.addr), l.at-CodeBase)
	}
}
