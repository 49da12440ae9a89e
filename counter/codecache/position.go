package codecache

import (
	"bytes"
	"sort"

	"tracker/counter/x86"
)

// A mark describes the code from its address to the next mark's. A thread there
// is in a copy, or else on its way to one whose path is already paid for.
type mark struct {
	at   uint32
	copy copyID // negated when the thread is on its way
}

func (c *Cache) markBody(id copyID) { c.addMark(id) }
func (c *Cache) markPath(id copyID) { c.addMark(-id) }

func (c *Cache) addMark(id copyID) {
	if last := c.marks.at(c.marks.last); last.at == c.asm.PC() {
		last.copy = id
	} else {
		c.marks.add(mark{c.asm.PC(), id})
	}
}

// A Position says what a thread's place in the cache means for the program.
type Position struct {
	Owed Debt
	// Exact is set when all registers but rip are the program's, which is at Addr.
	Exact bool
	Addr  uint64

	// The rest tells how to get there from a fault at a place that is not exact.
	RAXParked bool
	Slots     uint64 // to drop from the stack
	Syscall   uint64 // the clock could not store its answer, and the thread must make the call at this pc
	Wild      bool   // the jump is done, and the program is at the address in rax
}

// Inside reports whether pc is in translated code.
func Inside(pc uint64) bool { return pc >= CodeBase && pc < CodeBase+CodeSize }

// Locate finds the position of a thread whose next instruction is at pc.
func (c *Cache) Locate(pc uint64) Position {
	c.mu.Lock()
	defer c.mu.Unlock()
	index := int32(sort.Search(int(c.marks.last), func(i int) bool { return uint64(c.marks.at(int32(i+1)).at) > pc }))
	m := c.marks.at(index)
	if m.copy <= 0 {
		// The start of what follows a system call or a trap is also the end of its body.
		if before := c.marks.at(max(index-1, 0)); uint64(m.at) == pc && before.copy > 0 {
			if p := c.inCopy(before, pc); p.Exact && p.Owed.Instructions == 0 {
				return p
			}
		}
		p := Position{Owed: c.wholePath(-m.copy)}
		if c.clocked && c.blocks.at(c.copies.at(-m.copy).block).end.Kind == x86.Syscall {
			if body := c.marks.at(index + 1); body.copy == -m.copy {
				p.Syscall = uint64(body.at)
			}
		}
		return p
	}
	return c.inCopy(m, pc)
}

func (c *Cache) inCopy(m *mark, pc uint64) Position {
	b, offset := c.blocks.at(c.copies.at(m.copy).block), pc-uint64(m.at)
	done := min(offset, uint64(b.size))
	p := Position{Owed: c.wholePath(m.copy), Exact: offset == done, Addr: uint64(b.addr) + done}
	for at := uint32(0); uint64(at) < done; p.Owed.Instructions-- {
		at += uint32(c.decoder.Decode(c.modules[b.module].code(b.addr + at)).Len)
	}
	if p.Exact {
		return p
	}
	// Only the instructions that touch the program's memory or the table can fault.
	code, calls := c.file[pc-CodeBase:], b.end.Kind == x86.Call || b.end.Kind == x86.IndirectCall
	p.RAXParked = b.end.Kind != x86.Call
	switch kind := c.decoder.Decode(code).Kind; {
	case bytes.HasPrefix(code, tableLoad):
		if p.Wild, p.Owed = true, (Debt{}); !calls {
			p.Slots = 1
		}
	case kind == x86.Call, kind == x86.IndirectCall:
		p.Slots = 1
	}
	return p
}

var tableLoad = func() []byte {
	var a x86.Assembler
	a.Load32(rax, x86.Entry(TableBase, rax))
	return a.Code
}()
