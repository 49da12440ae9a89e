package x86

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

// WideOperands returns those parts of the instruction in code that are wide enough
// for an address. Either may be nil.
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
