//go:build linux && amd64

package translate

import (
	"errors"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"tracker/counter/ptrace"
)

// The codes of a SIGTRAP that comes from single-stepping.
const (
	steppedSyscall     = 1
	steppedInstruction = 2
	steppedIntoHandler = int32(unix.SIGTRAP)
)

func isStep(info ptrace.SignalInfo) bool {
	return info.Signal == int32(unix.SIGTRAP) &&
		(info.Code == steppedSyscall || info.Code == steppedInstruction || info.Code == steppedIntoHandler)
}

var faults = ptrace.SetOf(unix.SIGSEGV) | ptrace.SetOf(unix.SIGBUS) | ptrace.SetOf(unix.SIGILL) |
	ptrace.SetOf(unix.SIGFPE) | ptrace.SetOf(unix.SIGTRAP)

// isFault reports whether the thread's own instruction raised the signal.
func isFault(info ptrace.SignalInfo) bool {
	return faults&ptrace.SetOf(syscall.Signal(info.Signal)) != 0 && info.Code > 0
}

// prepareSignal prepares the delivery of a signal. A handler gets the program's own
// registers in its frame, and the thread is taken back at the handler's first
// instruction. Without a handler the kernel acts, and the registers can stay.
func (t *task) prepareSignal(info ptrace.SignalInfo) (syscall.Signal, error) {
	signal := syscall.Signal(info.Signal)
	caught, err := t.catches(signal)
	if err != nil {
		return 0, err
	}
	switch {
	case !caught:
		t.restartSyscall()
	case !t.outsideEngine && !t.run.engine.leave(t, &info):
		t.heldSignals = slices.Insert(t.heldSignals, 0, info)
		return 0, nil
	default:
		t.outsideEngine = true
		t.run.ids.rewriteSender(&info)
	}
	return signal, errors.Join(t.unmask(), t.SetSignalInfo(info))
}

func (t *task) catches(signal syscall.Signal) (bool, error) {
	caught, err := t.Status("SigCgt", 16)
	return ptrace.SignalSet(caught)&ptrace.SetOf(signal) != 0, err
}

// atSyscallExit reports whether a signal has met the thread at the end of a system
// call. After an interrupt the number is negative, but not on every kernel noSyscall.
func (t *task) atSyscallExit() bool { return int64(t.regs.Orig_rax) >= 0 }

// restartSyscall restarts a call that an ignored signal has ended: untraced, it would not have.
func (t *task) restartSyscall() {
	const restartUnlessHandled = 514
	if t.atSyscallExit() && -t.regs.Rax == uint64(unix.EINTR) {
		t.regs.Rax = ^uint64(restartUnlessHandled - 1)
	}
}

func (t *task) enterHandler(step ptrace.SignalInfo) error {
	if step.Code == steppedInstruction {
		t.counted++ // another thread removed the handler just in time
	}
	return t.enter()
}

func sysSigreturn(t *task) error {
	t.onReturn(func() error {
		defer t.timers.noteReturn()
		return t.enter()
	})
	return nil
}

// isolate undoes what the first process inherited of its caller's signals and stack limit.
func (t *task) isolate() error {
	const usualStack = 8 << 20
	var stack unix.Rlimit
	if err := unix.Prlimit(int(t.Thread), unix.RLIMIT_STACK, nil, &stack); err != nil {
		return err
	}
	stack.Cur = min(usualStack, stack.Max)
	if err := unix.Prlimit(int(t.Thread), unix.RLIMIT_STACK, &stack, nil); err != nil {
		return err
	}
	ignored, err := t.Status("SigIgn", 16)
	if err != nil {
		return err
	}
	var resets []call
	for signal := syscall.Signal(1); signal <= 64; signal++ {
		if ptrace.SignalSet(ignored)&ptrace.SetOf(signal) != 0 {
			// The scratch space is still zero, which reads as the default action.
			resets = append(resets, call{unix.SYS_RT_SIGACTION, uint64(signal), t.scratch(), 0, 8})
		}
	}
	if _, err := t.inject(resets...); err != nil {
		return err
	}
	return t.SetBlocked(0)
}
