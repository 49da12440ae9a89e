package codecache

import (
	"bytes"
	"sort"

	"tracker/counter/x86"
)

// A pcEntry describes the code from its address to the next entry's. A thread there is either in a fragment, or in
// transit to a fragment whose trace has already been counted.
type pcEntry struct {
	at       uint32
	fragment fragmentID // negated for transit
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

// A Position is the program's state for a thread at some pc in the cache.
type Position struct {
	Overcount Overcount
	// Exact is set when all registers but rip hold the program's values. The program's rip is Addr.
	Exact bool
	Addr  uint64

	// The other fields tell how to recover that state after a fault where it is not exact.
	RAXSpilled bool
	RAXPushed  bool   // it is on top of the stack
	Slots      uint64 // to drop from the stack
	RetryAt    uint64 // an inline system call could not store its result; the real one is at this pc
	BadTarget  bool   // the table lookup faulted: the branch has completed, and its target is in rax
}

// Lost reports that the program's state cannot be recovered after a fault. Only a return whose address cannot be read
// faults in such a place.
func (p Position) Lost() bool { return p.Addr == 0 && !p.BadTarget }

// Inside reports whether pc is in translated code.
func Inside(pc uint64) bool { return pc >= CodeBase && pc < CodeBase+CodeSize }

// Locate finds the position of a thread whose next instruction is at pc.
func (c *Cache) Locate(pc uint64) Position {
	c.mu.Lock()
	defer c.mu.Unlock()
	if pc >= uint64(c.returnMiss.start) && pc < uint64(c.returnMiss.end) {
		return Position{BadTarget: bytes.HasPrefix(c.file[pc-CodeBase:], tableLoad), RAXSpilled: true, Slots: 1}
	}
	index := int32(sort.Search(int(c.pcMap.last), func(i int) bool { return uint64(c.pcMap.at(int32(i+1)).at) > pc }))
	entry := c.pcMap.at(index)
	if entry.fragment > 0 {
		return c.inFragment(entry, pc)
	}
	// The pc after a system call or a trapping instruction is also the end of that block's body.
	if before := c.pcMap.at(max(index-1, 0)); uint64(entry.at) == pc && before.fragment > 0 {
		if p := c.inFragment(before, pc); p.Exact && p.Overcount.Instructions == 0 {
			return p
		}
	}
	to := -entry.fragment
	p := Position{Overcount: c.wholeTrace(to)}
	if c.mode == Clocked && c.blocks.at(c.fragments.at(to).block).terminator.Kind == x86.Syscall {
		if body := c.pcMap.at(index + 1); body.fragment == to {
			p.RetryAt = uint64(body.at)
		}
	}
	return p
}

func (c *Cache) inFragment(entry *pcEntry, pc uint64) Position {
	b := c.blocks.at(c.fragments.at(entry.fragment).block)
	offset := pc - uint64(entry.at)
	done := min(offset, uint64(b.size))
	p := Position{Overcount: c.wholeTrace(entry.fragment), Exact: offset == done, Addr: uint64(b.addr) + done}
	for at := uint32(0); uint64(at) < done; {
		at += uint32(c.decoder.Decode(c.modules[b.module].code(b.addr + at)).Len)
		p.Overcount.Instructions--
	}
	if p.Exact {
		return p
	}
	// Only the instructions that touch the program's memory or the table can fault.
	code := c.file[pc-CodeBase:]
	p.RAXSpilled = b.terminator.Kind != x86.Call
	switch {
	case b.terminator.Kind == x86.Return && b.terminator.Popped(c.modules[b.module].code(b.bodyEnd())) == 0:
		p.RAXSpilled, p.RAXPushed, p.Slots = false, true, 1
	case bytes.HasPrefix(code, tableLoad):
		p.BadTarget = true
		p.Overcount = Overcount{}
		if !b.terminator.Kind.IsCall() {
			p.Slots = 1
		}
	case c.decoder.Decode(code).Kind.IsCall():
		p.Slots = 1
	}
	return p
}

var tableLoad = func() []byte {
	var a x86.Assembler
	a.Load32(rax, x86.Indexed(TableBase, rax))
	return a.Code
}()
