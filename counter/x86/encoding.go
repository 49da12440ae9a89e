package x86

import "encoding/binary"

// paddedLen bytes can be scanned without a bounds error, whatever they hold.
const paddedLen = 32

// An encoding describes the prefixes and escape bytes before an instruction's opcode.
type encoding struct {
	opcodeAt  int
	opcodeMap byte // 0 for one-byte opcodes, then 0F, 0F38, 0F3A and EVEX's own
	vector    bool // VEX or EVEX
	gs        bool
	repeat    bool // F2 or F3
	operand16 bool
}

func scan(code []byte) (enc encoding) {
	at, wide := 0, false
prefixes:
	for ; at < MaxLen; at++ {
		switch b := code[at]; b {
		case 0x65:
			enc.gs = true
		case 0x66:
			enc.operand16 = true
		case 0xf2, 0xf3:
			enc.repeat = true
		case 0x26, 0x2e, 0x36, 0x3e, 0x64, 0x67, 0xf0:
		default:
			break prefixes
		}
	}
	if isREX(code[at]) {
		wide = code[at]&8 != 0
		at++
	}
	enc.operand16 = enc.operand16 && !wide
	length := 0 // of the escape bytes or the vector prefix
	switch code[at] {
	case 0xc5:
		enc.opcodeMap, length = 1, 2
	case 0xc4:
		enc.opcodeMap, length = code[at+1]&31, 3
	case 0x62:
		enc.opcodeMap, length = code[at+1]&7, 4
	case 0x0f:
		switch code[at+1] {
		case 0x38:
			enc.opcodeMap, length = 2, 2
		case 0x3a:
			enc.opcodeMap, length = 3, 2
		default:
			enc.opcodeMap, length = 1, 1
		}
	}
	enc.vector = length > 0 && code[at] != 0x0f
	enc.opcodeAt = at + length
	return enc
}

func isREX(b byte) bool { return b&0xf0 == 0x40 }

func isRIPRelative(modRM byte) bool { return modRM&0xc7 == 0x05 }

// key packs all that decides an instruction's shape: its bytes up to where a
// ModRM byte would be, and whether a SIB byte would ask for a displacement.
func (enc encoding) key(code []byte) (key uint64, fits bool) {
	size := enc.opcodeAt + 2
	if size > 7 {
		return 0, false
	}
	key = binary.LittleEndian.Uint64(code)&(1<<(8*size)-1) | uint64(size)<<56
	if code[size-1]&0xc7 == 0x04 && code[size]&7 == 5 {
		key |= 1 << 63
	}
	return key, true
}

// regularLength measures the families whose length follows from one rule, and
// returns 0 for the rest. CPUs gain instructions in these families, so they are
// where x86asm has gaps: endbr64, adcx, vzeroupper, RIP-relative VEX operands.
func (enc encoding) regularLength(code []byte) (length int, hasModRM bool) {
	opcode, immediate := code[enc.opcodeAt], 0
	switch {
	case enc.opcodeMap == 3:
		immediate = 1
	case enc.opcodeMap == 2, enc.vector && (enc.opcodeMap == 5 || enc.opcodeMap == 6):
	case enc.opcodeMap != 1:
		return 0, false
	case enc.vector && opcode == 0x77: // vzeroupper, vzeroall
		return enc.opcodeAt + 1, false
	case enc.vector:
		if opcode&0xfc == 0x70 || opcode == 0xc2 || opcode >= 0xc4 && opcode <= 0xc6 {
			immediate = 1
		}
	case opcode == 0x01, opcode == 0x0d, opcode&0xf8 == 0x18, opcode == 0xae, opcode == 0xb9, opcode == 0xc7:
	default:
		return 0, false
	}
	return enc.opcodeAt + 1 + operandLength(code[enc.opcodeAt+1:]) + immediate, true
}

// operandLength measures a ModRM byte with its SIB byte and displacement.
func operandLength(code []byte) int {
	mode, base, length := code[0]>>6, code[0]&7, 1
	if mode != 3 && base == 4 {
		base, length = code[1]&7, 2
	}
	switch {
	case mode == 1:
		length++
	case mode == 2, mode == 0 && base == 5:
		length += 4
	}
	return length
}
