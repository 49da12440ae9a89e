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
	// A trace's first step has the ID of its fragment, so that most records take one load from memory.
	steps list[stepID, step]
	// ordinary has a bit for each fragment that is known to start no function of the allocator.
	ordinary []atomic.Uint32
}

type stepID int32

type step struct {
	stacks.Step
	next stepID

	// These are only for the first step of a trace.
	traceLen uint32         // atomic, and zero until the step is known
	enters   heap.Signature // of the allocator's function that starts here, in a HeapLogged cache
}

func (r *replaySteps) reserve(a *arena) {
	const fragments = 2 * maxCounters
	r.steps.reserve(a, fragments+16*maxCounters)
	r.steps.last = fragments
	r.ordinary = allocate[atomic.Uint32](a, fragments/32+1)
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

// A replayer takes a part of one thread's log.
type replayer struct {
	*Cache
	Shadow
	area        *Area
	records     []logRecord
	lastSkipped uint32
	firstSteps  []step // by fragment
}

// These are numbers of records, few enough for what they touch to stay in the CPU's first cache.
const (
	stackBatch = 256
	heapBatch  = 1024
)

func (c *Cache) replayRecords(a *Area, records []logRecord, lastSkipped uint32, shadow Shadow) {
	c.mu.Lock()
	p := replayer{c, shadow, a, records, lastSkipped, c.replay.steps.items[:c.fragments.last+1]}
	c.mu.Unlock()
	size, replay := stackBatch, p.forStacks
	if shadow.Heap != nil {
		size, replay = heapBatch, p.forHeap
	}
	for start, intact := a.replayed, true; intact && start < len(records); start += size {
		intact = replay(start, min(start+size, len(records)))
		shadow.Stack.Settle()
	}
}

// forStacks and forHeap report false if the program has overwritten the log.
func (p *replayer) forStacks(start, end int) bool {
	batch := p.records[start:end]
	for i := range batch { // in a loop of their own, the cache misses overlap
		if to := batch[i].to; !p.isKnown(to) {
			p.describe(to)
		}
	}
	for i := range batch {
		r := &batch[i]
		if !p.isKnown(r.to) && !p.describe(r.to) {
			return false
		}
		s := &p.firstSteps[r.to]
		p.Stack.SP = r.sp
		if left := int32(s.traceLen - p.skipped(start+i)); left > 0 {
			left -= p.Stack.Run(&s.Step, left)
			if s.next != 0 {
				p.runRest(s, left)
			}
		}
	}
	return true
}

// forHeap passes over each call that returns without reaching the allocator, as nearly all do.
func (p *replayer) forHeap(start, end int) bool {
	// For each record, the highest stack pointer after it, up to the next record that may enter the allocator.
	var highestAfter [heapBatch]uint64
	findHighest(highestAfter[:], p.records[start:end], p.replay.ordinary)
	for i := start; i < end; i++ {
		r := p.records[i]
		p.Stack.SP = r.sp
		if p.Heap.InAllocator() {
			p.Heap.Branch(p.area.result(i))
		}
		if p.Stack.Calling() && highestAfter[i-start] > r.sp {
			if last, skipped := p.skipCall(i, end); skipped {
				i = last
				continue
			}
		}
		if !p.isKnown(r.to) && !p.describe(r.to) {
			return false
		}
		s := &p.firstSteps[r.to]
		if left := int32(s.traceLen - p.skipped(i)); left > 0 {
			left -= p.Stack.Run(&s.Step, left)
			if s.enters != heap.NotAllocator {
				p.Heap.Enter(s.enters, p.area.arguments(i))
			}
			p.runRest(s, left)
		}
	}
	return true
}

func findHighest(highestAfter []uint64, batch []logRecord, ordinary []atomic.Uint32) {
	highestAfter = highestAfter[:len(batch)]
	var highest uint64
	for i := len(batch) - 1; i >= 0; i-- {
		r := &batch[i]
		if word := uint(r.to) / 32; word >= uint(len(ordinary)) || ordinary[word].Load()&(1<<(uint(r.to)%32)) == 0 {
			highestAfter[i], highest = 0, r.sp
			continue
		}
		highestAfter[i], highest = highest, max(highest, r.sp)
	}
}

// skipCall finds the last record of the call that starts at another. It refuses one that does not end by a return.
func (p *replayer) skipCall(first, end int) (last int, skipped bool) {
	sp, records := p.records[first].sp, p.records[:end]
	after := first + 1
	for after < len(records) && records[after].sp <= sp {
		after++
	}
	to := records[after-1].to
	if after == len(records) || records[after].skipped != 0 || !p.isKnown(to) {
		return 0, false
	}
	s := &p.firstSteps[to]
	for s.next != 0 {
		s = p.replay.steps.at(s.next)
	}
	return after - 1, p.Stack.SkipCall(&s.Step)
}

// skipped returns how many instructions of a record's trace did not run.
func (p *replayer) skipped(record int) uint32 {
	if next := uint(record + 1); next < uint(len(p.records)) {
		return p.records[next].skipped
	}
	return p.lastSkipped
}

// runRest runs some instructions from the end of a step on.
func (p *replayer) runRest(s *step, left int32) {
	for left > 0 && s.next != 0 {
		s = p.replay.steps.at(s.next)
		left -= p.Stack.Run(&s.Step, left)
	}
}

func (p *replayer) isKnown(id fragmentID) bool {
	return uint(id) < uint(len(p.firstSteps)) && atomic.LoadUint32(&p.firstSteps[id].traceLen) != 0
}

// describe finds the steps of a trace, and reports false if there is no such trace.
func (p *replayer) describe(id fragmentID) bool {
	if id <= 0 || int(id) >= len(p.firstSteps) {
		return false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stepsOf(id, p.Stack.Table())
	return true
}

// stepsOf returns 0 for a trace of no instructions.
func (c *Cache) stepsOf(id fragmentID, table *stacks.Table) stepID {
	steps, f := &c.replay.steps, c.fragments.at(id)
	if f.traceLen == 0 {
		return 0
	}
	first := steps.at(stepID(id))
	if first.traceLen != 0 {
		return stepID(id)
	}
	rest := c.stepsOf(f.next, table)
	for i, s := range slices.Backward(c.stepsOfBlock(c.blocks.at(f.block), table)) {
		s.next = rest
		if next := steps.at(rest); rest != 0 && s.Join(next.Step) {
			s.next = next.next
		}
		if i > 0 {
			rest = steps.add(s)
			continue
		}
		first.Step, first.next, first.enters = s.Step, s.next, s.enters
	}
	atomic.StoreUint32(&first.traceLen, f.traceLen)
	if first.enters == heap.NotAllocator {
		c.replay.ordinary[id/32].Or(1 << (id % 32))
	}
	return stepID(id)
}

var transfers = map[x86.Kind]stacks.Transfer{
	x86.Call: stacks.Call, x86.IndirectCall: stacks.Call, x86.Return: stacks.Return,
	x86.IndirectJump: stacks.IndirectJump,
}

// stepsOfBlock cuts a block where its function or its source line changes.
func (c *Cache) stepsOfBlock(b *block, table *stacks.Table) (steps []step) {
	m := c.modules[b.module]
	hasLines := m.symbols.HasLines()
	for addr, left := b.addr, b.insts; left > 0; {
		extent, frames := c.extentAt(b, addr), m.symbols.LinesAt(m.fileOffset(addr))
		before := left
		if !hasLines && m.fileOffset(b.fallThrough()) <= extent.End { // decoding is slow
			addr, left = b.fallThrough(), 0
		}
		for left > 0 {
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
