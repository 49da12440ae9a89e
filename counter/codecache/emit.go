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
func (t *batch) emitQueued(d door) {
	m := t.modules[d.module]
	id := t.translated(m, d.addr)
	if id == 0 && t.budget > 0 && d.kind == byJump {
		id = t.blockAt(m, d.addr, t.process)
	}
	to, at := t.plan(id), t.asm.PC()
	switch entry := t.copies.at(to).callEntry; {
	case to == 0:
		at = t.emitUnlinked(d)
	case d.kind == byUsualCall && entry != 0:
		at = entry
	case d.kind == byUsualCall:
		if t.profile.takeLanding(id) {
			d.kind = byLookup // which runs on into the call's entry
		}
		t.emitDoor(d, to)
		at = t.copies.at(to).callEntry
		t.emitPath(to)
	case d.kind != byLookup || t.profile.takeLanding(id):
		t.emitDoor(d, to)
		t.emitPath(to)
	}
	if d.site != 0 {
		t.asm.Link(d.site, at)
	}
}

// emitDoor emits what stands between a door's source and the body of a copy.
func (t *batch) emitDoor(d door, to copyID) {
	a, c := &t.asm, t.copies.at(to)
	if d.kind != byUsualCall {
		t.markPath(t.copies.at(d.from).next)
		t.emitCount(d, to)
	}
	t.markPath(to)
	if d.kind == byLookup {
		a.Load(rax, parkedRAX)
	}
	if d.kind != byJump {
		if c.callEntry == 0 {
			c.callEntry = a.PC()
		}
		a.Lea(rsp, x86.At(rsp, Slot))
	}
}

func (t *batch) emitCount(d door, to copyID) {
	a, id := &t.asm, t.copies.at(to).block
	offset, weight := t.addCounter(d, to)
	if d.kind == byLookup {
		t.landings = append(t.landings, landing{id, a.PC()})
		a.IdlePrefix() // see emitGate
	}
	parked := d.kind == byLookup
	addKeepingFlags := func(sum x86.Mem, n int32) {
		if !parked {
			a.Store(parkedRAX, rax)
		}
		parked = true
		a.Load(rax, sum)
		a.Lea(rax, x86.At(rax, n))
		a.Store(sum, rax)
	}
	flags := t.flagsAhead(id, t.process)
	if flags >= x86.OverwritesFlags {
		a.Inc(x86.GS(offset))
	} else {
		addKeepingFlags(x86.GS(offset), 1)
	}
	t.markPath(to)
	switch {
	case !t.clocked || weight == 0:
	case flags == x86.OverwritesCarryToo:
		a.AddValue(total, weight)
	default:
		addKeepingFlags(total, weight)
	}
	if parked && d.kind != byLookup {
		a.Load(rax, parkedRAX)
	}
}

// emitPath emits a copy and what runs after it, up to code that is already there.
func (t *batch) emitPath(id copyID) {
	for id != 0 {
		c := t.copies.at(id)
		if c.body != 0 {
			t.asm.Jump(c.body)
			return
		}
		c.body = t.asm.PC()
		b := t.blocks.at(c.block)
		if t.clocked && b.end.Kind == x86.Syscall {
			t.emitClock(id)
		}
		t.markBody(id)
		t.emitBody(b)
		id = t.emitEnd(id)
	}
}

func (t *batch) emitBody(b *block) {
	if b.size == 0 {
		return
	}
	code := t.modules[b.module].code(b.addr)
	if !b.relocates {
		t.asm.Code = append(t.asm.Code, code[:b.size]...)
		return
	}
	for at := 0; at < int(b.size); {
		inst := t.decoder.Decode(code[at:])
		t.asm.Copy(inst, code[at:], uint64(b.addr)+uint64(at))
		at += int(inst.Len)
	}
}

// emitEnd emits the end of a copy, and gives the copy that must follow, if any.
func (t *batch) emitEnd(id copyID) copyID {
	a, c := &t.asm, t.copies.at(id)
	b := t.blocks.at(c.block)
	if b.foreign {
		t.emitLeave(b.addr)
		return 0
	}
	code, addr := t.modules[b.module].code(b.endAddr()), uint64(b.endAddr())
	switch b.end.Kind {
	case x86.Plain, x86.Jump:
		return t.emitUsualEdge(id)
	case x86.Branch, x86.CountBranch:
		return t.emitBranch(id, code)
	case x86.Call:
		a.PushValue(b.follower())
		t.emitCall(id)
		return t.emitReturnSite(b)
	case x86.IndirectCall:
		a.Store(parkedRAX, rax)
		a.LoadTarget(b.end, code, addr)
		a.PushValue(b.follower())
		t.emitLookup(jumpMiss)
		a.CallRAX()
		return t.emitReturnSite(b)
	case x86.IndirectJump:
		a.Store(parkedRAX, rax)
		a.LoadTarget(b.end, code, addr)
		t.emitJumpToRAX(-Slot)
	case x86.Return:
		a.Store(parkedRAX, rax)
		a.Load(rax, x86.At(rsp, 0))
		if popped := b.end.Popped(code); popped != 0 {
			t.emitJumpToRAX(popped)
			break
		}
		t.emitLookup(returnMiss)
		a.Push(rax)
		a.Ret()
	case x86.Syscall, x86.Trap:
		// The module may be gone after a system call, and often no code follows a trap.
		t.markPath(0)
		if b.end.Kind == x86.Syscall {
			a.Set(rcx, b.follower())
		}
		t.emitLeave(b.follower())
	default:
		t.emitTrap(exit{module: b.module, asks: c.block})
	}
	return 0
}

func (t *batch) emitUsualEdge(id copyID) copyID {
	c := t.copies.at(id)
	if c.next != 0 {
		return c.next
	}
	usual, _ := t.successors(c.block)
	return t.emitInlineDoor(door{kind: byJump, module: t.blocks.at(c.block).module, addr: usual, from: id})
}

func (t *batch) emitReturnSite(call *block) copyID {
	to := t.emitInlineDoor(door{kind: byLookup, module: call.module, addr: call.follower()})
	if to != 0 {
		t.blocks.at(t.copies.at(to).block).afterCall = true
	}
	return to
}

func (t *batch) emitInlineDoor(d door) copyID {
	m := t.modules[d.module]
	if d.kind == byLookup && !m.Contains(uint64(d.addr)) {
		return 0 // a call at the very end of a module
	}
	to := t.plan(t.blockAt(m, d.addr, t.process))
	if to != 0 {
		t.emitDoor(d, to)
	} else if d.kind == byJump {
		t.emitUnlinked(d)
	}
	return to
}

func (t *batch) emitBranch(id copyID, code []byte) copyID {
	a, c := &t.asm, t.copies.at(id)
	b := t.blocks.at(c.block)
	_, other := t.successors(c.block)
	side := door{kind: byJump, module: b.module, addr: other, from: id, runs: t.profile.sideRuns(c.block)}
	toSide := b.end.Condition(code)
	if other != b.target {
		toSide = toSide.Negated()
	}
	joined := t.copies.at(c.next).body
	switch {
	case b.end.Kind == x86.CountBranch:
		t.alignSite(side, int(b.end.Len)+3)
		side.site = a.CountBranch(code[:b.end.Len], 0)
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
	return t.emitUsualEdge(id)
}

func (t *batch) emitCall(id copyID) {
	c := t.copies.at(id)
	b, callee := t.blocks.at(c.block), t.copies.at(c.next)
	if callee.callEntry != 0 {
		t.asm.Call(callee.callEntry)
		return
	}
	d := door{kind: byCall, module: b.module, addr: b.target, runs: t.profile.runs(c.block)}
	if c.next != 0 {
		d.kind, d.runs = byUsualCall, t.profile.runs(callee.block)
	}
	t.alignSite(d, 1)
	d.site = t.asm.Call(0)
	t.queue.push(d, math.MaxUint64)
}

// alignSite keeps a displacement that may be linked while other processes run
// it within one fetch window, where they see all of the change or none.
func (t *batch) alignSite(d door, opcodeLen int) {
	const window = 32
	room := window - (int(t.asm.PC())+opcodeLen)%window
	if room < 4 && t.translated(t.modules[d.module], d.addr) == 0 {
		t.asm.Nop(room)
	}
}

// emitLeave goes to a known address by way of the table.
func (t *batch) emitLeave(addr uint32) {
	t.asm.Store(parkedRAX, rax)
	t.asm.Set(rax, addr)
	t.emitJumpToRAX(-Slot)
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
	t.asm.Load32(rax, x86.Entry(TableBase, rax))
	t.asm.Lea32(rax, x86.At(rax, miss))
}
