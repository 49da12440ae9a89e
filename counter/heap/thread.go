package heap

import (
	"math/bits"

	"tracker/counter/stacks"
)

// A Thread follows one thread into and out of the allocator.
type Thread struct {
	heap  *Heap
	stack *stacks.Stack
	pages Pages
	call  call // the outermost one that has not returned
}

type call struct {
	signature Signature
	sp        uint64
	args      [3]uint64
	node      stacks.NodeID
}

// NewThread adds a thread to the process.
func (h *Heap) NewThread(stack *stacks.Stack, pages Pages) *Thread {
	h.threads++
	return &Thread{heap: h, stack: stack, pages: pages}
}

// InAllocator reports whether a call of the allocator has yet to return.
func (t *Thread) InAllocator() bool { return t.call.signature != NotAllocator }

// Enter records that the function on top of the stack, which is the allocator's, has just begun.
func (t *Thread) Enter(s Signature, args [3]uint64) {
	if t.InAllocator() {
		return
	}
	t.call = call{signature: s, sp: t.stack.SP, args: args}
	if s != likeFree {
		t.call.node = t.stack.Node()
	}
}

// Branch records a transfer of control, before the stack takes its next step. result is what a return would give.
func (t *Thread) Branch(result uint64) {
	if !t.InAllocator() || t.stack.SP <= t.call.sp {
		return
	}
	if t.stack.Returning() { // and not unwinding
		t.finish(result)
	}
	t.call = call{}
}

// finish changes the heap at the end of a call, so a block is held for as long as free takes to give its pages back.
func (t *Thread) finish(result uint64) {
	args := t.call.args
	var old, size uint64
	switch t.call.signature {
	case likeFree:
		t.heap.free(t, args[0])
		return
	case likeMalloc:
		size = args[0]
	case likeCalloc:
		size = product(args[0], args[1])
	case likeMemalign:
		size = args[1]
	case likeRealloc:
		old, size = args[0], args[1]
	case likeReallocArray:
		old, size = args[0], product(args[1], args[2])
	case likePosixMemalign:
		return // its block is in memory that may have been overwritten since
	}
	if result != 0 || size == 0 {
		t.heap.free(t, old)
	}
	if result != 0 {
		t.heap.allocate(t, result, size)
	}
}

// product does not wrap around to zero.
func product(count, size uint64) uint64 {
	overflow, low := bits.Mul64(count, size)
	return low | overflow
}

// Map records that the thread's system call has mapped private memory. What the allocator maps is held by its blocks.
func (t *Thread) Map(start, end uint64) {
	t.Unmap(start, end)
	if !t.InAllocator() && start < end {
		t.heap.addMapping(&extent{start: start, end: end, node: t.stack.Node()})
	}
}

// Unmap records that the thread's system call has removed or replaced any mappings in a range.
func (t *Thread) Unmap(start, end uint64) {
	t.heap.pages = t.pages
	t.heap.cutMappings(start, end)
}

// Discard records that the thread's system call has given back pages that stay mapped.
func (t *Thread) Discard() { t.heap.discarded = t.heap.discarded || !t.InAllocator() }
