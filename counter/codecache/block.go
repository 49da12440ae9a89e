package codecache

import (
	"io"

	"tracker/counter/x86"
)

type blockID int32

// A block is a straight run of the program's instructions: a body that is
// copied as it is, and an end that is rewritten. Blocks may overlap, except that
// a call is always a block of its own: its return address has only one landing.
// So is a system call, which a clocked cache may answer in its place.
type block struct {
	addr       uint32
	target     uint32 // of a direct jump, branch or call
	module     int32
	fragment   fragmentID // the newest
	bucketNext blockID    // the block before it in its bucket
	size       uint16     // of the body
	insts      uint8      // with the end

	// terminator has no length if the body holds the last instruction or runs on into another block.
	terminator  x86.Inst
	flags       x86.FlagUse // of the first instruction that does not keep them
	ripRelative bool        // the body has a RIP-relative operand
	external    bool        // it is empty, and stands for an address in another module
	afterCall   bool
	planning    bool
}

const maxBlockInsts = 250

func (b *block) bodyEnd() uint32 { return b.addr + uint32(b.size) }

// fallThrough is the address after the block.
func (b *block) fallThrough() uint32 { return b.bodyEnd() + uint32(b.terminator.Len) }

// blockAt finds or decodes a block. It gives 0 if the code cannot be read.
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

// findBlock is the block at addr, or 0 if there is none yet.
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
		if b.size > 0 && (inst.Kind == x86.Call || inst.Kind == x86.IndirectCall || inst.Kind == x86.Syscall) {
			break
		}
		if inst.RIPAt != 0 && inst.RIPOperand(code, uint64(addr)) > CodeBase+1<<31-1 {
			inst.Kind = x86.Invalid // out of the cache's reach, and of any program's
		}
		b.insts++
		if b.flags == x86.KeepsFlags {
			b.flags = inst.Flags
		}
		switch inst.Kind {
		case x86.Plain, x86.Trap, x86.Syscall:
			b.size += uint16(inst.Len)
			b.ripRelative = b.ripRelative || inst.RIPAt != 0
			if b.terminator.Kind = inst.Kind; inst.Kind == x86.Plain {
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

// nextFlagUse is what the program does first with the flags from the start of a
// block on, or may do. It assumes nothing about calling conventions.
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
