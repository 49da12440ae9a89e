package symbols

import (
	"bytes"
	"encoding/binary"
	"iter"
	"slices"
)

// A callerIndex finds the code that calls an unnamed function, jumps to it or takes its address. Decoding all of a
// large library takes seconds, so the index comes from a search for opcodes, and confirm decodes what matters.
type callerIndex struct {
	code *unnamedCode

	starts  []uint64 // the address of each function
	buckets []int32  // for each bucketSize bytes from starts[0] on, the first function at or after them

	last    []int32 // by function, its last site, or 0
	found   []site  // from 1
	decoded map[span]decodedCode
}

// A site is a place whose bytes read as a reference to a function.
type site struct {
	offset   uint32
	previous int32 // for the same function, or 0
}

const bucketSize = 256

func indexCallers(u *unnamedCode) *callerIndex {
	c := &callerIndex{
		code: u, starts: make([]uint64, len(u.functions)), last: make([]int32, len(u.functions)),
		found: make([]site, 1, 4*len(u.functions)), decoded: map[span]decodedCode{},
	}
	const reach = 1 << 31 // of a displacement
	for i, fn := range u.functions {
		c.starts[i] = fn.address
		for distance := fn.address - c.starts[0]; distance < reach && uint64(len(c.buckets)) <= distance/bucketSize; {
			c.buckets = append(c.buckets, int32(i))
		}
	}
	const chunk, overlap = 256 << 10, 5 // the chunk fits in the CPU's cache
	buffer := make([]byte, chunk+overlap)
	for _, s := range u.file.sections {
		for at := uint64(0); at < s.Size; at += chunk {
			n, _ := u.file.content.ReadAt(buffer[:min(chunk+overlap, s.Size-at)], int64(s.Offset+at))
			if n == 0 {
				break
			}
			c.scan(buffer[:n], s.Offset+at, s.Addr+at)
		}
	}
	return c
}

// scan records what looks like a call, a jmp or a RIP-relative lea with a function's start as its operand.
func (c *callerIndex) scan(code []byte, offset, address uint64) {
	const call, jump, lea = 0xe8, 0xe9, 0x8d
	for _, opcode := range []byte{call, jump, lea} {
		size := 5
		if opcode == lea {
			size = 6
		}
		for at := 0; ; at++ {
			skipped := bytes.IndexByte(code[at:], opcode)
			at += skipped
			if skipped < 0 || at+size > len(code) {
				break
			}
			if ripRelative := code[at+1]&0xc7 == 0x05; opcode == lea && !ripRelative {
				continue
			}
			displacement := int32(binary.LittleEndian.Uint32(code[at+size-4:]))
			if i, ok := c.functionAt(address + uint64(at+size) + uint64(displacement)); ok {
				c.found = append(c.found, site{uint32(offset) + uint32(at), c.last[i]})
				c.last[i] = int32(len(c.found) - 1)
			}
		}
	}
}

// functionAt finds the unnamed function that starts at an address.
func (c *callerIndex) functionAt(address uint64) (index int, ok bool) {
	bucket := (address - c.starts[0]) / bucketSize
	if bucket >= uint64(len(c.buckets)) {
		return 0, false
	}
	i := int(c.buckets[bucket])
	for i < len(c.starts)-1 && c.starts[i] < address {
		i++
	}
	return i, c.starts[i] == address
}

// sites yields the offsets of what may be references to a function.
func (c *callerIndex) sites(function int) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for i := c.last[function]; i != 0 && yield(uint64(c.found[i].offset)); {
			i = c.found[i].previous
		}
	}
}

// confirm reports whether an instruction of a caller refers to a function. The middle of another instruction can
// look the same, by a chance that differs with each link.
func (c *callerIndex) confirm(caller span, function int) bool {
	return slices.Contains(c.decode(caller).targets, c.starts[function])
}

type decodedCode struct {
	hash    uint64
	targets []uint64 // the unnamed functions that it refers to, by address
}

// decode remembers its results, since most callers run too, and then need their hash.
func (c *callerIndex) decode(code span) decodedCode {
	d, known := c.decoded[code]
	if known {
		return d
	}
	f, h := c.code.file, hashers.Get().(*hasher)
	defer hashers.Put(h)
	d.hash = h.hash(h.read(f.content, code), f.image)
	address := f.sections.address(code.start)
	for _, r := range h.references {
		if _, ok := c.functionAt(address + r.distance); ok {
			d.targets = append(d.targets, address+r.distance)
		}
	}
	c.decoded[code] = d
	return d
}
