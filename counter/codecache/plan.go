package codecache

import (
	"io"

	"tracker/counter/x86"
)

type fragmentID int32

// A fragment is one translation of a block.
//
// A copy has no counter of its own. It has at most one usual successor, next,
// so it starts a path of known length, and every other way into it is a door
// with a counter. A door pays for the whole path ahead, less the rest of the
// path that it leaves. The usual edges therefore cost nothing.
type fragment struct {
	block     blockID
	next      fragmentID // always a lower ID, so paths end
	traceLen  uint32     // instructions in this block and along next
	body      uint32     // its address, once it is emitted
	callEntry uint32     // where a call that is a usual edge enters
}

// A batch is the code that is added to the cache in one go.
type batch struct {
	*Cache
	process io.ReaderAt // nil when reorganizing
	profile *profile    // nil on first translation
	lastOld fragmentID  // the last copy from before this batch
	budget  int         // instructions that may still be translated before they are needed

	queue edgeQueue
	pads  []landingPad // for the table, once the code is complete
}

type landingPad struct {
	block blockID
	at    uint32
}

// speculationBudget balances the cost of a trap against that of translating side
// paths that never run.
const speculationBudget = 1500

func (c *Cache) newBatch(process io.ReaderAt, p *profile) *batch {
	return &batch{Cache: c, process: process, profile: p, lastOld: c.fragments.last, budget: speculationBudget}
}

// planTrace gives a block a copy, with the path ahead of it. It gives 0 for a block
// whose path is being planned, which is how a cycle gets its door.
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
	b.fragment = t.fragments.add(fragment{block: id, next: next, traceLen: uint32(b.insts) + t.fragments.at(next).traceLen})
	return b.fragment
}

func (t *batch) traceSuccessor(id blockID) blockID {
	b := t.blocks.at(id)
	m := t.modules[b.module]
	switch b.terminator.Kind {
	case x86.Plain, x86.Jump, x86.Branch, x86.RCXBranch:
		usual, _ := t.successors(id)
		return t.blockAt(m, usual, t.process)
	case x86.Call:
		return t.translated(m, b.target)
	}
	return 0
}

// translated is the block at addr if it has a copy or the profile calls for one, or else 0.
func (t *batch) translated(m *Module, addr uint32) blockID {
	if id := t.findBlock(m, addr); t.blocks.at(id).fragment != 0 || t.profile.runs(id) > 0 {
		return id
	}
	return 0
}

// successors orders the two ways out of a block.
func (t *batch) successors(id blockID) (usual, other uint32) {
	b := t.blocks.at(id)
	if b.terminator.Kind == x86.Jump || b.terminator.Kind == x86.Branch && t.profile.mostlyTaken(id) {
		return b.target, b.fallThrough()
	}
	return b.fallThrough(), b.target
}

// finish emits what the queued doors lead to, and makes it reachable.
func (t *batch) finish() {
	for {
		d, ok := t.queue.pop()
		if !ok {
			break
		}
		t.emitQueued(d)
	}
	t.hugeUpTo = useHugePages(t.file, t.hugeUpTo, len(t.asm.Code))
	for _, l := range t.pads {
		b := t.blocks.at(l.block)
		t.publish(t.modules[b.module].tableEntry(b.addr), l.at-CodeBase)
	}
}
