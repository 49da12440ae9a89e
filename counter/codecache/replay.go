package codecache

import (
	"slices"
	"sync/atomic"

	"tracker/counter/heap"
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
	next   stepID
	enters heap.Signature // of the allocator's function that starts here, in a HeapLogged cache
}

func (r *replaySteps) reserve(a *arena) {
	r.steps.reserve(a, 16*maxCounters)
	r.ofFragment = allocate[atomic.Int32](a, 2*maxCounters)
}

// A Shadow is what follows a thread's path. All stacks of a cache must have one Table.
type Shadow struct {
	Stack *stacks.Stack
	Heap  *heap.Thread // nil unless the cache is HeapLogged
}

// Replay empties a thread's log into its shadow. The thread must be stopped, and have run all that it logged but
// for an overcount. Call it after ReadSymbols for the thread's modules.
func (c *Cache) Replay(a *Area, over Overcount, shadow Shadow) {
	records := a.records()
	c.replayRecords(a, records, uint32(over.Instructions), shadow)
	a.Logged, a.replayed = 0, 0
}

// ReplayRunning is Replay for a thread that need not be stopped. It leaves the last record for later.
func (c *Cache) ReplayRunning(a *Area, shadow Shadow) {
	if records := a.records(); len(records) > a.replayed+1 {
		last := len(records) - 1
		c.replayRecords(a, records[:last], records[last].skipped, shadow)
		a.replayed = last
	}
}

// Advanced reports whether ReplayRunning has anything to do.
func (a *Area) Advanced() bool { return len(a.records()) > a.replayed+1 }

func (a *Area) records() []logRecord {
	return a.log[:min(atomic.LoadUint64(&a.Logged), logSize)/uint64(recordSize)]
}

func (c *Cache) replayRecords(a *Area, records []logRecord, lastSkipped uint32, shadow Shadow) {
	c.mu.Lock()
	last := c.fragments.last
	c.mu.Unlock()
	stack := shadow.Stack
	for i := a.replayed; i < len(records); i++ {
		r := records[i]
		if r.to <= 0 || r.to > last {
			return // the program has overwritten the log
		}
		skipped := lastSkipped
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
		if shadow.Heap != nil {
			shadow.Heap.Branch(a.result(i))
		}
		for first, left := id, int64(c.fragments.at(r.to).traceLen)-int64(skipped); left > 0 && id != 0; {
			s := c.replay.steps.at(id)
			stack.Run(&s.Step, uint32(min(left, int64(s.Instructions))))
			if s.enters != heap.NotAllocator && id == first {
				shadow.Heap.Enter(s.enters, a.arguments(i))
			}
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
		s.next = first
		if next := r.steps.at(first); first != 0 && s.Join(next.Step) {
			s.next = next.next
		}
		first = r.steps.add(s)
	}
	r.ofFragment[id].Store(int32(first))
	return first
}

var transfers = map[x86.Kind]stacks.Transfer{
	x86.Call: stacks.Call, x86.IndirectCall: stacks.Call, x86.Return: stacks.Return,
	x86.IndirectJump: stacks.IndirectJump,
}

// stepsOfBlock cuts a block where its function or its source line changes.
func (c *Cache) stepsOfBlock(b *block, table *stacks.Table) (steps []step) {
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
		s := step{Step: table.Step(extent.Symbol, frames, addr)}
		s.Instructions, s.Entry = uint32(before-left), extent.Entry
		if c.mode == HeapLogged && extent.Entry {
			if f := m.symbols.Allocator()[extent.Symbol]; f != nil {
				s.enters = f.Signature
			}
		}
		if left == 0 {
			s.Exit = transfers[b.terminator.Kind]
		}
		steps = append(steps, s)
	}
	return steps
}
