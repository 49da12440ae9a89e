package ptrace

import (
	"errors"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A Thread is a traced thread, by its ID.
type Thread int

// A ResumeMode says how far a resumed thread runs before it stops again.
type ResumeMode int

const (
	Cont       ResumeMode = unix.PTRACE_CONT
	ToSyscall  ResumeMode = unix.PTRACE_SYSCALL
	SingleStep ResumeMode = unix.PTRACE_SINGLESTEP
)

// Resume resumes a stopped thread, and delivers the signal if the thread stopped for one.
func (t Thread) Resume(mode ResumeMode, signal syscall.Signal) error {
	return errno(unix.RawSyscall6(unix.SYS_PTRACE, uintptr(mode), uintptr(t), 0, uintptr(signal), 0, 0))
}

// request makes a ptrace call that never blocks, so Go's scheduler need not know.
func (t Thread) request(request int, addr uintptr, data unsafe.Pointer) error {
	return errno(unix.RawSyscall6(unix.SYS_PTRACE, uintptr(request), uintptr(t), addr, uintptr(data), 0, 0))
}

func errno(_, _ uintptr, err syscall.Errno) error {
	if err != 0 {
		return err
	}
	return nil
}

func (t Thread) kill() {
	if t > 0 { // anything else would name a whole group
		_ = unix.Kill(int(t), unix.SIGKILL)
	}
}

// A SignalSet has bit n-1 set for signal n.
type SignalSet uint64

func SetOf(signals ...syscall.Signal) (set SignalSet) {
	for _, signal := range signals {
		set |= 1 << (signal - 1)
	}
	return set
}

func (s SignalSet) Has(signal syscall.Signal) bool { return s&SetOf(signal) != 0 }

func (t Thread) Blocked() (set SignalSet, err error) {
	err = t.request(unix.PTRACE_GETSIGMASK, unsafe.Sizeof(set), unsafe.Pointer(&set))
	return set, err
}

func (t Thread) SetBlocked(set SignalSet) error {
	return t.request(unix.PTRACE_SETSIGMASK, unsafe.Sizeof(set), unsafe.Pointer(&set))
}

// A SignalInfo is the kernel's siginfo_t.
type SignalInfo struct {
	Signal, Errno, Code, _ int32
	// Source is the address of a fault, or else has the sender's ID in its low half.
	Source uint64
	_      [104]byte
}

func (t Thread) SignalInfo() (info SignalInfo, err error) {
	err = t.request(unix.PTRACE_GETSIGINFO, 0, unsafe.Pointer(&info))
	return info, err
}

func (t Thread) SetSignalInfo(info SignalInfo) error {
	return t.request(unix.PTRACE_SETSIGINFO, 0, unsafe.Pointer(&info))
}

// A Call is a system call that a thread is about to make.
type Call struct {
	Number uint64
	Args   [6]uint64
	PC     uint64
}

// A syscallInfo is the kernel's ptrace_syscall_info, which is alike on all CPUs.
type syscallInfo struct {
	op             uint8
	arch           uint32
	pc, _          uint64
	numberOrResult uint64
	args           [6]uint64
}

const arch64Bit = 1 << 31

func (t Thread) syscallInfo() (info syscallInfo, err error) {
	err = t.request(unix.PTRACE_GET_SYSCALL_INFO, unsafe.Sizeof(info), unsafe.Pointer(&info))
	if err == unix.EIO {
		err = errors.New("this counter needs Linux 5.3 or later to list the files that a command opens")
	}
	return info, err
}

// ReadAt reads the thread's memory.
func (t Thread) ReadAt(data []byte, addr int64) (int, error) {
	return t.transfer(unix.ProcessVMReadv, data, addr)
}

// WriteAt writes the thread's memory. Unlike PTRACE_POKETEXT, it respects page protections.
func (t Thread) WriteAt(data []byte, addr int64) (int, error) {
	return t.transfer(unix.ProcessVMWritev, data, addr)
}

type transferCall func(pid int, local []unix.Iovec, remote []unix.RemoteIovec, flags uint) (int, error)

func (t Thread) transfer(call transferCall, data []byte, addr int64) (int, error) {
	if len(data) == 0 {
		return 0, nil
	}
	local := unix.Iovec{Base: &data[0]}
	local.SetLen(len(data))
	n, err := call(int(t), []unix.Iovec{local}, []unix.RemoteIovec{{Base: uintptr(addr), Len: len(data)}}, 0)
	if err == nil && n < len(data) {
		err = unix.EFAULT
	}
	return max(n, 0), err
}
