package codecache

import (
	"io"

	"tracker/counter/x86"
)

type blockID int32

// A block is a basic block of the program: a body that is copied as it is, and a terminator that is rewritten.
// Blocks may overlap, but a call is always a block of its own, so that its return address has only one return
// pad. So is a system call, which a clocked cache may emulate inline.
type block struct {
	addr       uint32
	target     uint32 // of a direct jump, branch or call
	module     int32
	fragment   fragmentID // the newest translation
	bucketNext blockID    // the next block in the same bucket
	size       uint16     // of the body
	insts      uint8      // including the terminator

	// terminator has length 0 if the body holds the last instruction or falls through into another block.
	terminator  x86.Inst
	flags       x86.FlagUse // of the first instruction that reads or overwrites the flags
	ripRelative bool        // the body has a RIP-relative operand
	external    bool        // an empty placeholder for an address in another module
	planning    bool        // planTrace is visiting it
}

const maxBlockInsts = 250

func (b *block) bodyEnd() uint32 { return b.addr + uint32(b.size) }

func (b *block) fallThrough() uint32 { return b.bodyEnd() + uint32(b.terminator.Len) }

// blockAt finds or decodes a block. It returns 0 if the code cannot be read.
func (c *Cache) blockAt(m *Module, addr uint32, process io.ReaderAt) blockID {
	id := c.findBlock(m, addr)
	if id != 0 {
		return id
	}
	b := block{addr: addr, module: m.index, external: !m.Contains(uint64(addr))}
	if b.external {
		m.external[addr] = c.blocks.add(b)
		return m.external[addr]
	}
	if !c.decode(&b, m, process) {
		return 0
	}
	bucket := m.bucket(addr)
	b.bucketNext = *bucket
	*bucket = c.blocks.add(b)
	return *bucket
}

// findBlock returns 0 if no block at addr has been decoded yet.
func (c *Cache) findBlock(m *Module, addr uint32) blockID {
	if !m.Contains(uint64(addr)) {
		return m.external[addr]
	}
	id := *m.bucket(addr)
	for id != 0 && c.blocks.at(id).addr != addr {
		id = c.blocks.at(id).bucketNext
	}
	return id
}

func (c *Cache) decode(b *block, m *Module, process io.ReaderAt) bool {
	b.terminator.Kind = x86.Plain
	for b.insts < maxBlockInsts && m.Contains(uint64(b.bodyEnd())) {
		addr := b.bodyEnd()
		if !m.load(addr, process) {
			return false
		}
		code := m.code(addr)
		inst := c.decoder.Decode(code)
		if b.size > 0 && (inst.Kind.IsCall() || inst.Kind == x86.Syscall) {
			break
		}
		if inst.RIPAt != 0 && inst.RIPOperand(code, uint64(addr)) > CodeBase+1<<31-1 {
			inst.Kind = x86.Invalid // the operand is out of reach from the cache; no real program has one so far away
		}
		b.insts++
		if b.flags == x86.KeepsFlags {
			b.flags = inst.Flags
		}
		switch inst.Kind {
		case x86.Plain, x86.Trap, x86.Syscall:
			b.size += uint16(inst.Len)
			b.ripRelative = b.ripRelative || inst.RIPAt != 0
			b.terminator.Kind = inst.Kind
			if inst.Kind == x86.Plain {
				continue
			}
		case x86.Jump, x86.Branch, x86.RCXBranch, x86.Call:
			b.target = uint32(inst.Target(code, uint64(addr)))
			fallthrough
		default:
			b.terminator = inst
		}
		break
	}
	return true
}

// nextFlagUse is a liveness analysis of the flags at the start of a block. When in doubt it returns ReadsFlags,
// and it assumes nothing about calling conventions.
func (c *Cache) nextFlagUse(id blockID, process io.ReaderAt) x86.FlagUse {
	const lookahead = 6
	for range lookahead {
		b := c.blocks.at(id)
		switch {
		case b.flags != x86.KeepsFlags:
			return b.flags
		case b.terminator.Kind == x86.Plain:
			id = c.blockAt(c.modules[b.module], b.fallThrough(), process)
		case b.terminator.Kind == x86.Jump, b.terminator.Kind == x86.Call:
			id = c.blockAt(c.modules[b.module], b.target, process)
		default:
			return x86.ReadsFlags
		}
	}
	return x86.ReadsFlags
}
