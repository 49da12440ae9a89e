package codecache

import (
	"math/bits"

	"tracker/counter/heap"
	"tracker/counter/symbols"
	"tracker/counter/x86"
	"tracker/measure"
)

// attribution divides a thread's count among functions. A counted edge adds one trace and subtracts another, so it
// is enough to know the functions along each trace. They are looked up when the edge first has a count.
type attribution struct {
	spans      list[spanID, span]
	ofFragment []spanID
	ofEdge     []edgeSpans
	indexes    map[measure.Symbol]int32
	symbols    []measure.Symbol
	allocators []moduleAllocator // by module
	recent     knownExtent       // neighbouring edges tend to be in one function

	// These are zero between threads.
	tallies      []tally        // by span
	instructions []uint64       // by function index
	graph        heap.CallGraph // but for its Allocator
}

type spanID int32

// A span is the part of a trace that stays in one call of one function. It is known by its end, so the traces that
// lead to that end from within the function share it.
type span struct {
	function int32  // an index into symbols and instructions
	next     spanID // always a lower ID
	after    uint32 // instructions along next
	calls    int32  // the callee of a span that only marks a call (see withCall), or else one of these:
}

const (
	noCall      = -1
	ownFunction = -2 // the span starts a call of its function
)

func (s *span) marksCall() bool { return s.calls > noCall }

// A tally sums the traces that start in a span.
type tally struct{ times, instructions uint64 }

func (t *tally) add(times, length uint64) {
	t.times += times
	t.instructions += times * length
}

// edgeSpans are in one function, so that the edge's weight can stand for the lengths of both traces.
type edgeSpans struct{ enters, leaves spanID }

type knownExtent struct {
	module     *Module
	start, end uint64 // offsets in the file
	function   int32
	entry      bool // at start
}

func (attr *attribution) reserve(a *arena) {
	const most = 3 * maxCounters
	attr.spans.reserve(a, most)
	attr.ofFragment = allocate[spanID](a, 2*maxCounters)
	attr.ofEdge = allocate[edgeSpans](a, maxCounters)
	attr.tallies = allocate[tally](a, most)
	attr.indexes = map[measure.Symbol]int32{}
	attr.graph.Allocator = map[int32]*heap.Function{}
}

// Functions returns the cost of each function that a thread has run, in no order, and the thread's allocations. Call
// it before Collect, and after ReadSymbols for the thread's modules. overcounts says how often each Overcount occurred.
func (c *Cache) Functions(a *Area, overcounts map[Overcount]uint64) (_ []measure.Function, allocations uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	attr := &c.attribution
	c.tallyEdges(a.counts[:len(c.counters.weights)])
	for over, times := range overcounts {
		c.subtract(over, times)
	}
	attr.propagate()
	defer attr.reset()
	return attr.functions(), attr.graph.Allocations()
}

func (c *Cache) tallyEdges(counts []uint64) {
	attr := &c.attribution
	ofEdge, tallies, weights := attr.ofEdge, attr.tallies, c.counters.weights
	for first := 0; first < len(counts); first += 64 {
		for set := nonzero(counts[first:min(first+64, len(counts))]); set != 0; set &= set - 1 {
			i := first + bits.TrailingZeros64(set)
			if ofEdge[i].enters == 0 {
				ofEdge[i] = c.spansOf(c.counters.edges.at(int32(i + 1)))
			}
			s, count := ofEdge[i], counts[i]
			tallies[s.enters].add(count, uint64(weights[i])) // a negative weight wraps around
			tallies[s.leaves].times -= count
		}
	}
}

// nonzero has a bit for each of up to 64 counts, since a branch on each count would often be mispredicted. Inlined,
// its loop runs out of registers and takes several times as long.
//
//go:noinline
func nonzero(counts []uint64) (set uint64) {
	for _, count := range counts {
		set = 2*set + (count|-count)>>63
	}
	return bits.Reverse64(set) >> (64 - len(counts))
}

func (c *Cache) spansOf(e *countedEdge) edgeSpans {
	attr, rest := &c.attribution, c.fragments.at(e.from).next
	s := edgeSpans{c.spanAfter(e.from, e.to), c.spanAfter(e.from, rest)}
	switch enters, leaves := attr.spans.at(s.enters), attr.spans.at(s.leaves); {
	case s.leaves == 0:
	case s.enters == 0:
		s.enters = attr.spans.add(span{function: leaves.function, calls: noCall})
	case enters.function != leaves.function:
		s.leaves = attr.spans.add(span{enters.function, s.leaves, c.fragments.at(rest).traceLen, noCall})
	}
	return s
}

func (c *Cache) subtract(over Overcount, times uint64) {
	attr := &c.attribution
	id, left := c.spanOf(over.trace), uint64(c.fragments.at(over.trace).traceLen)
	for left > over.Instructions { // the span has begun
		s := attr.spans.at(id)
		id, left = s.next, uint64(s.after)
		if left < over.Instructions {
			attr.instructions[s.function] -= times * (over.Instructions - left)
		} else if call := attr.spans.at(id); id != 0 && call.marksCall() {
			id = call.next
		}
	}
	attr.tallies[id].add(-times, left)
}

// propagate pushes the tallies to the ends of their traces.
func (attr *attribution) propagate() {
	spans, tallies, instructions := attr.spans.items, attr.tallies, attr.instructions
	for id := attr.spans.last; id > 0; id-- {
		t := tallies[id]
		if t.times|t.instructions == 0 {
			continue
		}
		s := &spans[id]
		tallies[id] = tally{}
		tallies[s.next].add(t.times, uint64(s.after))
		instructions[s.function] += t.instructions - t.times*uint64(s.after)
		if s.calls == ownFunction {
			attr.graph.Entered[s.function] += t.times
		} else if s.marksCall() && t.times != 0 {
			attr.graph.Calls = append(attr.graph.Calls, heap.Call{Caller: s.function, Callee: s.calls, Times: t.times})
		}
	}
}

func (attr *attribution) functions() []measure.Function {
	ran := 0
	for _, instructions := range attr.instructions {
		if instructions != 0 {
			ran++
		}
	}
	functions := make([]measure.Function, 0, ran)
	for i, instructions := range attr.instructions {
		if instructions != 0 {
			functions = append(functions, measure.Function{
				Symbol: attr.symbols[i], Instructions: instructions, Calls: attr.graph.Entered[i],
			})
		}
	}
	return functions
}

func (attr *attribution) reset() {
	clear(attr.instructions)
	clear(attr.graph.Entered)
	attr.graph.Calls = attr.graph.Calls[:0]
}

// spanAfter is the first span of a fragment that is reached from another. A jump back to the start of a function
// is a loop, not a call.
func (c *Cache) spanAfter(from, to fragmentID) spanID {
	attr, id := &c.attribution, c.spanOf(to)
	if from == 0 {
		return id
	}
	s, b := *attr.spans.at(id), c.blocks.at(c.fragments.at(from).block)
	if s.calls == ownFunction && b.terminator.Kind != x86.Call &&
		c.knownExtentAt(b, b.fallThrough()-1).function == s.function {
		s.calls = noCall
		return attr.spans.add(s)
	}
	return c.withCall(b, to, id)
}

func (c *Cache) spanOf(id fragmentID) spanID {
	attr := &c.attribution
	if id != 0 && attr.ofFragment[id] == 0 {
		f := c.fragments.at(id)
		if b := c.blocks.at(f.block); !b.external {
			rest := c.spanAfter(id, f.next)
			attr.ofFragment[id] = c.spanFrom(b, b.addr, f.traceLen, f.traceLen-uint32(b.insts), rest)
		}
	}
	return attr.ofFragment[id]
}

// spanFrom prepends a block from addr on to the span rest. The trace has so many instructions left at addr, and so
// many after the block.
func (c *Cache) spanFrom(b *block, addr, left, after uint32, rest spanID) spanID {
	attr, m := &c.attribution, c.modules[b.module]
	extent := c.knownExtentAt(b, addr)
	s := span{extent.function, rest, after, noCall}
	if extent.entry && m.fileOffset(addr) == extent.start {
		s.calls = ownFunction
	}
	if m.fileOffset(b.fallThrough()) > extent.end { // the block falls through into another function
		for ; left > after && m.fileOffset(addr) < extent.end; left-- {
			addr += uint32(c.decoder.Decode(m.code(addr)).Len)
		}
		if left > after {
			s.next, s.after = c.spanFrom(b, addr, left, after, rest), left
		}
	}
	if next := attr.spans.at(s.next); s.next != 0 && next.function == s.function && next.calls == noCall {
		if s.calls == noCall {
			return s.next
		}
		s.next, s.after = next.next, next.after
	}
	return attr.spans.add(s)
}

func (c *Cache) knownExtentAt(b *block, addr uint32) knownExtent {
	attr, m := &c.attribution, c.modules[b.module]
	if e, offset := &attr.recent, m.fileOffset(addr); e.module != m || offset < e.start || offset >= e.end {
		extent := m.symbols.Around(offset)
		*e = knownExtent{m, extent.Start, extent.End, attr.functionIndex(extent.Symbol), extent.Entry}
	}
	return attr.recent
}

func (c *Cache) extentAt(b *block, addr uint32) symbols.Extent {
	m := c.modules[b.module]
	return m.symbols.At(m.fileOffset(addr))
}

func (attr *attribution) functionIndex(symbol measure.Symbol) int32 {
	index, known := attr.indexes[symbol]
	if !known {
		index = int32(len(attr.symbols))
		attr.indexes[symbol] = index
		attr.symbols = append(attr.symbols, symbol)
		attr.instructions = append(attr.instructions, 0)
		attr.graph.Entered = append(attr.graph.Entered, 0)
	}
	return index
}
