package x86

import "encoding/binary"

// A Reg is a general register, numbered as instructions encode it.
type Reg uint8

const (
	RAX Reg = iota
	RCX
	RDX
	RBX
	RSP
	RBP
	RSI
	RDI
	R8
	R9
	R10
	R11
)

// A Condition is the low half of a conditional branch's opcode.
type Condition uint8

const NotZero Condition = 5

func (c Condition) Negated() Condition { return c ^ 1 }

// A Mem is a memory operand.
type Mem struct {
	form memForm
	reg  Reg
	disp int32
}

type memForm uint8

const (
	based memForm = iota
	indexed
	gsAbsolute
	gsBased
	gsStack
)

// At is [base+disp].
func At(base Reg, disp int32) Mem { return Mem{based, base, disp} }

// Indexed is [table+index*4].
func Indexed(table int32, index Reg) Mem { return Mem{indexed, index, table} }

// GS is gs:[offset].
func GS(offset int32) Mem { return Mem{form: gsAbsolute, disp: offset} }

// GSAt is gs:[base+disp].
func GSAt(base Reg, disp int32) Mem { return Mem{gsBased, base, disp} }

// GSStack is gs:[esp+disp], whose sum wraps around at 4 GiB.
func GSStack(disp int32) Mem { return Mem{gsStack, RSP, disp} }

// An Assembler appends instructions to Code, which runs at Base, below 2 GiB. Only its arithmetic instructions
// change the flags; Lea does not.
type Assembler struct {
	Code []byte
	Base uint32
}

// PC is the address of the next instruction.
func (a *Assembler) PC() uint32 { return a.Base + uint32(len(a.Code)) }

func (a *Assembler) Load(to Reg, from Mem)        { a.memory(rexW, 0x8b, to, from) }
func (a *Assembler) Load32(to Reg, from Mem)      { a.memory(0, 0x8b, to, from) }
func (a *Assembler) Store(to Mem, from Reg)       { a.memory(rexW, 0x89, from, to) }
func (a *Assembler) Lea(to Reg, address Mem)      { a.memory(rexW, 0x8d, to, address) }
func (a *Assembler) Lea32(to Reg, addr Mem)       { a.memory(0, 0x8d, to, addr) }
func (a *Assembler) Inc(counter Mem)              { a.memory(rexW, 0xff, 0, counter) }
func (a *Assembler) Dec(r Reg)                    { a.registers(0xff, 1, r) }
func (a *Assembler) Push(r Reg)                   { a.opcodeWithReg(0x50, r) }
func (a *Assembler) Pop(r Reg)                    { a.opcodeWithReg(0x58, r) }
func (a *Assembler) MoveImm(to Reg, value uint32) { a.opcodeWithReg(0xb8, to); a.dword(value) }
func (a *Assembler) PushImm(value uint32)         { a.bytes(0x68); a.dword(value) }
func (a *Assembler) JumpRAX()                     { a.bytes(0xff, 0xe0) }
func (a *Assembler) CallRAX()                     { a.bytes(0xff, 0xd0) }
func (a *Assembler) Ret()                         { a.bytes(0xc3) }
func (a *Assembler) Syscall()                     { a.bytes(0x0f, 0x05) }
func (a *Assembler) Breakpoint()                  { a.bytes(0xcc) }

func (a *Assembler) Move(to, from Reg)    { a.registers(0x8b, to, from) }
func (a *Assembler) Add(to Reg, from Mem) { a.memory(rexW, 0x03, to, from) }

// StoreImm32 stores four bytes, which are the last of the instruction.
func (a *Assembler) StoreImm32(to Mem, value uint32) { a.memory(0, 0xc7, 0, to); a.dword(value) }

// CompareImm compares a 64-bit operand with a value below 2 GiB.
func (a *Assembler) CompareImm(operand Mem, value uint32) {
	a.memory(rexW, 0x81, 7, operand)
	a.dword(value)
}

// AddImm adds to a 64-bit operand.
func (a *Assembler) AddImm(to Mem, value int32) {
	if value == int32(int8(value)) {
		a.memory(rexW, 0x83, 0, to)
		a.bytes(byte(value))
		return
	}
	a.memory(rexW, 0x81, 0, to)
	a.dword(uint32(value))
}

func (a *Assembler) AddSmall(to Reg, value int8) { a.registers(0x83, 0, to); a.bytes(byte(value)) }

// Divide divides rdx:rax into a quotient in rax and a remainder in rdx.
func (a *Assembler) Divide(by Reg) { a.registers(0xf7, 6, by) }

func (a *Assembler) Multiply(to, from Reg, by uint32) { a.registers(0x69, to, from); a.dword(by) }

// FlagsToRAX (lahf; seto al) and FlagsFromRAX (add al, 127; sahf) save and restore the arithmetic flags. Unlike
// pushf and popf, they need no stack, and do not capture the trap flag of a single step.
func (a *Assembler) FlagsToRAX()   { a.bytes(0x9f, 0x0f, 0x90, 0xc0) }
func (a *Assembler) FlagsFromRAX() { a.bytes(0x04, 0x7f, 0x9e) }

// Nop emits a nop of at most three bytes.
func (a *Assembler) Nop(size int) { a.bytes([]byte{0x66, 0x66, 0x90}[3-size:]...) }

// A Site is the address of a jump's 32-bit displacement, its last four bytes.
type Site uint32

// Displacement is what the site must hold to lead to target.
func (s Site) Displacement(target uint32) uint32 { return target - (uint32(s) + 4) }

func (a *Assembler) Jump(target uint32) Site { a.bytes(0xe9); return a.rel32(target) }
func (a *Assembler) Call(target uint32) Site { a.bytes(0xe8); return a.rel32(target) }

func (a *Assembler) Branch(c Condition, target uint32) Site {
	a.bytes(0x0f, 0x80|byte(c))
	return a.rel32(target)
}

// RCXBranch emits the loop or jrcxz in code, extended to a 32-bit displacement.
func (a *Assembler) RCXBranch(code []byte, target uint32) Site {
	const shortJumpLen, jumpLen = 2, 5
	a.bytes(code[:len(code)-1]...)
	a.bytes(shortJumpLen, 0xeb, jumpLen)
	return a.Jump(target)
}

const jrcxz = 0xe3

// JumpIfRCXZero leaves the flags alone.
func (a *Assembler) JumpIfRCXZero(target uint32) { a.RCXBranch([]byte{jrcxz, 0}, target) }

// JumpUnlessRCXZero leaves the flags alone. The caller must Patch the site.
func (a *Assembler) JumpUnlessRCXZero() Site {
	const jumpLen = 5
	a.bytes(jrcxz, jumpLen)
	return a.Jump(0)
}

// Patch points a site at target. Nothing may be running the code yet.
func (a *Assembler) Patch(s Site, target uint32) { a.Overwrite(uint32(s), s.Displacement(target)) }

// Overwrite replaces four bytes that were emitted earlier. Nothing may be running the code yet.
func (a *Assembler) Overwrite(at, value uint32) {
	binary.LittleEndian.PutUint32(a.Code[at-a.Base:], value)
}

// Copy emits the instruction in code, which was at addr, and relocates any RIP-relative operand.
func (a *Assembler) Copy(inst Inst, code []byte, addr uint64) {
	start := len(a.Code)
	a.bytes(code[:inst.Len]...)
	if inst.RIPAt != 0 {
		binary.LittleEndian.PutUint32(a.Code[start+int(inst.RIPAt):], uint32(inst.RIPOperand(code, addr))-a.PC())
	}
}

// LoadTarget loads into rax the target of the indirect jump or call in code at addr.
func (a *Assembler) LoadTarget(inst Inst, code []byte, addr uint64) {
	rex := byte(rexW)
	for _, prefix := range code[:inst.OpcodeAt] {
		switch {
		case isREX(prefix):
			rex |= prefix & 3 // the extensions of base and index
		case prefix == 0x64, prefix == 0x67: // fs, 32-bit address
			a.bytes(prefix)
		}
	}
	operand := code[inst.OpcodeAt+1 : inst.Len]
	a.bytes(rex, 0x8b, operand[0]&0xc7)
	if inst.RIPAt != 0 {
		a.rel32(uint32(inst.RIPOperand(code, addr)))
	} else {
		a.bytes(operand[1:]...)
	}
}

const (
	rexW = 0x48
	rexR = 0x44
	rexX = 0x42
	rexB = 0x41
)

func (a *Assembler) bytes(b ...byte) { a.Code = append(a.Code, b...) }
func (a *Assembler) dword(v uint32)  { a.Code = binary.LittleEndian.AppendUint32(a.Code, v) }

func (a *Assembler) rel32(target uint32) Site {
	s := Site(a.PC())
	a.dword(s.Displacement(target))
	return s
}

func (a *Assembler) opcodeWithReg(opcode byte, r Reg) {
	if r >= R8 {
		a.bytes(rexB)
	}
	a.bytes(opcode | byte(r&7))
}

func (a *Assembler) registers(opcode byte, r, operand Reg) {
	a.bytes(rexW|byte(r>>3)<<2|byte(operand>>3), opcode, 0xc0|byte(r&7)<<3|byte(operand&7))
}

func (a *Assembler) memory(rex, opcode byte, r Reg, m Mem) {
	if r >= R8 {
		rex |= rexR
	}
	switch m.form {
	case gsAbsolute, gsBased:
		a.bytes(0x65)
	case gsStack:
		a.bytes(0x65, 0x67)
	}
	switch {
	case m.reg >= R8 && m.form == indexed:
		rex |= rexX
	case m.reg >= R8:
		rex |= rexB
	}
	if rex != 0 {
		a.bytes(rex)
	}
	modRM, reg := byte(r&7)<<3, byte(m.reg&7)
	switch m.form {
	case gsAbsolute:
		a.bytes(opcode, modRM|4, 0x25)
		a.dword(uint32(m.disp))
	case indexed:
		a.bytes(opcode, modRM|4, 0x85|reg<<3)
		a.dword(uint32(m.disp))
	case based, gsBased, gsStack:
		mode, size := byte(2), 4
		if m.disp == 0 && Reg(reg) != RBP {
			mode, size = 0, 0
		} else if m.disp == int32(int8(m.disp)) {
			mode, size = 1, 1
		}
		a.bytes(opcode, mode<<6|modRM|reg)
		if Reg(reg) == RSP {
			a.bytes(0x24)
		}
		a.dword(uint32(m.disp))
		a.Code = a.Code[:len(a.Code)-4+size]
	}
}
