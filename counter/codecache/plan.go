package codecache

import (
	"io"

	"tracker/counter/x86"
)

type copyID int32

// A blockCopy is one translation of a block.
//
// A copy has no counter of its own. It has at most one usual successor, next,
// so it starts a path of known length, and every other way into it is a door
// with a counter. A door pays for the whole path ahead, less the rest of the
// path that it leaves. The usual edges therefore cost nothing.
type blockCopy struct {
	block     blockID
	next      copyID // always a lower ID, so paths end
	ahead     uint32 // instructions in this block and along next
	body      uint32 // its address, once it is emitted
	callEntry uint32 // where a call that is a usual edge enters
}

// A batch is the code that is added to the cache in one go.
type batch struct {
	*Cache
	process io.ReaderAt // nil when reorganizing
	profile *profile    // nil on first translation
	older   copyID      // the last copy from before this batch
	budget  int         // instructions that may still be translated before they are needed

	queue    doorQueue
	landings []landing // for the table, once the code is complete
}

type landing struct {
	block blockID
	at    uint32
}

// speculation balances the cost of a trap against that of translating side
// paths that never run.
const speculation = 1500

func (c *Cache) newBatch(process io.ReaderAt, p *profile) *batch {
	return &batch{Cache: c, process: process, profile: p, older: c.copies.last, budget: speculation}
}

// plan gives a block a copy, with the path ahead of it. It gives 0 for a block
// whose path is being planned, which is how a cycle gets its door.
func (t *batch) plan(id blockID) copyID {
	b := t.blocks.at(id)
	if id == 0 || b.planning {
		return 0
	}
	if b.copy > t.older || b.copy != 0 && t.profile.runs(id) == 0 {
		return b.copy
	}
	b.planning = true
	next := t.plan(t.usualSuccessor(id))
	b.planning = false
	t.budget -= int(b.insts)
	b.copy = t.copies.add(blockCopy{block: id, next: next, ahead: uint32(b.insts) + t.copies.at(next).ahead})
	return b.copy
}

func (t *batch) usualSuccessor(id blockID) blockID {
	b := t.blocks.at(id)
	m := t.modules[b.module]
	switch b.end.Kind {
	case x86.Plain, x86.Jump, x86.Branch, x86.CountBranch:
		usual, _ := t.successors(id)
		return t.blockAt(m, usual, t.process)
	case x86.Call:
		return t.translated(m, b.target)
	}
	return 0
}

// translated is the block at addr if it has a copy or the profile calls for one, or else 0.
func (t *batch) translated(m *Module, addr uint32) blockID {
	if id := t.decoded(m, addr); t.blocks.at(id).copy != 0 || t.profile.runs(id) > 0 {
		return id
	}
	return 0
}

// successors orders the two ways out of a block.
func (t *batch) successors(id blockID) (usual, other uint32) {
	b := t.blocks.at(id)
	if b.end.Kind == x86.Jump || b.end.Kind == x86.Branch && t.profile.mostlyTaken(id) {
		return b.target, b.follower()
	}
	return b.follower(), b.target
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
	for _, l := range t.landings {
		b := t.blocks.at(l.block)
		t.publish(t.modules[b.module].entry(b.addr), l.at-CodeBase)
	}
}
