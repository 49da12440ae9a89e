package codecache

import (
	"tracker/counter/symbols"
	"tracker/counter/x86"
	"tracker/measure"
)

// A attribution shares a thread's count out among functions. A door pays for one path
// and takes back another, so it is enough to know the functions along each path.
// That is worked out when a door is first seen to have been taken.
type attribution struct {
	spans      list[spanID, span]
	ofFragment []spanID
	ofEdge     []edgeSpans
	indexes    map[measure.Symbol]int32
	symbols    []measure.Symbol

	// These are zero between threads.
	flows []uint64 // how often each stretch was paid for
	costs []cost   // of each function
}

type spanID int32

// A span is the start of a path, as far as it stays in one call of one function.
type span struct {
	function int32
	insts    uint32
	next     spanID // always a lower ID
	entry    bool
}

type edgeSpans struct{ enters, leaves spanID }

type cost struct{ instructions, calls uint64 }

// A Overcount is the end of a path, which was counted but has not run.
type Overcount struct {
	Instructions uint64
	trace        fragmentID
}

func (c *Cache) wholeTrace(id fragmentID) Overcount {
	return Overcount{uint64(c.fragments.at(id).traceLen), id}
}

func (c *Cache) traceAfter(id fragmentID) Overcount { return c.wholeTrace(c.fragments.at(id).next) }

func (l *attribution) reserve(a *arena) {
	const most = 3 * maxCounters
	l.spans.reserve(a, most)
	l.ofFragment, l.ofEdge, l.flows = allocate[spanID](a, 2*maxCounters), allocate[edgeSpans](a, maxCounters), allocate[uint64](a, most)
	l.indexes = map[measure.Symbol]int32{}
}

// Functions gives the cost of each function that a thread has run, in no order.
// It comes before Collect, and needs the symbols of the thread's modules. The
// debts say how many times the thread left each of them unpaid.
func (c *Cache) Functions(a *Area, debts map[Overcount]uint64) []measure.Function {
	c.mu.Lock()
	defer c.mu.Unlock()
	l := &c.attribution
	for i, count := range a.counts[:len(c.counters.weights)] {
		if count == 0 {
			continue
		}
		s := &l.ofEdge[i]
		if *s == (edgeSpans{}) {
			d := c.counters.edges.at(int32(i + 1))
			*s = edgeSpans{c.spanAfter(d.from, d.to), c.spanAfter(d.from, c.fragments.at(d.from).next)}
		}
		l.flows[s.enters] += count
		l.flows[s.leaves] -= count
	}
	for debt, times := range debts {
		c.subtract(debt, times)
	}
	return l.propagate()
}

func (c *Cache) subtract(debt Overcount, times uint64) {
	l, ran := &c.attribution, uint64(c.fragments.at(debt.trace).traceLen)-debt.Instructions
	id := c.spanOf(debt.trace)
	for ran > 0 {
		s := l.spans.at(id)
		done := min(ran, uint64(s.insts))
		l.costs[s.function].instructions -= times * (uint64(s.insts) - done)
		id, ran = s.next, ran-done
	}
	l.flows[id] -= times
}

// propagate follows the flows to the ends of their paths.
func (l *attribution) propagate() []measure.Function {
	for id := l.spans.last; id > 0; id-- {
		flow := l.flows[id]
		if flow == 0 {
			continue
		}
		s := l.spans.at(id)
		l.flows[id] = 0
		l.flows[s.next] += flow
		l.costs[s.function].instructions += flow * uint64(s.insts)
		if s.entry {
			l.costs[s.function].calls += flow
		}
	}
	ran := 0
	for _, c := range l.costs {
		if c.instructions != 0 {
			ran++
		}
	}
	functions := make([]measure.Function, 0, ran)
	for i, c := range l.costs {
		if c.instructions != 0 {
			functions = append(functions, measure.Function{Symbol: l.symbols[i], Instructions: c.instructions, Calls: c.calls})
		}
	}
	clear(l.costs)
	return functions
}

// spanAfter is the path of one copy when it is reached from another. A jump
// back to the start of a function is a loop, and no entry.
func (c *Cache) spanAfter(from, to fragmentID) spanID {
	id := c.spanOf(to)
	s := *c.attribution.spans.at(id)
	if from == 0 || !s.entry {
		return id
	}
	if b := c.blocks.at(c.fragments.at(from).block); b.terminator.Kind == x86.Call || c.extentAt(b, b.fallThrough()-1).Symbol != c.attribution.symbols[s.function] {
		return id
	}
	s.entry = false
	return c.attribution.spans.add(s)
}

func (c *Cache) spanOf(id fragmentID) spanID {
	l := &c.attribution
	if id != 0 && l.ofFragment[id] == 0 {
		copied := c.fragments.at(id)
		if b := c.blocks.at(copied.block); !b.external {
			l.ofFragment[id] = c.spanFrom(b, b.addr, uint32(b.insts), c.spanAfter(id, copied.next))
		}
	}
	return l.ofFragment[id]
}

// spanFrom puts the last instructions of a block, from addr on, before a path.
func (c *Cache) spanFrom(b *block, addr, insts uint32, path spanID) spanID {
	l, m, extent := &c.attribution, c.modules[b.module], c.extentAt(b, addr)
	s := span{function: l.functionIndex(extent.Symbol), insts: insts, next: path, entry: extent.Entry}
	if m.fileOffset(b.fallThrough()) > extent.End { // it runs on into another function
		for s.insts = 0; s.insts < insts && m.fileOffset(addr) < extent.End; s.insts++ {
			addr += uint32(c.decoder.Decode(m.code(addr)).Len)
		}
		if s.insts < insts {
			s.next = c.spanFrom(b, addr, insts-s.insts, path)
		}
	}
	if next := l.spans.at(s.next); s.next != 0 && next.function == s.function && !next.entry {
		s.insts, s.next = s.insts+next.insts, next.next
	}
	return l.spans.add(s)
}

func (c *Cache) extentAt(b *block, addr uint32) symbols.Extent {
	m := c.modules[b.module]
	return m.symbols.At(m.fileOffset(addr))
}

func (l *attribution) functionIndex(symbol measure.Symbol) int32 {
	number, known := l.indexes[symbol]
	if !known {
		number = int32(len(l.symbols))
		l.indexes[symbol], l.symbols, l.costs = number, append(l.symbols, symbol), append(l.costs, cost{})
	}
	return number
}
