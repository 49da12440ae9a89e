package codecache

import (
	"encoding/binary"
	"errors"
	"io"

	"tracker/counter/x86"
)

// TrapSyscall is the system call (getpid) by which translated code enters the tracer's dispatcher. A breakpoint
// would not do: raising one disturbs a program that blocks or handles SIGTRAP.
const TrapSyscall = 39

// An empty table entry leads to the trampoline, at the start of the cache. The missing address is in Header.Target.
const trampoline = CodeBase

type exitID int32

// An exit is a place where translated code must go to the dispatcher.
type exit struct {
	module  int32
	emulate blockID // the block whose terminator must be emulated or refused; 0 for an unlinked edge
	logFull bool

	// The unlinked edge.
	kind     edgeKind
	addr     uint32
	from     fragmentID
	site     x86.Site
	previous exitID // the next in the list of Module.unlinkedCalls
	stub     uint32 // the address of the exit stub
	linkedTo uint32 // the address of the edge's code, once it exists
}

func (c *Cache) emitTrampoline() {
	a := &c.asm
	c.mapTransit(0)
	a.Store(trapReason, rax)
	a.Store(spilledRCX, rcx)
	a.Store(spilledR11, x86.R11)
	a.MoveImm(rax, TrapSyscall)
	a.Syscall()
	c.trapAt = a.PC()
	a.Breakpoint()
}

func (c *Cache) emitExitStub(x exit) exitID {
	x.stub = c.asm.PC()
	id := c.exits.add(x)
	c.asm.Store(spilledRAX, rax)
	c.asm.MoveImm(rax, uint32(id))
	c.asm.Jump(trampoline)
	return id
}

// emitUnlinked returns the exit stub for an edge to an untranslated block. All calls of one function share a stub,
// so that one trap links them all.
func (c *Cache) emitUnlinked(e edge) uint32 {
	m := c.modules[e.module]
	x := exit{module: e.module, kind: e.kind, addr: e.addr, from: e.from, site: e.site}
	if previous := m.unlinkedCalls[e.addr]; e.kind == callEdge && previous != 0 {
		x.previous = previous
		x.stub = c.exits.at(previous).stub
		m.unlinkedCalls[e.addr] = c.exits.add(x)
		return x.stub
	}
	c.mapTransit(c.fragments.at(e.from).next)
	id := c.emitExitStub(x)
	if e.kind == callEdge {
		m.unlinkedCalls[e.addr] = id
	}
	return c.exits.at(id).stub
}

// A Trap is the program's state when a thread enters the dispatcher. The thread's registers hold the program's
// values, except for rax, rcx and r11, which are in the Header.
type Trap struct {
	Addr      uint64 // the program's rip
	Slots     uint64 // extra stack slots that the thread holds
	Overcount Overcount
	Module    *Module // of Addr; nil after a miss in the lookup table, and for a full log

	// Emulate is set when Inst, at Addr, cannot run natively. It has already been counted.
	Emulate bool
	Inst    x86.Inst

	exit exitID
}

// Trapped reports whether a system call that returns to pc is the trampoline's.
func (c *Cache) Trapped(pc uint64) bool { return pc == uint64(c.trapAt) }

// ErrOverwritten means that a thread's Header holds what no translated code put there.
var ErrOverwritten = errors.New("it overwrote the counter's memory")

// Trap explains why a thread with the given area trapped.
func (c *Cache) Trap(a *Area) (Trap, error) {
	h := a.Header
	if h.Reason == trampoline {
		return Trap{Addr: h.Target, Slots: 1}, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if h.Reason == 0 || h.Reason > uint64(c.exits.last) {
		return Trap{}, ErrOverwritten
	}
	x := c.exits.at(exitID(h.Reason))
	if x.logFull {
		return c.fullLogTrap(a)
	}
	trap := Trap{Module: c.modules[x.module], exit: exitID(h.Reason)}
	if x.emulate != 0 {
		b := c.blocks.at(x.emulate)
		trap.Addr = uint64(b.bodyEnd())
		trap.Emulate = true
		trap.Inst = b.terminator
		return trap, nil
	}
	trap.Addr = uint64(x.addr)
	trap.Overcount = c.traceAfter(x.from)
	if x.kind == callEdge {
		trap.Slots = 1
	}
	return trap, nil
}

// OvercountAtExit is the overcount of a thread that has exited at pc. In the trampoline it depends on which exit
// the thread took, unless the dispatcher has already subtracted it and cleared Header.Reason.
func (c *Cache) OvercountAtExit(pc, rax uint64, h *Header) Overcount {
	if pc > uint64(c.trapAt) {
		return c.Locate(pc).Overcount
	}
	reason := h.Reason
	if pc == trampoline {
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

// Link translates the edge that trapped, patches the branches that wait for it, and returns its address. The
// thread resumes there, with its extra stack slots and its overcount unchanged.
func (c *Cache) Link(trap Trap, process io.ReaderAt) (uint64, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	x := c.exits.at(trap.exit)
	if x.linkedTo != 0 {
		return uint64(x.linkedTo), nil
	}
	at, err := c.translate(edge{kind: x.kind, module: x.module, addr: x.addr, from: x.from}, process)
	if err != nil {
		return 0, err
	}
	waiting := trap.exit
	if x.kind == callEdge {
		waiting = trap.Module.unlinkedCalls[x.addr]
		delete(trap.Module.unlinkedCalls, x.addr)
	}
	for ; waiting != 0; waiting = c.exits.at(waiting).previous {
		w := c.exits.at(waiting)
		w.linkedTo = at
		if w.site != 0 {
			c.publish(uint64(w.site)-CodeBase, w.site.Displacement(at))
		}
	}
	return uint64(at), nil
}

// LandingPad returns the pc at which to enter the program's addr, with rax spilled and one extra stack slot.
func (c *Cache) LandingPad(m *Module, addr uint64, process io.ReaderAt) (uint64, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if offset := binary.LittleEndian.Uint32(c.file[m.tableEntry(uint32(addr)):]); offset != 0 {
		return CodeBase + uint64(offset), nil
	}
	at, err := c.translate(edge{kind: lookupEdge, module: m.index, addr: uint32(addr)}, process)
	return uint64(at), err
}

func (c *Cache) translate(e edge, process io.ReaderAt) (uint32, error) {
	if c.exhausted() {
		return 0, ErrFull
	}
	t := c.newBatch(process, nil)
	to := t.planTrace(c.blockAt(c.modules[e.module], e.addr, process))
	if to == 0 {
		return 0, ErrUnreadable
	}
	at := c.asm.PC()
	t.emitEdge(e, to)
	t.emitTrace(to)
	t.finish()
	return at, nil
}
