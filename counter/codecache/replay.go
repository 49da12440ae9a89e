package codecache

import (
	"slices"
	"sync/atomic"

	"tracker/counter/stacks"
	"tracker/counter/x86"
)

// replaySteps describe each trace that has been replayed. Threads read them without the cache's lock.
type replaySteps struct {
	steps      list[stepID, step]
	ofFragment []atomic.Int32 // the first step of the fragment's trace, once it is known
}

type stepID int32

type step struct {
	stacks.Step
	next stepID
}

func (r *replaySteps) reserve(a *arena) {
	r.steps.reserve(a, 16*maxCounters)
	r.ofFragment = allocate[atomic.Int32](a, 2*maxCounters)
}

// Replay empties a thread's log into its stack. The thread must be stopped, and have run all that it logged but
// for an overcount. Call it after ReadSymbols for the thread's modules. All stacks must have one Table.
func (c *Cache) Replay(a *Area, over Overcount, stack *stacks.Stack) {
	c.mu.Lock()
	last := c.fragments.last
	c.mu.Unlock()
	records := a.log[:min(a.Logged, logSize)/uint64(recordSize)]
	a.Logged = 0
	for i, r := range records {
		if r.to <= 0 || r.to > last {
			return // the program has overwritten the log
		}
		skipped := uint32(over.Instructions)
		if i+1 < len(records) {
			skipped = records[i+1].skipped
		}
		id := stepID(c.replay.ofFragment[r.to].Load())
		if id == 0 {
			c.mu.Lock()
			id = c.stepsOf(r.to, stack.Table())
			c.mu.Unlock()
		}
		stack.SP = r.sp
		for left := int64(c.fragments.at(r.to).traceLen) - int64(skipped); left > 0 && id != 0; {
			s := c.replay.steps.at(id)
			stack.Run(&s.Step, uint32(min(left, int64(s.Instructions))))
			left -= int64(s.Instructions)
			id = s.next
		}
	}
}

func (c *Cache) stepsOf(id fragmentID, table *stacks.Table) stepID {
	r := &c.replay
	if known := r.ofFragment[id].Load(); id == 0 || known != 0 {
		return stepID(known)
	}
	f := c.fragments.at(id)
	first := c.stepsOf(f.next, table)
	for _, s := range slices.Backward(c.stepsOfBlock(c.blocks.at(f.block), table)) {
		if next := r.steps.at(first); first != 0 && s.Join(next.Step) {
			first = next.next
		}
		first = r.steps.add(step{s, first})
	}
	r.ofFragment[id].Store(int32(first))
	return first
}

var transfers = map[x86.Kind]stacks.Transfer{
	x86.Call: stacks.Call, x86.IndirectCall: stacks.Call, x86.Return: stacks.Return,
	x86.IndirectJump: stacks.IndirectJump,
}

// stepsOfBlock cuts a block where its function or its source line changes.
func (c *Cache) stepsOfBlock(b *block, table *stacks.Table) (steps []stacks.Step) {
	m := c.modules[b.module]
	for addr, left := b.addr, b.insts; left > 0; {
		extent, frames := c.extentAt(b, addr), m.symbols.LinesAt(m.fileOffset(addr))
		before := left
		for {
			addr += uint32(c.decoder.Decode(m.code(addr)).Len)
			left--
			offset := m.fileOffset(addr)
			if left == 0 || offset >= extent.End || !slices.Equal(frames, m.symbols.LinesAt(offset)) {
				break
			}
		}
		s := table.Step(extent.Symbol, frames, addr)
		s.Instructions, s.Entry = uint32(before-left), extent.Entry
		if left == 0 {
			s.Exit = transfers[b.terminator.Kind]
		}
		steps = append(steps, s)
	}
	return steps
}
