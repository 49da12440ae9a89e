package codecache

import (
	"bytes"
	"sort"

	"tracker/counter/x86"
)

// A pcEntry describes the code from its address to the next mark's. A thread there
// is in a copy, or else on its way to one whose path is already paid for.
type pcEntry struct {
	at       uint32
	fragment fragmentID // negated when the thread is on its way
}

func (c *Cache) mapBody(id fragmentID)    { c.addPCEntry(id) }
func (c *Cache) mapTransit(id fragmentID) { c.addPCEntry(-id) }

func (c *Cache) addPCEntry(id fragmentID) {
	if last := c.pcMap.at(c.pcMap.last); last.at == c.asm.PC() {
		last.fragment = id
	} else {
		c.pcMap.add(pcEntry{c.asm.PC(), id})
	}
}

// A Position says what a thread's place in the cache means for the program.
type Position struct {
	Overcount Overcount
	// Exact is set when all registers but rip are the program's, which is at Addr.
	Exact bool
	Addr  uint64

	// The rest tells how to get there from a fault at a place that is not exact.
	RAXSpilled bool
	Slots      uint64 // to drop from the stack
	RetryAt    uint64 // the clock could not store its answer, and the thread must make the call at this pc
	BadTarget  bool   // the jump is done, and the program is at the address in rax
}

// Inside reports whether pc is in translated code.
func Inside(pc uint64) bool { return pc >= CodeBase && pc < CodeBase+CodeSize }

// Locate finds the position of a thread whose next instruction is at pc.
func (c *Cache) Locate(pc uint64) Position {
	c.mu.Lock()
	defer c.mu.Unlock()
	index := int32(sort.Search(int(c.pcMap.last), func(i int) bool { return uint64(c.pcMap.at(int32(i+1)).at) > pc }))
	m := c.pcMap.at(index)
	if m.fragment <= 0 {
		// The start of what follows a system call or a trap is also the end of its body.
		if before := c.pcMap.at(max(index-1, 0)); uint64(m.at) == pc && before.fragment > 0 {
			if p := c.inFragment(before, pc); p.Exact && p.Overcount.Instructions == 0 {
				return p
			}
		}
		p := Position{Overcount: c.wholeTrace(-m.fragment)}
		if c.clocked && c.blocks.at(c.fragments.at(-m.fragment).block).terminator.Kind == x86.Syscall {
			if body := c.pcMap.at(index + 1); body.fragment == -m.fragment {
				p.RetryAt = uint64(body.at)
			}
		}
		return p
	}
	return c.inFragment(m, pc)
}

func (c *Cache) inFragment(m *pcEntry, pc uint64) Position {
	b, offset := c.blocks.at(c.fragments.at(m.fragment).block), pc-uint64(m.at)
	done := min(offset, uint64(b.size))
	p := Position{Overcount: c.wholeTrace(m.fragment), Exact: offset == done, Addr: uint64(b.addr) + done}
	for at := uint32(0); uint64(at) < done; p.Overcount.Instructions-- {
		at += uint32(c.decoder.Decode(c.modules[b.module].code(b.addr + at)).Len)
	}
	if p.Exact {
		return p
	}
	// Only the instructions that touch the program's memory or the table can fault.
	code, calls := c.file[pc-CodeBase:], b.terminator.Kind == x86.Call || b.terminator.Kind == x86.IndirectCall
	p.RAXSpilled = b.terminator.Kind != x86.Call
	switch kind := c.decoder.Decode(code).Kind; {
	case bytes.HasPrefix(code, tableLoad):
		if p.BadTarget, p.Overcount = true, (Overcount{}); !calls {
			p.Slots = 1
		}
	case kind == x86.Call, kind == x86.IndirectCall:
		p.Slots = 1
	}
	return p
}

var tableLoad = func() []byte {
	var a x86.Assembler
	a.Load32(rax, x86.Indexed(TableBase, rax))
	return a.Code
}()
