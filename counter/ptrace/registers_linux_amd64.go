package ptrace

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

func (t Thread) Registers(regs *unix.PtraceRegs) error {
	return t.request(unix.PTRACE_GETREGS, 0, unsafe.Pointer(regs))
}

func (t Thread) SetRegisters(regs *unix.PtraceRegs) error {
	return t.request(unix.PTRACE_SETREGS, 0, unsafe.Pointer(regs))
}
