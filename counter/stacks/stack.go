// Package stacks follows the call stack of each thread through the instructions that it ran, and sums their cost
// in a call tree. It goes by the stack pointer, so exceptions and longjmp need no special treatment.
package stacks

import "tracker/measure"

// A Stack is the shadow of one thread's call stack.
type Stack struct {
	// SP is the thread's stack pointer. It must be up to date at the first step after each Transfer.
	SP uint64

	tree          *Tree
	frames        []frame
	depths        []int32 // how many frames each function has
	interruptions []interruption

	site     siteID   // of the last step
	transfer Transfer // that ended the last step
}

type frame struct {
	// sp is the address of the return address. A function that was jumped to shares it with the one that jumped.
	sp        uint64
	function  functionID
	caller    siteID
	node      NodeID // in a sparse tree, unplaced until it is needed
	base      NodeID // the last node that is not recursive
	jumpedTo  bool
	recursive bool
	// transparent is set for a PLT stub and the lazy binder, which are no callers of the function that they lead to.
	transparent bool
}

const unplaced NodeID = -1

// An interruption is the state that a signal handler returns to.
type interruption struct {
	depth    int
	site     siteID
	transfer Transfer
}

// NewStack returns the empty stack of a new thread.
func (t *Tree) NewStack() *Stack { return &Stack{tree: t} }

// Table numbers the steps that the stack takes.
func (s *Stack) Table() *Table { return s.tree.table }

// Run records that a step ran, but for any instructions beyond a limit. It returns how many ran.
func (s *Stack) Run(step *Step, limit int32) int32 {
	if s.transfer != None || len(s.frames) == 0 || s.top().function != step.function {
		s.arrive(step)
	}
	instructions, exit := int32(step.Instructions), step.Exit
	if limit < instructions {
		instructions, exit = limit, None
	}
	s.site, s.transfer = step.site, exit
	if t := s.tree; !t.sparse {
		id := s.top().node
		t.nodes[id].self += uint64(instructions)
		if step.place != 0 {
			t.chargeLine(id, step, uint32(instructions))
		}
	}
	return instructions
}

// Settle brings the tree up to date. Call it after every few hundred steps, and before anything else uses the tree.
func (s *Stack) Settle() {
	t := s.tree
	first := NodeID(t.settled)
	ids := t.settle()
	for i := len(s.frames) - 1; i >= 0 && s.frames[i].node >= first; i-- {
		f := &s.frames[i]
		f.node = ids[f.node-first]
		if f.base >= first {
			f.base = ids[f.base-first]
		}
	}
}

// Calling reports whether the last step ended with a call.
func (s *Stack) Calling() bool { return s.transfer == Call }

// SkipCall stands for all the steps of a call in a sparse tree. It reports false unless the last of them returns.
func (s *Stack) SkipCall(last *Step) bool {
	if last.Exit == Return {
		s.site, s.transfer = last.site, Return
	}
	return last.Exit == Return
}

// Returning reports whether the last step ended with a return.
func (s *Stack) Returning() bool { return s.transfer == Return }

// EnterHandler makes the next step a call from the last one.
func (s *Stack) EnterHandler() {
	s.interruptions = append(s.interruptions, interruption{len(s.frames), s.site, s.transfer})
	s.transfer = signal
}

// LeaveHandler undoes EnterHandler.
func (s *Stack) LeaveHandler() {
	if last := len(s.interruptions) - 1; last >= 0 {
		i := s.interruptions[last]
		s.interruptions = s.interruptions[:last]
		s.popTo(i.depth)
		s.site, s.transfer = i.site, i.transfer
	}
}

func (s *Stack) top() *frame { return &s.frames[len(s.frames)-1] }

// arrive makes the step's function the top of the stack.
func (s *Stack) arrive(step *Step) {
	const returnAddressSize = 8
	transfer := s.transfer
	if transfer == Return || transfer == IndirectJump {
		s.unwind()
	}
	switch {
	case len(s.frames) == 0 || transfer == Call:
		s.push(step, s.SP, s.site)
	case transfer == signal: // the frame must outlast the handler's return, until sigreturn
		s.push(step, s.SP+returnAddressSize, s.site)
	case s.top().function != step.function || transfer == IndirectJump && step.Entry:
		s.jump(step)
	}
}

// unwind drops the frames that the stack pointer has left.
func (s *Stack) unwind() {
	depth := len(s.frames)
	for depth > 0 && s.frames[depth-1].sp < s.SP {
		depth--
	}
	s.popTo(depth)
	for n := len(s.interruptions); n > 0 && s.interruptions[n-1].depth >= depth; n-- {
		s.interruptions = s.interruptions[:n-1] // the handler left by siglongjmp
	}
}

// jump handles a tail call, or a jump back from a part that was split off.
func (s *Stack) jump(step *Step) {
	from := s.top()
	for i := len(s.frames) - 2; !step.Entry && i >= 0 && s.frames[i].sp == from.sp; i-- {
		if s.frames[i].function == step.function && !from.transparent {
			s.popTo(i + 1)
			return
		}
	}
	sp, caller, jumpedTo, binding := from.sp, s.site, true, false
	switch {
	case from.transparent:
		caller, jumpedTo = from.caller, from.jumpedTo
		binding = s.SP < sp // a stub pushes arguments only for the lazy binder
		s.popTo(len(s.frames) - 1)
	case from.jumpedTo && from.recursive:
		s.popTo(len(s.frames) - 1) // a cycle of tail calls needs no stack
	}
	s.push(step, sp, caller)
	to := s.top()
	to.jumpedTo, to.transparent = jumpedTo, to.transparent || binding
}

func (s *Stack) push(step *Step, sp uint64, caller siteID) {
	for int(step.function) >= len(s.depths) {
		s.depths = append(s.depths, 0)
	}
	// The frame is filled in place: to copy fields that were just written would stall the CPU.
	s.frames = append(s.frames, frame{})
	f := s.top()
	f.sp, f.function, f.caller, f.node = sp, step.function, caller, unplaced
	f.recursive, f.transparent = s.depths[step.function] > 0, step.stub
	s.depths[step.function]++
	if !s.tree.sparse {
		s.place(len(s.frames)-1, step.Entry)
	}
}

// place finds the node of the frame at a depth. The frames above it have theirs.
func (s *Stack) place(depth int, isCall bool) {
	f := &s.frames[depth]
	key := nodeKey{measure.NoParent, f.caller, f.function}
	switch {
	case depth == 0:
		key.site = measure.NoSite
	case f.recursive:
		key.parent = s.frames[depth-1].base
	default:
		key.parent = s.frames[depth-1].node
	}
	f.node = NodeID(len(s.tree.nodes))
	f.base = f.node
	n := s.tree.add(key)
	if f.recursive {
		f.base, n.marks = key.parent, recursiveMark
	}
	if isCall {
		n.calls = 1
	}
}

func (s *Stack) popTo(depth int) {
	frames := s.frames
	for len(frames) > depth {
		s.depths[frames[len(frames)-1].function]--
		frames = frames[:len(frames)-1]
	}
	s.frames = s.frames[:len(frames)]
}
