package codecache

import "tracker/counter/x86"

// Most indirect branches are returns, and the lookup table is too sparse for the CPU's caches. So each call notes its
// return pad in the thread's return cache, which the low half of the stack pointer indexes:
//
//	call:        push original; cache[esp] = pad; call entry
//	return:      push rax; push cache[esp]; ret
//	return pad:  save the flags; if the return address is not original, miss; count; pop rax; drop the address
//
// An entry is only a guess. It must be zero or a return pad of this cache, in a module that the process has mapped.
// A zero leads to returnMiss, and so to the table. Entries overlap only if a call breaks the ABI with a stack pointer
// that is no multiple of 4. Even then a return that matches its call finds that call's entry whole.
//
// At the pad the return address is one slot up, just where it is during the call. A CPU may run on past a call that
// it has yet to predict. If the check failed there, the CPU would learn to predict a miss, which costs far more than
// the cache saves. So does reading the return address before the ret, on AMD's Zen 4.

// guess is the entry for a stack slot. It is half a page off, or the CPU would take the two for one address.
func guess(slot int32) x86.Mem { return x86.GSStack(slot + 2048) }

// A returnMiss is the code for a return whose guess was wrong.
type returnMiss struct {
	flagsSaved uint32 // the entry from a return pad
	start, end uint32 // start is the entry for an empty guess
}

func (c *Cache) emitReturnMiss() {
	a := &c.asm
	c.returnMiss.flagsSaved = a.PC()
	a.FlagsFromRAX()
	c.returnMiss.start = a.PC()
	a.Pop(rax)
	c.emitReturnViaTable(0)
	c.returnMiss.end = a.PC()
}

func (c *Cache) emitReturnViaTable(popped int32) {
	c.asm.Store(spilledRAX, rax)
	c.asm.Load(rax, x86.At(rsp, 0))
	c.emitJumpToRAX(popped)
}

// emitReturnAddress starts a call. It returns where the guess is in the code, for emitReturnPad to fill in.
func (c *Cache) emitReturnAddress(call *block) (guessAt uint32) {
	c.asm.PushImm(call.fallThrough())
	c.asm.StoreImm32(guess(0), 0)
	return c.asm.PC() - entrySize
}

func (c *Cache) emitReturn() {
	a := &c.asm
	a.Push(rax)
	a.Load32(rax, guess(SlotSize))
	a.Lea32(rax, x86.At(rax, int32(c.returnMiss.start)))
	a.Push(rax)
	a.Ret()
}

// emitReturnPad follows a call, and returns the fragment that must be emitted next, if any.
func (t *batch) emitReturnPad(call *block, guessAt uint32) fragmentID {
	a, m := &t.asm, t.modules[call.module]
	e := edge{kind: returnEdge, module: call.module, addr: call.fallThrough()}
	if !m.Contains(uint64(e.addr)) {
		return 0 // a call at the very end of a module
	}
	to := t.planTrace(t.blockAt(m, e.addr, t.process))
	if to == 0 {
		return 0
	}
	a.Overwrite(guessAt, a.PC()-t.returnMiss.start)
	t.mapTransit(0)
	a.FlagsToRAX()
	a.CompareImm(x86.At(rsp, SlotSize), e.addr)
	a.Branch(x86.NotZero, t.returnMiss.flagsSaved)
	t.emitEdge(e, to)
	return to
}

// emitReturnEnd gives the program's state back to the block after a call.
func (t *batch) emitReturnEnd(id blockID) {
	if t.nextFlagUse(id, t.process) != x86.OverwritesCarryToo {
		t.asm.FlagsFromRAX()
	}
	t.asm.Pop(rax)
	t.emitDropSlot(id)
}
