package codecache

import (
	"math"

	"tracker/counter/x86"
)

// The program's stack holds only the program's own return addresses, so that
// unwinders and debuggers work. Yet calls and returns stay real ones, so that
// the CPU predicts them:
//
//	call:           push original; call entry     entry:        drop the slot that call pushed
//	indirect jump:  look up the target; jump      landing pad:  count; restore rax; drop the slot
//
// An indirect jump makes a slot, so that indirect calls can use the same landing pads. For returns, see returns.go.

// emitQueued emits an edge and the trace that it leads to, or else an exit stub.
func (t *batch) emitQueued(e edge) {
	m := t.modules[e.module]
	id := t.translated(m, e.addr)
	if id == 0 && t.budget > 0 && e.kind == jumpEdge {
		id = t.blockAt(m, e.addr, t.process)
	}
	to := t.planTrace(id)
	at := t.asm.PC()
	entry := t.fragments.at(to).callEntry
	switch {
	case to == 0:
		at = t.emitUnlinked(e)
	case e.kind == onTraceCall && entry != 0:
		at = entry
	case e.kind == onTraceCall:
		if t.profile.takePadRequest(id) {
			e.kind = lookupEdge // the landing pad falls through into the call entry
		}
		t.emitEdge(e, to)
		at = t.fragments.at(to).callEntry
		t.emitTrace(to)
	case e.kind != lookupEdge || t.profile.takePadRequest(id):
		t.emitEdge(e, to)
		t.emitTrace(to)
	}
	if e.site != 0 {
		t.asm.Patch(e.site, at)
	}
}

// emitEdge emits the code that runs between an edge's source and the body of its target.
func (t *batch) emitEdge(e edge, to fragmentID) {
	a, f := &t.asm, t.fragments.at(to)
	if e.kind != onTraceCall {
		t.mapTransit(t.fragments.at(e.from).next)
		t.emitCounter(e, to)
	}
	t.mapTransit(to)
	switch e.kind {
	case jumpEdge:
	case returnEdge:
		t.emitReturnEnd(f.block)
	case lookupEdge:
		a.Load(rax, spilledRAX)
		fallthrough
	default:
		if f.callEntry == 0 {
			f.callEntry = a.PC()
		}
		t.emitDropSlot(f.block)
	}
	if t.mode.logs() {
		t.emitRecord(e, to)
	}
}

// emitDropSlot comes just before a block.
func (t *batch) emitDropSlot(id blockID) {
	if t.nextFlagUse(id, t.process) == x86.OverwritesCarryToo {
		t.asm.AddSmall(rsp, SlotSize) // quicker than lea
	} else {
		t.asm.Lea(rsp, x86.At(rsp, SlotSize))
	}
}

func (t *batch) emitCounter(e edge, to fragmentID) {
	a, id := &t.asm, t.fragments.at(to).block
	counter, weight := t.addCounter(e, to)
	if e.kind == lookupEdge {
		t.pads = append(t.pads, landingPad{id, a.PC()})
	}
	spilled := e.kind == lookupEdge
	addKeepingFlags := func(sum x86.Mem, n int32) {
		if !spilled {
			a.Store(spilledRAX, rax)
		}
		spilled = true
		a.Load(rax, sum)
		a.Lea(rax, x86.At(rax, n))
		a.Store(sum, rax)
	}
	flags := x86.OverwritesCarryToo // a return pad has saved them
	if e.kind != returnEdge {
		flags = t.nextFlagUse(id, t.process)
	}
	if flags >= x86.OverwritesFlags {
		a.Inc(counter)
	} else {
		addKeepingFlags(counter, 1)
	}
	t.mapTransit(to)
	switch {
	case t.mode != Clocked || weight == 0:
	case flags == x86.OverwritesCarryToo:
		a.AddImm(total, weight)
	default:
		addKeepingFlags(total, weight)
	}
	if spilled && e.kind != lookupEdge {
		a.Load(rax, spilledRAX)
	}
}

// emitTrace emits a fragment and the rest of its trace, up to a fragment that was emitted earlier.
func (t *batch) emitTrace(id fragmentID) {
	for id != 0 {
		f := t.fragments.at(id)
		if f.body != 0 {
			t.asm.Jump(f.body)
			return
		}
		f.body = t.asm.PC()
		b := t.blocks.at(f.block)
		if t.mode == Clocked && b.terminator.Kind == x86.Syscall {
			t.emitClock(id)
		}
		t.mapBody(id)
		t.emitBody(b)
		id = t.emitTerminator(id)
	}
}

func (t *batch) emitBody(b *block) {
	if b.size == 0 {
		return
	}
	code := t.modules[b.module].code(b.addr)
	if !b.ripRelative {
		t.asm.Code = append(t.asm.Code, code[:b.size]...)
		return
	}
	for at := 0; at < int(b.size); {
		inst := t.decoder.Decode(code[at:])
		t.asm.Copy(inst, code[at:], uint64(b.addr)+uint64(at))
		at += int(inst.Len)
	}
}

// emitTerminator returns the fragment that must be emitted next, if any.
func (t *batch) emitTerminator(id fragmentID) fragmentID {
	a, f := &t.asm, t.fragments.at(id)
	b := t.blocks.at(f.block)
	if b.external {
		t.emitJumpViaTable(b.addr)
		return 0
	}
	code, addr := t.modules[b.module].code(b.bodyEnd()), uint64(b.bodyEnd())
	switch b.terminator.Kind {
	case x86.Plain, x86.Jump:
		return t.continueTrace(id)
	case x86.Branch, x86.RCXBranch:
		return t.emitBranch(id, code)
	case x86.Call:
		entry := t.emitReturnAddress(b)
		t.emitCall(id)
		return t.emitReturnPad(b, entry)
	case x86.IndirectCall:
		a.Store(spilledRAX, rax)
		a.LoadTarget(b.terminator, code, addr)
		entry := t.emitReturnAddress(b)
		t.emitLookup()
		a.CallRAX()
		return t.emitReturnPad(b, entry)
	case x86.IndirectJump:
		a.Store(spilledRAX, rax)
		a.LoadTarget(b.terminator, code, addr)
		t.emitJumpToRAX(-SlotSize)
	case x86.Return:
		if popped := b.terminator.Popped(code); popped != 0 {
			t.emitReturnViaTable(popped)
		} else {
			t.emitReturn()
		}
	case x86.Syscall, x86.Trap:
		// A system call may unmap the module, and often no code follows a trapping instruction.
		t.mapTransit(0)
		if b.terminator.Kind == x86.Syscall {
			a.MoveImm(rcx, b.fallThrough())
		}
		t.emitJumpViaTable(b.fallThrough())
	default:
		t.emitExitStub(exit{module: b.module, emulate: f.block})
	}
	return 0
}

func (t *batch) continueTrace(id fragmentID) fragmentID {
	f := t.fragments.at(id)
	if f.next != 0 {
		return f.next
	}
	onTrace, _ := t.successors(f.block)
	e := edge{kind: jumpEdge, module: t.blocks.at(f.block).module, addr: onTrace, from: id}
	to := t.planTrace(t.blockAt(t.modules[e.module], e.addr, t.process))
	if to != 0 {
		t.emitEdge(e, to)
	} else {
		t.emitUnlinked(e)
	}
	return to
}

func (t *batch) emitBranch(id fragmentID, code []byte) fragmentID {
	a, f := &t.asm, t.fragments.at(id)
	b := t.blocks.at(f.block)
	_, offTrace := t.successors(f.block)
	sideExit := edge{kind: jumpEdge, module: b.module, addr: offTrace, from: id, runs: t.profile.sideExitRuns(f.block)}
	exitIf := b.terminator.Condition(code)
	if offTrace != b.target {
		exitIf = exitIf.Negated()
	}
	nextBody := t.fragments.at(f.next).body
	switch {
	case b.terminator.Kind == x86.RCXBranch:
		t.alignSite(sideExit, int(b.terminator.Len)+3)
		sideExit.site = a.RCXBranch(code[:b.terminator.Len], 0)
	case nextBody != 0:
		a.Branch(exitIf.Negated(), nextBody)
		t.alignSite(sideExit, 1)
		sideExit.site = a.Jump(0)
		t.queue.push(sideExit, t.profile.runs(f.block))
		return 0
	default:
		t.alignSite(sideExit, 2)
		sideExit.site = a.Branch(exitIf, 0)
	}
	t.queue.push(sideExit, t.profile.runs(f.block))
	return t.continueTrace(id)
}

func (t *batch) emitCall(id fragmentID) {
	f := t.fragments.at(id)
	b, callee := t.blocks.at(f.block), t.fragments.at(f.next)
	if callee.callEntry != 0 {
		t.asm.Call(callee.callEntry)
		return
	}
	e := edge{kind: callEdge, module: b.module, addr: b.target, runs: t.profile.runs(f.block)}
	if f.next != 0 {
		e.kind = onTraceCall
		e.runs = t.profile.runs(callee.block)
	}
	t.alignSite(e, 1)
	e.site = t.asm.Call(0)
	t.queue.push(e, math.MaxUint64)
}

// alignSite keeps a displacement within one instruction fetch window if it may be patched while other processes
// run it. They then see all of the change or none.
func (t *batch) alignSite(e edge, opcodeLen int) {
	const window = 32
	room := window - (int(t.asm.PC())+opcodeLen)%window
	if room < 4 && t.translated(t.modules[e.module], e.addr) == 0 {
		t.asm.Nop(room)
	}
}

func (t *batch) emitJumpViaTable(addr uint32) {
	t.asm.Store(spilledRAX, rax)
	t.asm.MoveImm(rax, addr)
	t.emitJumpToRAX(-SlotSize)
}

// emitJumpToRAX moves the stack pointer, which must leave one slot, and goes to the landing pad of the address in rax.
func (c *Cache) emitJumpToRAX(moveStack int32) {
	if moveStack != 0 {
		c.asm.Lea(rsp, x86.At(rsp, moveStack))
	}
	c.emitLookup()
	c.asm.JumpRAX()
}

// emitLookup replaces the address in rax with that of its landing pad, or of the trampoline if it has none.
func (c *Cache) emitLookup() {
	c.asm.Store(lastTarget, rax)
	c.asm.Load32(rax, x86.Indexed(TableBase, rax))
	c.asm.Lea32(rax, x86.At(rax, trampoline))
}
