package symbols

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"slices"
	"sync"

	"tracker/counter/x86"
)

// code hashes all parts of a function, whatever their order and however many times the linker kept the same clone.
func (f *File) code(fn *function) uint64 {
	if fn.symbol.Code != 0 || fn.isStubs() {
		return fn.symbol.Code
	}
	f.hashParts(fn, func(p *part) uint64 {
		if f.unnamed != nil && f.unnamed.callers != nil {
			return f.unnamed.callers.decode(p.span).hash
		}
		h := hashers.Get().(*hasher)
		defer hashers.Put(h)
		return h.hash(h.read(f.content, p.span), f.image)
	})
	return fn.symbol.Code
}

// hashParts sets the function's Code from the hash of each part.
func (f *File) hashParts(fn *function, hashOf func(*part) uint64) {
	hashes := make([]uint64, 0, 4)
	for i := fn.lastPart; i >= 0; i = f.parts[i].sibling {
		hashes = append(hashes, hashOf(&f.parts[i]))
	}
	slices.Sort(hashes)
	var sum uint64
	for _, hash := range slices.Compact(hashes) {
		sum += hash
	}
	fn.symbol.Code = max(sum, 1)
}

// A reference is an address that the hash leaves out: a branch target outside the part, or a RIP-relative operand.
type reference struct {
	distance uint64 // from the start of the part, modulo 2^64
	use      use
}

type use uint8

const (
	called use = iota
	jumpedTo
	accessed
	addressTaken // by lea
)

func operandUse(inst x86.Inst, code []byte) use {
	if code[inst.OpcodeAt] == leaOpcode {
		return addressTaken
	}
	return accessed
}

// A hasher keeps its buffers and its decoder's memory from one function to the next.
type hasher struct {
	decoder    x86.Decoder
	content    bytes.Buffer
	normalized []byte   // the code without what depends on addresses
	ordinals   []uint32 // for each offset that starts an instruction, how many come before
	targets    []uint64 // of the jumps that stay inside

	references []reference // in the order of their instructions
}

var hashers = sync.Pool{New: func() any { return new(hasher) }}

// read returns less than the span if the file is shorter than its symbols say.
func (h *hasher) read(content io.ReaderAt, s span) []byte {
	h.content.Reset()
	_, _ = h.content.ReadFrom(io.NewSectionReader(content, int64(s.start), int64(s.end-s.start)))
	return h.content.Bytes()
}

// hash does not depend on where the code or its references lie. Padding is left out, so a jump is identified by
// the ordinal of its target instruction, not by its distance.
func (h *hasher) hash(code []byte, image span) uint64 {
	const wide = x86.MaxLen + 1 // a copy of fixed size needs no call
	code = slices.Grow(code, wide)
	h.targets, h.references = h.targets[:0], h.references[:0]
	h.ordinals = slices.Grow(h.ordinals[:0], len(code))[:len(code)]
	clear(h.ordinals)
	out, nextFS := slices.Grow(h.normalized[:0], 2*len(code)+wide), -1 // a short jump doubles in size
	for at, ordinal := 0, uint32(0); at < len(code); ordinal++ {
		rest := code[at:]
		inst := h.decoder.Decode(rest)
		h.ordinals[at] = ordinal
		switch {
		case inst.Len == 0:
			inst.Len = 1
			out = append(out, rest[0])
		case inst.Kind.HasTarget():
			out = h.addTransfer(out, inst, rest, inst.Target(rest, uint64(at)))
		case inst.IsNop(rest):
			ordinal--
		default:
			copied := out[len(out):][:wide]
			*(*[wide]byte)(copied) = [wide]byte(rest[:wide])
			out = out[:len(out)+int(inst.Len)]
			if nextFS < at {
				nextFS = at + untilFS(rest)
			}
			if threadLocal := nextFS < at+int(inst.OpcodeAt); threadLocal || inst.RIPAt != 0 || image.end != 0 {
				maskAddresses(inst, copied, threadLocal, image)
			}
			if inst.RIPAt != 0 {
				operand := inst.RIPOperand(rest, uint64(at))
				h.references = append(h.references, reference{operand, operandUse(inst, rest)})
			}
		}
		at += int(inst.Len)
	}
	h.normalized = out
	for _, target := range h.targets {
		h.normalized = binary.LittleEndian.AppendUint32(h.normalized, h.ordinals[target])
	}
	// Both CRCs are hardware-accelerated, and their polynomials share no factor.
	return uint64(crc32.ChecksumIEEE(h.normalized))<<32 | uint64(crc32.Checksum(h.normalized, castagnoli))
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// addTransfer encodes the short and the long form of a jump alike.
func (h *hasher) addTransfer(out []byte, inst x86.Inst, code []byte, target uint64) []byte {
	const noOpcode = 0xd6
	var condition, inside byte
	if inst.Kind == x86.Branch || inst.Kind == x86.RCXBranch {
		condition = byte(inst.Condition(code))
	}
	switch {
	case target < uint64(len(h.ordinals)):
		inside = 1
		h.targets = append(h.targets, target)
	case inst.Kind == x86.Call:
		h.references = append(h.references, reference{target, called})
	default:
		h.references = append(h.references, reference{target, jumpedTo})
	}
	return append(out, noOpcode, byte(inst.Kind), condition, inside)
}

// untilFS counts the bytes before the first that could be the prefix of a thread-local access.
func untilFS(code []byte) int {
	const fs = 0x64
	before, _, _ := bytes.Cut(code, []byte{fs})
	return len(before)
}

// maskAddresses zeroes RIP-relative and thread-local displacements, and any constant that points into a non-PIE image.
func maskAddresses(inst x86.Inst, code []byte, threadLocal bool, image span) {
	displacement, immediate := inst.WideOperands(code)
	if displacement != nil && (inst.RIPAt != 0 || threadLocal || image.contains(number(displacement))) {
		clear(displacement)
	}
	if immediate != nil && image.contains(number(immediate)) {
		clear(immediate)
	}
}

func number(operand []byte) uint64 {
	var wide [8]byte
	copy(wide[:], operand)
	return binary.LittleEndian.Uint64(wide[:])
}
