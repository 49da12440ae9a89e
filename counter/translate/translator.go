//go:build linux && amd64

package translate

import (
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"tracker/counter/codecache"
	"tracker/counter/ptrace"
)

// translator is the engine that runs a program from a code cache.
type translator struct {
	pool  *pool
	areas *codecache.Areas // of this run's threads
}

type translatorState struct {
	area       *codecache.Area
	overcounts map[codecache.Overcount]uint64 // how often each was subtracted, for the profile
	started    time.Time
	interval   time.Duration // from started until the counters are next observed
}

func (e *translator) enter(t *task) error {
	addr := t.regs.Rip
	segment, ok := t.space.codeAt(addr)
	if !ok {
		return t.enterNonCode()
	}
	module, err := t.attach(segment)
	if err == nil {
		t.regs.Rip, err = t.space.cache.LandingPad(module, addr, t)
	}
	if err != nil {
		return refusalOf(err)
	}
	t.regs.Rsp -= codecache.SlotSize
	t.translation.area.RAX = t.regs.Rax
	t.translation.area.TotalBefore = t.countedEarlier + t.counted
	return nil
}

// enterNonCode handles a jump to an address that has no code to translate. It refuses the program if the address
// is executable, and otherwise lets the thread fault.
func (t *task) enterNonCode() error {
	r, err := t.vmaAt(t.regs.Rip)
	switch {
	case err != nil:
		return err
	case !r.executable() || reserved(t.regs.Rip, 1):
		if codecache.Inside(t.regs.Rip) {
			t.regs.Rip = codecache.TableBase // not the program's memory either, and not executable
		}
		t.outsideEngine = true
		return nil
	case t.space.lowFull && r.start >= codecache.ProgramEnd && r.path != "":
		return errTooLarge
	}
	return t.refuseWrittenCode()
}

func (e *translator) resumeMode(*task) (ptrace.ResumeMode, error) { return ptrace.Cont, nil }

func (e *translator) runsFreely() bool { return true }

func (e *translator) handleStop(t *task, stop ptrace.Stop, signal ptrace.SignalInfo) (bool, error) {
	cache := t.space.cache
	switch {
	case t.outsideEngine:
		return false, nil
	case stop.Kind == ptrace.Seccomp:
		t.observePeriodically()
		if !cache.Trapped(t.regs.Rip) {
			return false, nil
		}
		return true, e.dispatch(t)
	case (stop.Signal == unix.SIGSEGV || stop.Signal == unix.SIGBUS) && isFault(signal):
		position := cache.Locate(t.regs.Rip)
		if position.RetryAt != 0 {
			t.regs.Rip = position.RetryAt
			return true, nil
		}
		if position.Lost() && codecache.Inside(t.regs.Rip) {
			return true, refuse(findTheBug, "it returns from a function when its stack is empty")
		}
		if !position.BadTarget {
			return false, nil
		}
		position.Addr = t.regs.Rax
		t.restore(position)
		return true, t.enter()
	}
	return false, nil
}

// dispatch handles a trap from translated code: it links an edge, fills a miss in the lookup table, or emulates an
// instruction.
func (e *translator) dispatch(t *task) error {
	s, header := t.space, t.translation.area.Header
	trap, err := s.cache.Trap(t.translation.area)
	if err != nil {
		return refusalOf(err)
	}
	t.regs.Rax, t.regs.Rcx, t.regs.R11 = header.RAX, header.RCX, header.R11
	t.regs.Orig_rax = noSyscall
	moving := s.threads == 1 && s.cache.Full()
	if !trap.Emulate && !moving && slices.Contains(s.attached, trap.Module) {
		t.regs.Rip, err = s.cache.Link(trap, t)
		return refusalOf(err)
	}
	t.restore(codecache.Position{Addr: trap.Addr, Slots: trap.Slots, Overcount: trap.Overcount})
	header.Reason = 0
	if trap.Emulate {
		err = t.emulate(trap.Inst)
	}
	if moving && err == nil {
		err = e.moveToNewCache(t)
	}
	if err != nil {
		return err
	}
	return t.enter()
}

func (e *translator) leave(t *task, signal *ptrace.SignalInfo) bool {
	pc := t.regs.Rip
	position := t.space.cache.Locate(pc)
	if !position.Exact && !isFault(*signal) {
		return false
	}
	if isFault(*signal) && signal.Source == pc {
		signal.Source = position.Addr
	}
	if t.regs.Rcx == pc { // just after a system call
		t.regs.Rcx = position.Addr
	}
	t.restore(position)
	return true
}

// restore sets the task's registers and count to the program's state at a position.
func (t *task) restore(p codecache.Position) {
	if p.RAXSpilled {
		t.regs.Rax = t.translation.area.RAX
	}
	if p.RAXPushed {
		t.regs.Rax, _ = peek[uint64](t, t.regs.Rsp) // the thread has just written it
	}
	t.regs.Rip = p.Addr
	t.regs.Rsp += p.Slots * codecache.SlotSize
	t.subtract(p.Overcount)
}

// observePeriodically lets a long-running process benefit from its own profile.
func (t *task) observePeriodically() {
	if s := &t.translation; time.Since(s.started) > s.interval {
		s.interval = 4 * time.Since(s.started)
		t.space.cache.Observe(s.area)
		t.space.cache.Reoptimize()
	}
}
