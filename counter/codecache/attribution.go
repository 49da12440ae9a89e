package codecache

import (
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
	allocators map[*Module]heap.Allocator

	// These are zero between threads.
	flows        []uint64       // how often each span was counted
	instructions []uint64       // by function index
	graph        heap.CallGraph // but for its Allocator
}

type spanID int32

// A span is the start of a trace, as far as the trace stays in one call of one function.
type span struct {
	function int32  // an index into symbols and costs
	insts    uint32 // zero for a span that only marks a call; see withCall
	callee   int32  // of that call
	next     spanID // always a lower ID
	entry    bool   // it starts a call of the function
}

type edgeSpans struct{ enters, leaves spanID }

func (attr *attribution) reserve(a *arena) {
	const most = 3 * maxCounters
	attr.spans.reserve(a, most)
	attr.ofFragment = allocate[spanID](a, 2*maxCounters)
	attr.ofEdge = allocate[edgeSpans](a, maxCounters)
	attr.flows = allocate[uint64](a, most)
	attr.indexes = map[measure.Symbol]int32{}
	attr.allocators = map[*Module]heap.Allocator{}
	attr.graph.Allocator = map[int32]*heap.Function{}
}

// Functions returns the cost of each function that a thread has run, in no order, and the thread's allocations. Call
// it before Collect, and after ReadSymbols for the thread's modules. overcounts says how often each Overcount occurred.
func (c *Cache) Functions(a *Area, overcounts map[Overcount]uint64) (_ []measure.Function, allocations uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	attr := &c.attribution
	for i, count := range a.counts[:len(c.counters.weights)] {
		if count == 0 {
			continue
		}
		s := &attr.ofEdge[i]
		if *s == (edgeSpans{}) {
			e := c.counters.edges.at(int32(i + 1))
			*s = edgeSpans{c.spanAfter(e.from, e.to), c.spanAfter(e.from, c.fragments.at(e.from).next)}
		}
		attr.flows[s.enters] += count
		attr.flows[s.leaves] -= count
	}
	for over, times := range overcounts {
		c.subtract(over, times)
	}
	attr.propagate()
	defer attr.reset()
	return attr.functions(), attr.graph.Allocations()
}

func (c *Cache) subtract(over Overcount, times uint64) {
	attr := &c.attribution
	ran := uint64(c.fragments.at(over.trace).traceLen) - over.Instructions
	id := c.spanOf(over.trace)
	for ran > 0 {
		s := attr.spans.at(id)
		done := min(ran, uint64(s.insts))
		attr.instructions[s.function] -= times * (uint64(s.insts) - done)
		ran -= done
		id = s.next
		if call := attr.spans.at(id); id != 0 && call.insts == 0 && done == uint64(s.insts) {
			id = call.next
		}
	}
	attr.flows[id] -= times
}

// propagate pushes the flows to the ends of their traces.
func (attr *attribution) propagate() {
	for id := attr.spans.last; id > 0; id-- {
		flow := attr.flows[id]
		if flow == 0 {
			continue
		}
		s := attr.spans.at(id)
		attr.flows[id] = 0
		attr.flows[s.next] += flow
		attr.instructions[s.function] += flow * uint64(s.insts)
		if s.entry {
			attr.graph.Entered[s.function] += flow
		} else if s.insts == 0 {
			attr.graph.Calls = append(attr.graph.Calls, heap.Call{Caller: s.function, Callee: s.callee, Times: flow})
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
	if s.entry && b.terminator.Kind != x86.Call && c.extentAt(b, b.fallThrough()-1).Symbol == attr.symbols[s.function] {
		s.entry = false
		return attr.spans.add(s)
	}
	return c.withCall(from, to, id)
}

func (c *Cache) spanOf(id fragmentID) spanID {
	attr := &c.attribution
	if id != 0 && attr.ofFragment[id] == 0 {
		f := c.fragments.at(id)
		if b := c.blocks.at(f.block); !b.external {
			attr.ofFragment[id] = c.spanFrom(b, b.addr, uint32(b.insts), c.spanAfter(id, f.next))
		}
	}
	return attr.ofFragment[id]
}

// spanFrom prepends the last insts instructions of a block, which start at addr, to the span rest.
func (c *Cache) spanFrom(b *block, addr, insts uint32, rest spanID) spanID {
	attr, m := &c.attribution, c.modules[b.module]
	extent := c.extentAt(b, addr)
	s := span{function: attr.functionIndex(extent.Symbol), insts: insts, next: rest, entry: extent.Entry}
	if m.fileOffset(b.fallThrough()) > extent.End { // the block falls through into another function
		for s.insts = 0; s.insts < insts && m.fileOffset(addr) < extent.End; s.insts++ {
			addr += uint32(c.decoder.Decode(m.code(addr)).Len)
		}
		if s.insts < insts {
			s.next = c.spanFrom(b, addr, insts-s.insts, rest)
		}
	}
	if next := attr.spans.at(s.next); next.insts != 0 && next.function == s.function && !next.entry {
		s.insts += next.insts
		s.next = next.next
	}
	return attr.spans.add(s)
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
