//go:build linux && amd64

package translate

import (
	"sync"

	"golang.org/x/sys/unix"

	"tracker/counter/ptrace"
	"tracker/counter/x86"
)

// stepper is the engine that runs the program's own code, one instruction at a time.
type stepper struct{}

type stepperState struct {
	from      uint64 // the address of the instruction being stepped
	inst      x86.Inst
	restarted bool // the kernel is repeating a system call that only the tracing interrupted
}

func (stepper) addThread(*task) error    { return nil }
func (stepper) load(*task) error         { return nil }
func (stepper) unmapped(*task) error     { return nil }
func (stepper) collect(*task)            {}
func (stepper) uncollected(*task) uint64 { return 0 }
func (stepper) runsFreely() bool         { return false }
func (stepper) close()                   {}

func (stepper) enter(t *task) error {
	t.stepping.restarted = false
	return nil
}

func (stepper) leave(*task, *ptrace.SignalInfo) bool { return true }

func (stepper) handleStop(t *task, stop ptrace.Stop, signal ptrace.SignalInfo) (bool, error) {
	s := &t.stepping
	switch {
	case stop.Kind == ptrace.Syscall && t.inSyscall:
		if !s.restarted {
			t.counted++
		}
		s.restarted = false
		return true, nil
	case isStep(signal):
		// The CPU stops after each iteration of a rep, which is one instruction.
		if !s.inst.Repeats || t.regs.Rip != s.from {
			t.counted++
		}
		return true, nil
	case stop.Signal == unix.SIGTRAP && isFault(signal):
		t.counted++ // a breakpoint traps after it completes
	}
	return false, nil
}

var decoders = sync.Pool{New: func() any { return new(x86.Decoder) }}

func (stepper) resumeMode(t *task) (ptrace.ResumeMode, error) {
	const firstRestart, lastRestart = 512, 516 // ERESTARTSYS to ERESTART_RESTARTBLOCK
	s := &t.stepping
	if t.inSyscall {
		return ptrace.ToSyscall, nil
	}
	errno := -t.regs.Rax
	if t.regs.Orig_rax != noSyscall && errno >= firstRestart && errno <= lastRestart {
		s.restarted = true
		return ptrace.ToSyscall, nil
	}
	decoder := decoders.Get().(*x86.Decoder)
	defer decoders.Put(decoder)
	for {
		code := make([]byte, x86.MaxLen)
		n, _ := t.ReadAt(code, int64(t.regs.Rip))
		s.from = t.regs.Rip
		s.inst = decoder.Decode(code[:n])
		switch {
		case s.inst.Kind == x86.Syscall:
			return ptrace.ToSyscall, t.unmask()
		case s.inst.Kind.NeedsTracer() && t.canExecute():
			t.counted++
			if err := t.emulate(s.inst); err != nil {
				return 0, err
			}
		default:
			// A step would reset the program's handler for SIGTRAP if that were blocked.
			return ptrace.SingleStep, t.mask(0, ptrace.SetOf(unix.SIGTRAP))
		}
	}
}

func (t *task) canExecute() bool {
	r, _ := t.vmaAt(t.regs.Rip)
	return r.executable()
}
