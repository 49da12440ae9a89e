// Package x86 decodes and assembles as much of x86-64 as a same-ISA binary translator needs.
package x86

import (
	"encoding/binary"

	"golang.org/x/arch/x86/x86asm"
)

// MaxLen is the length of the longest instruction.
const MaxLen = 15

// A Kind says what an instruction needs from the translator. The values of the direct transfers are part of every
// function's hash.
type Kind uint8

const (
	Invalid      Kind = iota // unknown, or truncated
	Plain                    // runs anywhere, once a RIP-relative operand is relocated
	Trap                     // like Plain, but always raises a signal
	Syscall                  // like Plain, but may not return
	Jump                     // to a relative address
	Branch                   // on flags
	RCXBranch                // on rcx: loop and jrcxz, which have only a short form
	Call                     // to a relative address
	IndirectJump             // through a register or memory
	IndirectCall
	Return
	CPUID // this one and the next three are emulated
	XGETBV
	RDTSC
	RDTSCP
	UsesGS           // the translator reserves gs for itself
	ModeSwitch       // far transfers, 16-bit branches and 32-bit system calls
	Nondeterministic // hardware randomness and transactions
)

// NeedsTracer reports that the instruction must be emulated or refused.
func (k Kind) NeedsTracer() bool { return k >= CPUID }

// HasTarget reports that the instruction is a direct jump, branch or call.
func (k Kind) HasTarget() bool { return k >= Jump && k <= Call }

func (k Kind) IsCall() bool { return k == Call || k == IndirectCall }

func (k Kind) transfers() bool { return k >= Jump && k <= Return }

// A FlagUse says what an instruction does with the flags that inc changes: all arithmetic flags but carry. An
// instruction that moves carry into data counts as reading them.
type FlagUse uint8

const (
	KeepsFlags FlagUse = iota // leaves at least one as it was
	ReadsFlags
	OverwritesFlags
	OverwritesCarryToo // without reading it
)

// An Inst is the shape of an instruction. Its operands stay in its bytes.
type Inst struct {
	Len   uint8
	Kind  Kind
	Flags FlagUse
	layout
}

// layout is apart because Go keeps a struct in registers only if it has at most four fields.
type layout struct {
	OpcodeAt uint8 // offset of the last opcode byte; a ModRM byte follows it
	RIPAt    uint8 // offset of a RIP-relative displacement, or 0
	Memory   bool  // its ModRM byte names memory
	Repeats  bool  // a string instruction under rep
}

// Target is where the Jump, Branch, CountBranch or Call in code at addr leads.
func (i Inst) Target(code []byte, addr uint64) uint64 {
	operand, end := code[i.OpcodeAt+1:i.Len], addr+uint64(i.Len)
	if len(operand) == 1 {
		return end + uint64(int8(operand[0]))
	}
	return end + uint64(int32(binary.LittleEndian.Uint32(operand)))
}

// RIPOperand is the address that the RIP-relative operand of code at addr names.
func (i Inst) RIPOperand(code []byte, addr uint64) uint64 {
	return addr + uint64(i.Len) + uint64(int32(binary.LittleEndian.Uint32(code[i.RIPAt:])))
}

// Condition is the condition of the Branch in code.
func (i Inst) Condition(code []byte) Condition { return Condition(code[i.OpcodeAt] & 15) }

// Popped is how many bytes of arguments the Return in code removes.
func (i Inst) Popped(code []byte) int32 {
	if i.Len == i.OpcodeAt+1 {
		return 0
	}
	return int32(binary.LittleEndian.Uint16(code[i.OpcodeAt+1:]))
}

// A Decoder memoizes what it decodes, because x86asm takes far longer than the rest of the translation: by form where
// that is enough, and else by the bytes that determine the Inst. The zero value is ready to use, by one goroutine at a
// time.
type Decoder struct {
	shapes [1 << 16]shape
	memo   [1 << memoBits]struct {
		key  uint64
		inst Inst
	}
}

const memoBits = 12

// Decode decodes the first instruction in code.
func (d *Decoder) Decode(code []byte) Inst {
	if len(code) < formLen {
		return d.decodePadded(code)
	}
	f, opcodeAt, operand := formOf(code)
	s := d.shapes[f]
	length := opcodeAt + s.rest + operandLengths[int(operand)%len(operandLengths)]&s.memory
	if s.rest == 0 || int(length) > len(code) {
		return d.decodeUnusual(code)
	}
	ripAt := (opcodeAt + 2) & s.memory & -bit(isRIPRelative(byte(operand)))
	return Inst{length, s.kind, s.flags, layout{OpcodeAt: opcodeAt, RIPAt: ripAt, Memory: s.memory != 0}}
}

func (d *Decoder) decodePadded(code []byte) Inst {
	var padded [paddedLen]byte
	copy(padded[:], code)
	if inst := d.Decode(padded[:]); int(inst.Len) <= len(code) {
		return inst
	}
	return Inst{}
}

// decodeUnusual is Decode for an instruction whose form has no shape, which it adds if it can.
func (d *Decoder) decodeUnusual(code []byte) Inst {
	if len(code) < paddedLen {
		return d.decodePadded(code)
	}
	enc := scan(code)
	inst := d.decodeByBytes(code, enc)
	f, opcodeAt, _ := formOf(code)
	if inst.Kind != Invalid && int(opcodeAt) == enc.opcodeAt && hasOneShape(enc.opcodeMap, code[opcodeAt:]) {
		s := shape{rest: inst.Len - opcodeAt, kind: inst.Kind, flags: inst.Flags}
		if inst.Memory {
			s.rest -= uint8(operandLength(code[opcodeAt+1:]))
			s.memory = 0xff
		}
		d.shapes[f] = s
	}
	return inst
}

func (d *Decoder) decodeByBytes(code []byte, enc encoding) Inst {
	key, fits := enc.key(code)
	if !fits {
		return decode(code, enc)
	}
	entry := &d.memo[key*0x9e3779b97f4a7c15>>(64-memoBits)]
	if entry.key != key {
		entry.key = key
		entry.inst = decode(code, enc)
	}
	return entry.inst
}

func decode(code []byte, enc encoding) Inst {
	inst := Inst{Kind: Plain, layout: layout{OpcodeAt: uint8(enc.opcodeAt)}}
	length, hasModRM := enc.regularLength(code)
	if length == 0 {
		full, err := x86asm.Decode(code, 64)
		// x86asm reports some unknown instructions as a lone prefix, with no error.
		if err != nil || full.Op == 0 || enc.vector {
			return Inst{}
		}
		length = full.Len
		inst.Kind, inst.Flags = classify(full)
		inst.Repeats = enc.repeat && isString(enc.opcodeMap, code[enc.opcodeAt])
		for _, arg := range full.Args {
			if _, ok := arg.(x86asm.Mem); ok {
				hasModRM = true
			}
		}
		if opcode := code[enc.opcodeAt]; enc.opcodeMap == 0 && opcode&0xfc == 0xa0 || length == enc.opcodeAt+1 {
			hasModRM = false // the address is absolute, or implied
		}
	} else {
		inst.Kind, inst.Flags = classifyRegular(code, enc)
	}
	if length > MaxLen {
		return Inst{}
	}
	inst.Len = uint8(length)
	inst.Memory = hasModRM && code[enc.opcodeAt+1] < 0xc0
	if hasModRM && isRIPRelative(code[enc.opcodeAt+1]) {
		inst.RIPAt = inst.OpcodeAt + 2
	}
	switch {
	case enc.gs:
		inst.Kind = UsesGS
	case enc.operand16 && inst.Kind.transfers():
		inst.Kind = ModeSwitch
	}
	return inst
}

// IsNop reports whether the instruction in code is a nop, of any length.
func (i Inst) IsNop(code []byte) bool {
	if opcode := code[i.OpcodeAt]; opcode != 0x90 && opcode != 0x1f {
		return false
	}
	before := byte(0x66)
	if i.OpcodeAt > 0 {
		before = code[i.OpcodeAt-1]
	}
	if code[i.OpcodeAt] == 0x90 {
		return before == 0x66 && i.Len == i.OpcodeAt+1
	}
	return before == 0x0f
}

// WideOperands returns those parts of the instruction in code that are wide enough for an address. Either may be nil.
func (i Inst) WideOperands(code []byte) (displacement, immediate []byte) {
	rest := code[i.OpcodeAt+1 : i.Len]
	if i.Memory {
		length := operandLength(rest)
		if length > 4 {
			displacement = rest[length-4 : length]
		}
		rest = rest[length:]
	}
	switch len(rest) {
	case 4, 8:
		immediate = rest
	case 5: // after a ModRM byte that names a register
		immediate = rest[1:]
	}
	return displacement, immediate
}
