//go:build linux && amd64

package translate

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"tracker/counter/ptrace"
)

// A task is one thread, for as long as it runs one program.
type task struct {
	ptrace.Thread
	run     *run
	space   *addressSpace
	index   int      // its place among the threads of the run
	filters *ruleSet // the rules that its process has a seccomp filter for
	execs   int      // how many it ran before this one
	random  *rand.ChaCha8

	// regs are read at each stop, and written when the thread is resumed.
	regs      unix.PtraceRegs
	inSyscall bool
	forking   bool // it is starting a process, which the tracer has yet to meet
	// afterSyscall runs, last first, when the present system call returns.
	afterSyscall []func() error
	// outsideEngine is set while the thread is not the engine's: on its way into a
	// signal handler, or about to fault on an address that holds no code.
	outsideEngine bool
	// heldSignals signals wait while the thread steps to where a handler can interrupt it.
	heldSignals []ptrace.SignalInfo
	expiry      expiry // of its last wait
	timers      timerState
	// savedMask is the program's signal mask, while the thread has another.
	savedMask *ptrace.SignalSet

	counted        uint64        // by the tracer; wraps around when the engine has counted ahead
	countedEarlier uint64        // in the programs that it ran before
	systemTime     time.Duration // what getrusage shows next, where the tracer answers it

	translation translatorState
	stepping    stepperState
}

// join adds the task to its run and an address space.
func (t *task) join(s *addressSpace) error {
	r := t.run
	if t.index = slices.Index(r.byIndex, nil); t.index < 0 {
		t.index, r.byIndex = len(r.byIndex), append(r.byIndex, nil)
	}
	if t.index >= maxThreads {
		return refuse("give it fewer, or "+usePerf, "it has more than %d threads at once", maxThreads)
	}
	r.byIndex[t.index], r.tasks[t.Thread], t.space = t, t, s
	t.random = randomStream(r.ids.virtual(int32(t.Thread)), t.execs)
	s.threads++
	return r.engine.addThread(t)
}

// finish accounts for a thread that is gone, or that runs another program now.
func (t *task) finish() {
	r := t.run
	delete(r.tasks, t.Thread)
	r.byIndex[t.index] = nil
	t.space.threads--
	r.engine.collect(t)
	r.instructions += t.counted
}

func (t *task) enter() error {
	t.outsideEngine, t.regs.Orig_rax = false, noSyscall
	return t.run.engine.enter(t)
}

func (t *task) resume(signal syscall.Signal) (err error) {
	var pace ptrace.ResumeMode
	switch {
	case t.outsideEngine:
		pace = ptrace.SingleStep
	case len(t.heldSignals) > 0:
		if err := t.mask(^faults, ptrace.SetOf(unix.SIGTRAP)); err != nil {
			return err
		}
		pace = ptrace.SingleStep
	case t.timers.grace != 0:
		pace = t.graceResumeMode()
	case t.inSyscall && len(t.afterSyscall) > 0:
		pace = ptrace.ToSyscall
	default:
		if pace, err = t.run.engine.resumeMode(t); err != nil {
			return err
		}
	}
	if err := t.SetRegisters(&t.regs); err != nil {
		return err
	}
	t.run.pin.resumed(t.Thread)
	return t.Resume(pace, signal)
}

// mask changes which signals are blocked, until unmask.
func (t *task) mask(block, unblock ptrace.SignalSet) error {
	if t.savedMask != nil {
		return nil
	}
	own, err := t.Blocked()
	if err != nil {
		return err
	}
	t.savedMask = &own
	return t.SetBlocked(own&^unblock | block)
}

func (t *task) unmask() error {
	own := t.savedMask
	if t.savedMask = nil; own == nil {
		return nil
	}
	return t.SetBlocked(*own)
}

// peek reads a value of fixed size from the task's memory.
func peek[T any](t *task, addr uint64) (value T, err error) {
	data := make([]byte, binary.Size(value))
	if _, err = t.ReadAt(data, int64(addr)); err == nil {
		_, err = binary.Decode(data, binary.LittleEndian, &value)
	}
	return value, err
}

// poke writes a value of fixed size, or a slice of them, to the task's memory.
func poke[T any](t *task, addr uint64, value T) error {
	data, err := binary.Append(nil, binary.LittleEndian, value)
	if err == nil {
		_, err = t.WriteAt(data, int64(addr))
	}
	return err
}
