//go:build linux && amd64

package translate

import (
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"tracker/counter/codecache"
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

var faults = ptrace.SetOf(unix.SIGSEGV, unix.SIGBUS, unix.SIGILL, unix.SIGFPE, unix.SIGTRAP)

// isFault reports whether the thread's own instruction raised the signal.
func isFault(info ptrace.SignalInfo) bool {
	return faults.Has(syscall.Signal(info.Signal)) && info.Code > 0
}

// prepareSignal returns the signal to deliver, or 0 if it must be held. A handler must find the program's own
// registers in its frame, so the thread leaves the engine until the handler's first instruction. Without a handler
// the registers do not matter.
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
	if err := t.unmask(); err != nil {
		return 0, err
	}
	return signal, t.SetSignalInfo(info)
}

func (t *task) catches(signal syscall.Signal) (bool, error) {
	caught, err := t.Status("SigCgt", 16)
	return ptrace.SignalSet(caught).Has(signal), err
}

// atSyscallExit reports whether a signal has stopped the thread at the end of a system call. After an interrupt
// orig_rax is negative, but not on every kernel equal to noSyscall.
func (t *task) atSyscallExit() bool { return int64(t.regs.Orig_rax) >= 0 }

// restartSyscall restarts a call that an ignored signal has interrupted, which happens only under a tracer.
func (t *task) restartSyscall() {
	const restartUnlessHandled = 514 // ERESTARTNOHAND
	if t.atSyscallExit() && -t.regs.Rax == uint64(unix.EINTR) {
		t.regs.Rax = ^uint64(restartUnlessHandled - 1)
	}
}

func (t *task) enterHandler(step ptrace.SignalInfo) error {
	if step.Code == steppedInstruction {
		t.counted++ // another thread removed the handler just in time
	} else if t.shadow.Stack != nil {
		t.shadow.Stack.EnterHandler()
	}
	return t.enter()
}

func sysSigreturn(t *task) error {
	t.tryOnReturn(func() error {
		defer t.timers.noteReturn()
		if t.shadow.Stack != nil {
			t.replay(codecache.Overcount{})
			t.shadow.Stack.LeaveHandler()
		}
		return t.enter()
	})
	return nil
}
