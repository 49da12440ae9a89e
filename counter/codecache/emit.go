package codecache

import (
	"math"

	"tracker/counter/x86"
)

// The program's stack holds only the program's own return addresses, so that
// unwinders and debuggers work. Yet calls and returns stay real ones, so that
// the CPU predicts them:
//
//	call:     push original; call entry       entry:   drop the slot that call pushed
//	return:   look up [rsp]; push it; ret     landing: count; restore rax; drop the slot
//
// Indirect jumps and calls reach the same landings, with a slot of their own.

// emitQueued emits a door and what follows it, or a trap in its place.
func (t *batch) emitQueued(d edge) {
	m := t.modules[d.module]
	id := t.translated(m, d.addr)
	if id == 0 && t.budget > 0 && d.kind == jumpEdge {
		id = t.blockAt(m, d.addr, t.process)
	}
	to, at := t.planTrace(id), t.asm.PC()
	switch entry := t.fragments.at(to).callEntry; {
	case to == 0:
		at = t.emitUnlinked(d)
	case d.kind == onTraceCall && entry != 0:
		at = entry
	case d.kind == onTraceCall:
		if t.profile.takePadRequest(id) {
			d.kind = lookupEdge // which runs on into the call's entry
		}
		t.emitEdge(d, to)
		at = t.fragments.at(to).callEntry
		t.emitTrace(to)
	case d.kind != lookupEdge || t.profile.takePadRequest(id):
		t.emitEdge(d, to)
		t.emitTrace(to)
	}
	if d.site != 0 {
		t.asm.Patch(d.site, at)
	}
}

// emitEdge emits what stands between a door's source and the body of a copy.
func (t *batch) emitEdge(d edge, to fragmentID) {
	a, c := &t.asm, t.fragments.at(to)
	if d.kind != onTraceCall {
		t.mapTransit(t.fragments.at(d.from).next)
		t.emitCounter(d, to)
	}
	t.mapTransit(to)
	if d.kind == lookupEdge {
		a.Load(rax, spilledRAX)
	}
	if d.kind != jumpEdge {
		if c.callEntry == 0 {
			c.callEntry = a.PC()
		}
		a.Lea(rsp, x86.At(rsp, SlotSize))
	}
}

func (t *batch) emitCounter(d edge, to fragmentID) {
	a, id := &t.asm, t.fragments.at(to).block
	offset, weight := t.addCounter(d, to)
	if d.kind == lookupEdge {
		t.pads = append(t.pads, landingPad{id, a.PC()})
		a.RedundantGS() // see emitGate
	}
	parked := d.kind == lookupEdge
	addKeepingFlags := func(sum x86.Mem, n int32) {
		if !parked {
			a.Store(spilledRAX, rax)
		}
		parked = true
		a.Load(rax, sum)
		a.Lea(rax, x86.At(rax, n))
		a.Store(sum, rax)
	}
	flags := t.nextFlagUse(id, t.process)
	if flags >= x86.OverwritesFlags {
		a.Inc(x86.GS(offset))
	} else {
		addKeepingFlags(x86.GS(offset), 1)
	}
	t.mapTransit(to)
	switch {
	case !t.clocked || weight == 0:
	case flags == x86.OverwritesCarryToo:
		a.AddImm(total, weight)
	default:
		addKeepingFlags(total, weight)
	}
	if parked && d.kind != lookupEdge {
		a.Load(rax, spilledRAX)
	}
}

// emitTrace emits a copy and what runs after it, up to code that is already there.
func (t *batch) emitTrace(id fragmentID) {
	for id != 0 {
		c := t.fragments.at(id)
		if c.body != 0 {
			t.asm.Jump(c.body)
			return
		}
		c.body = t.asm.PC()
		b := t.blocks.at(c.block)
		if t.clocked && b.terminator.Kind == x86.Syscall {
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

// emitTerminator emits the end of a copy, and gives the copy that must follow, if any.
func (t *batch) emitTerminator(id fragmentID) fragmentID {
	a, c := &t.asm, t.fragments.at(id)
	b := t.blocks.at(c.block)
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
		a.PushImm(b.fallThrough())
		t.emitCall(id)
		return t.emitReturnSite(b)
	case x86.IndirectCall:
		a.Store(spilledRAX, rax)
		a.LoadTarget(b.terminator, code, addr)
		a.PushImm(b.fallThrough())
		t.emitLookup(jumpMiss)
		a.CallRAX()
		return t.emitReturnSite(b)
	case x86.IndirectJump:
		a.Store(spilledRAX, rax)
		a.LoadTarget(b.terminator, code, addr)
		t.emitJumpToRAX(-SlotSize)
	case x86.Return:
		a.Store(spilledRAX, rax)
		a.Load(rax, x86.At(rsp, 0))
		if popped := b.terminator.Popped(code); popped != 0 {
			t.emitJumpToRAX(popped)
			break
		}
		t.emitLookup(returnMiss)
		a.Push(rax)
		a.Ret()
	case x86.Syscall, x86.Trap:
		// The module may be gone after a system call, and often no code follows a trap.
		t.mapTransit(0)
		if b.terminator.Kind == x86.Syscall {
			a.MoveImm(rcx, b.fallThrough())
		}
		t.emitJumpViaTable(b.fallThrough())
	default:
		t.emitExitStub(exit{module: b.module, emulate: c.block})
	}
	return 0
}

func (t *batch) continueTrace(id fragmentID) fragmentID {
	c := t.fragments.at(id)
	if c.next != 0 {
		return c.next
	}
	usual, _ := t.successors(c.block)
	return t.emitInlineEdge(edge{kind: jumpEdge, module: t.blocks.at(c.block).module, addr: usual, from: id})
}

func (t *batch) emitReturnSite(call *block) fragmentID {
	to := t.emitInlineEdge(edge{kind: lookupEdge, module: call.module, addr: call.fallThrough()})
	if to != 0 {
		t.blocks.at(t.fragments.at(to).block).afterCall = true
	}
	return to
}

func (t *batch) emitInlineEdge(d edge) fragmentID {
	m := t.modules[d.module]
	if d.kind == lookupEdge && !m.Contains(uint64(d.addr)) {
		return 0 // a call at the very end of a module
	}
	to := t.planTrace(t.blockAt(m, d.addr, t.process))
	if to != 0 {
		t.emitEdge(d, to)
	} else if d.kind == jumpEdge {
		t.emitUnlinked(d)
	}
	return to
}

func (t *batch) emitBranch(id fragmentID, code []byte) fragmentID {
	a, c := &t.asm, t.fragments.at(id)
	b := t.blocks.at(c.block)
	_, other := t.successors(c.block)
	side := edge{kind: jumpEdge, module: b.module, addr: other, from: id, runs: t.profile.sideExitRuns(c.block)}
	toSide := b.terminator.Condition(code)
	if other != b.target {
		toSide = toSide.Negated()
	}
	joined := t.fragments.at(c.next).body
	switch {
	case b.terminator.Kind == x86.RCXBranch:
		t.alignSite(side, int(b.terminator.Len)+3)
		side.site = a.RCXBranch(code[:b.terminator.Len], 0)
	case joined != 0:
		a.Branch(toSide.Negated(), joined)
		t.alignSite(side, 1)
		side.site = a.Jump(0)
		t.queue.push(side, t.profile.runs(c.block))
		return 0
	default:
		t.alignSite(side, 2)
		side.site = a.Branch(toSide, 0)
	}
	t.queue.push(side, t.profile.runs(c.block))
	return t.continueTrace(id)
}

func (t *batch) emitCall(id fragmentID) {
	c := t.fragments.at(id)
	b, callee := t.blocks.at(c.block), t.fragments.at(c.next)
	if callee.callEntry != 0 {
		t.asm.Call(callee.callEntry)
		return
	}
	d := edge{kind: callEdge, module: b.module, addr: b.target, runs: t.profile.runs(c.block)}
	if c.next != 0 {
		d.kind, d.runs = onTraceCall, t.profile.runs(callee.block)
	}
	t.alignSite(d, 1)
	d.site = t.asm.Call(0)
	t.queue.push(d, math.MaxUint64)
}

// alignSite keeps a displacement that may be linked while other processes run
// it within one fetch window, where they see all of the change or none.
func (t *batch) alignSite(d edge, opcodeLen int) {
	const window = 32
	room := window - (int(t.asm.PC())+opcodeLen)%window
	if room < 4 && t.translated(t.modules[d.module], d.addr) == 0 {
		t.asm.Nop(room)
	}
}

// emitJumpViaTable goes to a known address by way of the table.
func (t *batch) emitJumpViaTable(addr uint32) {
	t.asm.Store(spilledRAX, rax)
	t.asm.MoveImm(rax, addr)
	t.emitJumpToRAX(-SlotSize)
}

func (t *batch) emitJumpToRAX(moveStack int32) {
	t.asm.Lea(rsp, x86.At(rsp, moveStack))
	t.emitLookup(jumpMiss)
	t.asm.JumpRAX()
}

// emitLookup turns the address in rax into its landing, or into miss.
func (t *batch) emitLookup(miss int32) {
	if miss == jumpMiss {
		t.asm.Store(lastTarget, rax)
	}
	t.asm.Load32(rax, x86.Indexed(TableBase, rax))
	t.asm.Lea32(rax, x86.At(rax, miss))
}
