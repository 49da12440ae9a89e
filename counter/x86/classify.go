package x86

import "golang.org/x/arch/x86/x86asm"

func classify(inst x86asm.Inst) (Kind, FlagUse) {
	_, relative := inst.Args[0].(x86asm.Rel)
	if inst.Args[0] == x86asm.GS || inst.Op == x86asm.LGS {
		return UsesGS, ReadsFlags
	}
	switch inst.Op {
	case x86asm.JMP:
		if relative {
			return Jump, KeepsFlags
		}
		return IndirectJump, KeepsFlags
	case x86asm.CALL:
		if relative {
			return Call, KeepsFlags
		}
		return IndirectCall, KeepsFlags
	case x86asm.RET:
		return Return, KeepsFlags
	case x86asm.LOOP, x86asm.LOOPE, x86asm.LOOPNE, x86asm.JRCXZ, x86asm.JECXZ:
		return RCXBranch, ReadsFlags
	case x86asm.SYSCALL:
		return Syscall, ReadsFlags
	case x86asm.CPUID:
		return CPUID, KeepsFlags
	case x86asm.RDTSC:
		return RDTSC, KeepsFlags
	case x86asm.INT:
		if inst.Args[0] == x86asm.Imm(0x80) {
			return ModeSwitch, ReadsFlags
		}
		return Trap, ReadsFlags
	case x86asm.UD0, x86asm.UD2, x86asm.HLT, x86asm.ICEBP:
		return Trap, ReadsFlags
	case x86asm.LCALL, x86asm.LJMP, x86asm.LRET, x86asm.IRET, x86asm.IRETD, x86asm.IRETQ, x86asm.SYSENTER:
		return ModeSwitch, ReadsFlags
	case x86asm.XBEGIN:
		return Nondeterministic, ReadsFlags
	case x86asm.PUSHF, x86asm.PUSHFD, x86asm.PUSHFQ, x86asm.LAHF, x86asm.RCL, x86asm.RCR,
		x86asm.FCMOVB, x86asm.FCMOVNB, x86asm.FCMOVE, x86asm.FCMOVNE,
		x86asm.FCMOVBE, x86asm.FCMOVNBE, x86asm.FCMOVU, x86asm.FCMOVNU:
		return Plain, ReadsFlags
	case x86asm.ADC, x86asm.SBB, x86asm.INC, x86asm.DEC:
		return Plain, OverwritesFlags
	case x86asm.ADD, x86asm.SUB, x86asm.CMP, x86asm.NEG,
		x86asm.AND, x86asm.OR, x86asm.XOR, x86asm.TEST, x86asm.XADD, x86asm.CMPXCHG, x86asm.POPCNT,
		x86asm.COMISS, x86asm.COMISD, x86asm.UCOMISS, x86asm.UCOMISD:
		return Plain, OverwritesCarryToo
	}
	if relative {
		return Branch, ReadsFlags
	}
	if family := inst.Opcode >> 20; family == 0x0f4 || family == 0x0f9 { // cmovcc, setcc
		return Plain, ReadsFlags
	}
	return Plain, KeepsFlags
}

// classifyRegular is classify for the instructions that regularLength measures.
func classifyRegular(code []byte, enc encoding) (Kind, FlagUse) {
	if enc.vector {
		return Plain, KeepsFlags
	}
	opcode, modRM := uint16(enc.opcodeMap)<<8|uint16(code[enc.opcodeAt]), code[enc.opcodeAt+1]
	switch {
	case opcode == 0x101 && modRM == 0xd0:
		return XGETBV, KeepsFlags
	case opcode == 0x101 && modRM == 0xf9:
		return RDTSCP, KeepsFlags
	case opcode == 0x1ae && enc.repeat && modRM&0xe8 == 0xc8: // rdgsbase, wrgsbase
		return UsesGS, ReadsFlags
	case opcode == 0x1c7 && !enc.repeat && modRM >= 0xf0: // rdrand, rdseed
		return Nondeterministic, ReadsFlags
	case opcode == 0x1b9: // ud1
		return Trap, ReadsFlags
	case opcode == 0x2f6: // adcx, adox
		return Plain, ReadsFlags
	}
	return Plain, KeepsFlags
}

func isString(opcodeMap, opcode byte) bool {
	return opcodeMap == 0 && (opcode >= 0xa4 && opcode <= 0xa7 || opcode >= 0xaa && opcode <= 0xaf)
}
