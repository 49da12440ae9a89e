//go:build linux && amd64

package translate

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"tracker/counter/codecache"
	"tracker/counter/ptrace"
)

// A task is one thread, for as long as it runs one program.
type task struct {
	ptrace.Thread
	run     *run
	space   *addressSpace
	index   int      // among the run's live threads; selects its scratch space and counter area
	filters *ruleSet // the rules that its process has a seccomp filter for
	execs   int      // how many programs the thread ran before this one
	random  *rand.ChaCha8

	// regs are read at each stop, and written when the thread is resumed.
	regs         unix.PtraceRegs
	actualRegs   unix.PtraceRegs // what the thread has, if known
	inSyscall    bool
	forking      bool           // it is starting a process whose Spawn has not been reported yet
	exiting      bool           // it has been at its Exiting stop
	afterSyscall []func() error // see onReturn
	// outsideEngine is set while the thread is on its way into a signal handler, or about to fault at an address
	// without code.
	outsideEngine bool
	// heldSignals wait while the thread steps to an instruction boundary of the program.
	heldSignals []ptrace.SignalInfo
	expiry      expiry // of its last wait
	timers      timerState
	// savedMask is the program's signal mask, while the tracer has replaced it.
	savedMask *ptrace.SignalSet

	counted        uint64        // by the tracer; wraps around when an overcount is subtracted
	countedEarlier uint64        // in the programs that it ran before
	systemTime     time.Duration // what the tracer's getrusage shows next

	shadow codecache.Shadow // zero unless the command asks for stacks or the heap

	translation translatorState
	stepping    stepperState
}

// join adds the task to its run and an address space.
func (t *task) join(s *addressSpace) error {
	r := t.run
	t.index = slices.Index(r.byIndex, nil)
	if t.index < 0 {
		t.index = len(r.byIndex)
		r.byIndex = append(r.byIndex, nil)
	}
	if t.index >= maxThreads {
		return refuse("give it fewer, or "+usePerf, "it has more than %d threads at once", maxThreads)
	}
	r.byIndex[t.index] = t
	r.tasks[t.Thread] = t
	t.space = s
	t.timers.deliveries = map[timerID]*delivery{}
	t.random = randomStream(r.ids.virtual(int32(t.Thread)), t.execs)
	s.threads++
	if r.stacks != nil {
		t.shadow.Stack = r.stacks.NewStack()
	}
	if r.followsHeap {
		t.followHeap()
	}
	return r.engine.addThread(t)
}

// finish collects the count of a thread that has exited or called exec.
func (t *task) finish() {
	r := t.run
	delete(r.tasks, t.Thread)
	r.byIndex[t.index] = nil
	t.space.threads--
	if t.space.threads == 0 && !t.space.readAtEnd {
		r.peak.unknown = true
	}
	r.engine.collect(t)
	r.instructions += t.counted
	if r.profile != nil && !t.space.hasAllocator {
		r.profile.lacksAllocator = true
	}
}

func (t *task) enter() error {
	t.outsideEngine = false
	t.regs.Orig_rax = noSyscall
	return t.run.engine.enter(t)
}

func (t *task) resume(signal syscall.Signal) (err error) {
	var mode ptrace.ResumeMode
	switch {
	case t.outsideEngine:
		mode = ptrace.SingleStep
	case len(t.heldSignals) > 0:
		if err := t.mask(^faults, ptrace.SetOf(unix.SIGTRAP)); err != nil {
			return err
		}
		mode = ptrace.SingleStep
	case t.timers.grace != 0:
		mode = t.graceResumeMode()
	case t.inSyscall && len(t.afterSyscall) > 0, t.run.startingUp:
		mode = ptrace.ToSyscall
	default:
		if mode, err = t.run.engine.resumeMode(t); err != nil {
			return err
		}
	}
	if t.regs != t.actualRegs {
		if err := t.SetRegisters(&t.regs); err != nil {
			return err
		}
	}
	t.run.pin.resumed(t.Thread)
	return t.Resume(mode, signal)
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
	if t.savedMask == nil {
		return nil
	}
	own := *t.savedMask
	t.savedMask = nil
	return t.SetBlocked(own)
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
