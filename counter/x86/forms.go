package x86

import "encoding/binary"

// A form is all that decides the shape of an ordinary instruction, whatever its registers and its address: its opcode,
// with any 0F before it, the opcode extension in its ModRM byte, whether that byte names memory, REX.W, and one of the
// prefixes 66, F2 and F3. A compiler uses some hundred forms, so their shapes stay in the CPU's fastest cache.
type form uint16

// formLen bytes hold a form and any SIB byte.
const formLen = 8

// A shape is what the instructions of one form have in common. It is zero until the first is decoded.
type shape struct {
	rest   uint8 // the bytes from the opcode on, but for a memory operand
	kind   Kind
	flags  FlagUse
	memory uint8 // all ones if it has a memory operand
}

// formOf has almost no branches, since the CPU cannot predict what the next instruction is. It also returns the bytes
// that follow the opcode.
func formOf(code []byte) (f form, opcodeAt uint8, operand uint16) {
	word := binary.LittleEndian.Uint64(code)
	if prefix := formPrefixes[byte(word)]; prefix != 0 {
		f, opcodeAt, word = form(prefix)<<14, 1, word>>8
	}
	rex := bit(isREX(byte(word)))
	f |= form(rex&(byte(word)>>3)) << 13
	word >>= 8 * rex & 63
	escape := bit(byte(word) == 0x0f)
	word >>= 8 * escape & 63
	operand = uint16(word >> 8)
	f |= form(escape)<<12 | form(byte(word))<<4 | form(bit(byte(operand) >= 0xc0))<<3 | form(operand>>3&7)
	return f, opcodeAt + rex + escape, operand
}

var formPrefixes = [256]uint8{0x66: 1, 0xf2: 2, 0xf3: 3}

func bit(b bool) uint8 {
	if b {
		return 1
	}
	return 0
}

// hasOneShape is false for the opcodes where more than the form matters.
func hasOneShape(opcodeMap byte, fromOpcode []byte) bool {
	opcode := fromOpcode[0]
	switch opcodeMap {
	case 0:
		const interrupt = 0xcd
		x87 := opcode&0xf8 == 0xd8
		transaction := opcode&0xfe == 0xc6 && fromOpcode[1] >= 0xf8
		return !x87 && !transaction && !isString(0, opcode) && opcode != interrupt
	case 1:
		system := opcode < 0x10 || opcode&0xf8 == 0x20 || opcode == 0xae
		return !system
	}
	return false
}

// operandLengths has operandLength for each ModRM byte and each base register of a SIB byte.
var operandLengths = func() (lengths [1 << 11]uint8) {
	for i := range lengths {
		lengths[i] = uint8(operandLength([]byte{byte(i), byte(i >> 8)}))
	}
	return lengths
}()
