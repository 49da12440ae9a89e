package heap

import (
	"slices"
	"sort"

	"tracker/counter/stacks"
)

// Pages tell which of a process's memory is private and has been written, in bytes. They give 0 once it has ended.
type Pages interface {
	Total() uint64
	// Within counts the whole of each page that is in a range, or partly so.
	Within(start, end uint64) uint64
}

// A Heap is the blocks and the mappings that one process holds. It lags behind the process, and catches up in
// batches. The process must not give pages back between two of them.
type Heap struct {
	peak
	pages   Pages // of the thread that is stopped
	threads int   // that it has ever had

	small    map[uint64]smallBlock // by address
	large    map[uint64]*extent
	mappings []*extent // in order
	partial  map[*extent]bool

	// The calls of several threads are seen out of order. These are by address.
	earlyFrees map[uint64][]*Thread // whose blocks are yet to be seen
	lateFrees  map[uint64]int       // to come, for blocks that have been replaced

	grown     uint64 // how far the total has risen since the partial extents were measured
	discarded bool   // any extent may have lost pages since then
}

type smallBlock struct {
	node  stacks.NodeID
	bytes uint32
}

// An extent is a large block or a mapping. Only its written pages count.
type extent struct {
	start, end, bytes uint64
	node              stacks.NodeID
}

// A block of this size has a page that nothing else writes.
const leastLarge = 8 << 10

// New returns the empty heap of a new process.
func New() *Heap {
	return &Heap{
		small: map[uint64]smallBlock{}, large: map[uint64]*extent{}, partial: map[*extent]bool{},
		earlyFrees: map[uint64][]*Thread{}, lateFrees: map[uint64]int{},
	}
}

// CatchUp runs replay, which reports what the threads have done since the last batch. The thread t is stopped, and
// alone says that no other has anything to report.
func (t *Thread) CatchUp(alone bool, replay func()) {
	const tolerance = 1024 // of the total: measuring at every batch would be slow
	h, total := t.heap, t.pages.Total()
	h.pages = t.pages
	h.grown += total - min(total, h.total)
	h.startBatch(total, alone)
	if h.grown > total/tolerance || h.discarded {
		h.measureAgain()
	}
	h.consider(t.stack)
	replay()
	h.endBatch()
}

func (h *Heap) measureAgain() {
	if h.discarded {
		for _, e := range h.large {
			h.partial[e] = true
		}
		for _, e := range h.mappings {
			h.partial[e] = true
		}
	}
	for e := range h.partial {
		h.measure(e)
	}
	h.grown, h.discarded = 0, false
}

func (h *Heap) measure(e *extent) {
	bytes := min(h.pages.Within(e.start, e.end), e.end-e.start)
	h.charge(e.node, bytes-e.bytes, 0)
	e.bytes = bytes
	if bytes == e.end-e.start {
		delete(h.partial, e)
	}
}

func (h *Heap) hold(e *extent) {
	h.charge(e.node, 0, +1)
	h.partial[e] = true
	h.measure(e)
}

func (h *Heap) release(e *extent) {
	h.charge(e.node, -e.bytes, -1)
	delete(h.partial, e)
}

// footprint is what a small block takes from glibc, and near enough from any allocator.
func footprint(size uint64) uint64 {
	const header, alignment, least = 8, 16, 32
	return max((size+header+alignment-1)&^(alignment-1), least)
}

func (h *Heap) allocate(t *Thread, addr, size uint64) {
	if i := slices.IndexFunc(h.earlyFrees[addr], func(by *Thread) bool { return by != t }); i >= 0 {
		h.earlyFrees[addr] = slices.Delete(h.earlyFrees[addr], i, i+1)
		return
	}
	if h.remove(addr) && h.threads > 1 {
		h.lateFrees[addr]++
	}
	// An allocator may have mapped its memory before its first call.
	if i := h.mappingAfter(addr); i < len(h.mappings) && h.mappings[i].start <= addr {
		h.cutMappings(h.mappings[i].start, h.mappings[i].end)
	}
	if size < leastLarge {
		h.small[addr] = smallBlock{t.call.node, uint32(footprint(size))}
		h.charge(t.call.node, footprint(size), +1)
	} else {
		h.large[addr] = &extent{start: addr, end: addr + size, node: t.call.node}
		h.hold(h.large[addr])
	}
	h.consider(t.stack)
}

func (h *Heap) free(t *Thread, addr uint64) {
	switch {
	case addr == 0:
	case h.lateFrees[addr] > 0:
		h.lateFrees[addr]--
	case !h.remove(addr) && h.threads > 1:
		h.earlyFrees[addr] = append(h.earlyFrees[addr], t)
	}
}

// remove reports whether there was a block at an address.
func (h *Heap) remove(addr uint64) bool {
	if b, held := h.small[addr]; held {
		h.charge(b.node, -uint64(b.bytes), -1)
		delete(h.small, addr)
		return true
	}
	e, held := h.large[addr]
	if held {
		h.release(e)
		delete(h.large, addr)
	}
	return held
}

// mappingAfter returns the index of the first mapping that ends after an address.
func (h *Heap) mappingAfter(addr uint64) int {
	return sort.Search(len(h.mappings), func(i int) bool { return h.mappings[i].end > addr })
}

func (h *Heap) addMapping(e *extent) {
	h.mappings = slices.Insert(h.mappings, h.mappingAfter(e.start), e)
	h.hold(e)
}

func (h *Heap) cutMappings(start, end uint64) {
	for start < end {
		i := h.mappingAfter(start)
		if i == len(h.mappings) || h.mappings[i].start >= end {
			return
		}
		e := h.mappings[i]
		h.mappings = slices.Delete(h.mappings, i, i+1)
		h.release(e)
		if e.start < start {
			h.addMapping(&extent{start: e.start, end: start, node: e.node})
		}
		if e.end > end {
			h.addMapping(&extent{start: end, end: e.end, node: e.node})
		}
	}
}
