//go:build linux && amd64

package translate

import (
	"errors"
	"fmt"
	"syscall"

	"golang.org/x/sys/unix"

	"tracker/counter/ptrace"
	"tracker/counter/x86"
)

// A call is a system call's number and arguments.
type call [7]uint64

const (
	noSyscall = ^uint64(0)
	noFile    = ^uint64(0)
	readWrite = unix.PROT_READ | unix.PROT_WRITE
)

// madvise is the one call whose failure inject ignores.
func madvise(addr, size, hint uint64) call { return call{unix.SYS_MADVISE, addr, size, hint} }

func mmapAnonymous(addr, size, protection, flags uint64) call {
	return call{unix.SYS_MMAP, addr, size, protection, unix.MAP_PRIVATE | unix.MAP_ANONYMOUS | flags, noFile}
}

func mremapFixed(from, oldSize, size, to uint64) call {
	return call{unix.SYS_MREMAP, from, oldSize, size, unix.MREMAP_MAYMOVE | unix.MREMAP_FIXED, to}
}

// injectStub runs the array of rbp calls at rbx, overwrites each call's number with its result, and traps.
var injectStub = func() []byte {
	var a x86.Assembler
	for i, reg := range []x86.Reg{x86.RAX, x86.RDI, x86.RSI, x86.RDX, x86.R10, x86.R8, x86.R9} {
		a.Load(reg, x86.At(x86.RBX, int32(i*8)))
	}
	a.Syscall()
	a.Store(x86.At(x86.RBX, 0), x86.RAX)
	a.Lea(x86.RBX, x86.At(x86.RBX, int32(len(call{})*8)))
	a.Dec(x86.RBP)
	a.Branch(x86.NotZero, 0)
	a.Breakpoint()
	return a.Code
}()

// installInjectStub gives a new program the code and memory that inject needs.
func (t *task) installInjectStub() error {
	var boot x86.Assembler
	boot.MoveImm(x86.RAX, unix.SYS_MMAP) // here, because exec has yet to store its own result in rax
	boot.Syscall()
	boot.Breakpoint()
	pid, entry := int(t.Thread), uintptr(t.regs.Rip)
	original := make([]byte, len(boot.Code))
	if _, err := unix.PtracePeekText(pid, entry, original); err != nil {
		return err
	}
	if _, err := unix.PtracePokeText(pid, entry, boot.Code); err != nil {
		return err
	}
	for _, c := range []call{
		mmapAnonymous(injectBase, pageSize, unix.PROT_READ|unix.PROT_EXEC, unix.MAP_FIXED),
		mmapAnonymous(callsBase, injectEnd-callsBase, readWrite, unix.MAP_FIXED|unix.MAP_NORESERVE),
	} {
		regs := t.regs
		for i, arg := range c[1:] {
			*argument(&regs, i) = arg
		}
		if err := t.runToBreakpoint(regs); err != nil {
			return err
		}
	}
	if _, err := unix.PtracePokeText(pid, entry, original); err != nil {
		return err
	}
	_, err := unix.PtracePokeText(pid, injectBase, injectStub)
	return err
}

// inject makes the task perform system calls, unseen by the program, and returns the last one's result. It cancels
// any system call that the task was about to make.
func (t *task) inject(calls ...call) (result uint64, err error) {
	if len(calls) == 0 {
		return 0, nil
	}
	if err := poke(t, callsBase, calls); err != nil {
		return 0, err
	}
	regs := t.regs
	regs.Rip, regs.Rbx, regs.Rbp = injectBase, callsBase, uint64(len(calls))
	if err := t.runToBreakpoint(regs); err != nil {
		return 0, err
	}
	for i, c := range calls {
		if result, err = peek[uint64](t, callsBase+uint64(i*len(c)*8)); err != nil {
			return 0, err
		}
		if failed(result) && c[0] != unix.SYS_MADVISE {
			return 0, fmt.Errorf("preparing the process for counting: system call %d: %w", c[0], injectedError(-result))
		}
	}
	return result, nil
}

// An injectedError is the errno of an injected call. Its own type keeps it from being mistaken for the tracer's errno.
type injectedError syscall.Errno

func (e injectedError) Error() string { return syscall.Errno(e).Error() }

func isInjectedError(err error) bool { return errors.As(err, new(injectedError)) }

func failed(result uint64) bool { return -result < pageSize && result != 0 }

func (t *task) runToBreakpoint(regs unix.PtraceRegs) error {
	mask, err := t.Blocked()
	if err != nil {
		return err
	}
	regs.Orig_rax = noSyscall
	t.inSyscall, t.actualRegs = false, unix.PtraceRegs{}
	if err := t.SetBlocked(^ptrace.SetOf(unix.SIGTRAP)); err != nil {
		return err
	}
	if err := t.SetRegisters(&regs); err != nil {
		return err
	}
	var signal syscall.Signal
	for {
		if err := t.Resume(ptrace.Cont, signal); err != nil {
			return err
		}
		signal, err = t.run.tree.Await(t.Thread)
		switch {
		case err != nil:
			return err
		case signal == unix.SIGTRAP:
			return t.SetBlocked(mask)
		case signal != 0 && signal != unix.SIGSTOP:
			return refuse(findTheBug, "it damaged the counter's memory (%v)", signal)
		}
	}
}
