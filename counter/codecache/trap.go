package codecache

import (
	"encoding/binary"
	"errors"
	"io"

	"tracker/counter/x86"
)

// TrapSyscall is the system call (getpid) by which translated code asks for
// help. A breakpoint would not do: raising one disturbs a program that blocks
// or handles SIGTRAP.
const TrapSyscall = 39

// An empty table entry leads to the gate, at the start of the cache. Returns
// enter it, and every landing, one byte earlier than jumps and calls do. That
// tells where the missing address is, and saves returns a store.
const (
	returnMiss = CodeBase
	jumpMiss   = CodeBase + 1
)

type exitID int32

// An exit is a place where translated code cannot go on by itself.
type exit struct {
	module  int32
	emulate blockID // the block whose end must be answered or refused, or else:

	kind     edgeKind // of the door that is still missing
	addr     uint32
	from     fragmentID
	site     x86.Site
	previous exitID // another call that waits for the same function
	stub     uint32 // the code that traps
	linkedTo uint32 // once it exists
}

func (c *Cache) emitTrampoline() {
	a := &c.asm
	c.mapTransit(0)
	a.RedundantGS()
	a.Store(trapReason, rax)
	a.Store(spilledRCX, rcx)
	a.Store(spilledR11, x86.R11)
	a.MoveImm(rax, TrapSyscall)
	a.Syscall()
	c.trapAt = a.PC()
	a.Breakpoint()
}

func (c *Cache) emitExitStub(e exit) exitID {
	e.stub = c.asm.PC()
	id := c.exits.add(e)
	c.asm.Store(spilledRAX, rax)
	c.asm.MoveImm(rax, uint32(id))
	c.asm.Jump(jumpMiss)
	return id
}

// emitUnlinked gives code that stands in for a door to an untranslated block.
// All calls of one function share it, so that one trap links them all.
func (c *Cache) emitUnlinked(d edge) uint32 {
	m := c.modules[d.module]
	e := exit{module: d.module, kind: d.kind, addr: d.addr, from: d.from, site: d.site}
	if previous := m.unlinkedCalls[d.addr]; d.kind == callEdge && previous != 0 {
		e.previous, e.stub = previous, c.exits.at(previous).stub
		m.unlinkedCalls[d.addr] = c.exits.add(e)
		return e.stub
	}
	c.mapTransit(c.fragments.at(d.from).next)
	id := c.emitExitStub(e)
	if d.kind == callEdge {
		m.unlinkedCalls[d.addr] = id
	}
	return c.exits.at(id).stub
}

// A Trap is a thread's request, in the program's terms. All the thread's
// registers are the program's but rax, rcx and r11, which are in its Header.
type Trap struct {
	Addr      uint64 // where the program is
	Slots     uint64 // extra stack slots that the thread holds
	Overcount Overcount
	Module    *Module // that Addr was reached in; nil if the table had no entry

	// Emulate is set when the instruction at Addr cannot run as it is. It has been counted.
	Emulate bool
	Inst    x86.Inst

	exit exitID
}

// Trapped reports whether a thread that is in a system call at pc has trapped.
func (c *Cache) Trapped(pc uint64) bool { return pc == uint64(c.trapAt) }

// ErrOverwritten means that a thread's Header holds what no translated code put there.
var ErrOverwritten = errors.New("it overwrote the counter's memory")

// Trap explains why a thread with the given header and stack pointer trapped.
func (c *Cache) Trap(h *Header, sp uint64, process io.ReaderAt) (Trap, error) {
	switch h.Reason {
	case jumpMiss:
		return Trap{Addr: h.Target, Slots: 1}, nil
	case returnMiss:
		var slot [SlotSize]byte
		_, err := process.ReadAt(slot[:], int64(sp))
		return Trap{Addr: binary.LittleEndian.Uint64(slot[:]), Slots: 1}, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if h.Reason == 0 || h.Reason > uint64(c.exits.last) {
		return Trap{}, ErrOverwritten
	}
	e := c.exits.at(exitID(h.Reason))
	trap := Trap{Module: c.modules[e.module], exit: exitID(h.Reason)}
	if b := c.blocks.at(e.emulate); e.emulate != 0 {
		trap.Addr, trap.Emulate, trap.Inst = uint64(b.bodyEnd()), true, b.terminator
		return trap, nil
	}
	trap.Addr, trap.Overcount = uint64(e.addr), c.traceAfter(e.from)
	if e.kind == callEdge {
		trap.Slots = 1
	}
	return trap, nil
}

// OvercountAtExit is the debt of a thread that has ended at pc. In the gate it depends
// on the trap, unless the tracer has settled that and cleared the Reason.
func (c *Cache) OvercountAtExit(pc, rax uint64, h *Header) Overcount {
	if pc > uint64(c.trapAt) {
		return c.Locate(pc).Overcount
	}
	reason := h.Reason
	if pc <= jumpMiss {
		reason = rax
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if reason > uint64(c.exits.last) {
		return Overcount{}
	}
	return c.traceAfter(c.exits.at(exitID(reason)).from)
}

// ErrUnreadable means that the process no longer has the code to translate.
var ErrUnreadable = errors.New("its code cannot be read")

// Link makes the door that a trap stood in for. The thread goes on there, still
// holding its slots and owing what it owed.
func (c *Cache) Link(trap Trap, process io.ReaderAt) (uint64, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.exits.at(trap.exit)
	if e.linkedTo != 0 {
		return uint64(e.linkedTo), nil
	}
	at, err := c.translate(edge{kind: e.kind, module: e.module, addr: e.addr, from: e.from}, process)
	if err != nil {
		return 0, err
	}
	waiting := trap.exit
	if e.kind == callEdge {
		waiting = trap.Module.unlinkedCalls[e.addr]
		delete(trap.Module.unlinkedCalls, e.addr)
	}
	for ; waiting != 0; waiting = c.exits.at(waiting).previous {
		w := c.exits.at(waiting)
		if w.linkedTo = at; w.site != 0 {
			c.publish(uint64(w.site)-CodeBase, w.site.Displacement(at))
		}
	}
	return uint64(at), nil
}

// LandingPad is where a thread with rax parked and one extra slot enters addr.
func (c *Cache) LandingPad(m *Module, addr uint64, process io.ReaderAt) (uint64, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if offset := binary.LittleEndian.Uint32(c.file[m.tableEntry(uint32(addr)):]); offset != 0 {
		return CodeBase + uint64(offset), nil
	}
	at, err := c.translate(edge{kind: lookupEdge, module: m.index, addr: uint32(addr)}, process)
	return uint64(at), err
}

func (c *Cache) translate(d edge, process io.ReaderAt) (uint32, error) {
	if c.exhausted() {
		return 0, ErrFull
	}
	t := c.newBatch(process, nil)
	to, at := t.planTrace(c.blockAt(c.modules[d.module], d.addr, process)), c.asm.PC()
	if to == 0 {
		return 0, ErrUnreadable
	}
	t.emitEdge(d, to)
	t.emitTrace(to)
	t.finish()
	return at, nil
}
