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
	run      *run
	space    *space
	slot     int      // its place among the threads of the run
	filters  *ruleSet // the rules that its process has a seccomp filter for
	programs int      // how many it ran before this one
	random   *rand.ChaCha8

	// regs are read at each stop, and written when the thread is resumed.
	regs      unix.PtraceRegs
	inSyscall bool
	forking   bool // it is starting a process, which the tracer has yet to meet
	// afterSyscall runs, last first, when the present system call returns.
	afterSyscall []func() error
	// outside is set while the thread is not the engine's: on its way into a
	// signal handler, or about to fault on an address that holds no code.
	outside bool
	// held signals wait while the thread steps to where a handler can interrupt it.
	held   []ptrace.SignalInfo
	expiry expiry // of its last wait
	timers timerState
	// ownBlocked is the program's signal mask, while the thread has another.
	ownBlocked *ptrace.SignalSet

	counted        uint64        // by the tracer; wraps around when the engine has counted ahead
	countedEarlier uint64        // in the programs that it ran before
	systemTime     time.Duration // what getrusage shows next, where the tracer answers it

	translation translatorState
	stepping    stepperState
}

// join adds the task to its run and an address space.
func (t *task) join(s *space) error {
	r := t.run
	if t.slot = slices.Index(r.slots, nil); t.slot < 0 {
		t.slot, r.slots = len(r.slots), append(r.slots, nil)
	}
	if t.slot >= maxThreads {
		return refuse("give it fewer, or "+usePerf, "it has more than %d threads at once", maxThreads)
	}
	r.slots[t.slot], r.tasks[t.Thread], t.space = t, t, s
	t.random = randomStream(r.ids.virtual(int32(t.Thread)), t.programs)
	s.threads++
	return r.engine.adopt(t)
}

// quit accounts for a thread that is gone, or that runs another program now.
func (t *task) quit() {
	r := t.run
	delete(r.tasks, t.Thread)
	r.slots[t.slot] = nil
	t.space.threads--
	r.engine.collect(t)
	r.instructions += t.counted
}

func (t *task) enter() error {
	t.outside, t.regs.Orig_rax = false, noSyscall
	return t.run.engine.enter(t)
}

func (t *task) resume(signal syscall.Signal) (err error) {
	var pace ptrace.Pace
	switch {
	case t.outside:
		pace = ptrace.OneStep
	case len(t.held) > 0:
		if err := t.mask(^faults, ptrace.Only(unix.SIGTRAP)); err != nil {
			return err
		}
		pace = ptrace.OneStep
	case t.timers.respite != 0:
		pace = t.respitePace()
	case t.inSyscall && len(t.afterSyscall) > 0:
		pace = ptrace.ToSyscall
	default:
		if pace, err = t.run.engine.pace(t); err != nil {
			return err
		}
	}
	if err := t.SetRegisters(&t.regs); err != nil {
		return err
	}
	t.run.lease.resumed(t.Thread)
	return t.Resume(pace, signal)
}

// mask changes which signals are blocked, until unmask.
func (t *task) mask(block, unblock ptrace.SignalSet) error {
	if t.ownBlocked != nil {
		return nil
	}
	own, err := t.Blocked()
	if err != nil {
		return err
	}
	t.ownBlocked = &own
	return t.SetBlocked(own&^unblock | block)
}

func (t *task) unmask() error {
	own := t.ownBlocked
	if t.ownBlocked = nil; own == nil {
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
