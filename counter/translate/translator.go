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
	overcounts map[codecache.Overcount]uint64 // how often each was taken back, for the profile
	started    time.Time
	interval   time.Duration // from then until the counters are next observed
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
	t.translation.area.RAX, t.translation.area.TotalBefore = t.regs.Rax, t.countedEarlier+t.counted
	return nil
}

// enterNonCode deals with a jump to an address that has no code to translate.
// Unless the CPU would run something there, the thread is left to fault.
func (t *task) enterNonCode() error {
	r, err := t.vmaAt(t.regs.Rip)
	switch {
	case err != nil:
		return err
	case !r.executable() || reserved(t.regs.Rip, 1):
		if codecache.Inside(t.regs.Rip) {
			t.regs.Rip = codecache.TableBase // which is as little the program's, and cannot run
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
		if !position.BadTarget {
			return false, nil
		}
		position.Addr = t.regs.Rax
		t.restore(position)
		return true, t.enter()
	}
	return false, nil
}

// dispatch answers a trap from translated code.
func (e *translator) dispatch(t *task) error {
	s, header := t.space, t.translation.area.Header
	trap, err := s.cache.Trap(header, t.regs.Rsp, t)
	if err != nil {
		return refusalOf(err)
	}
	t.regs.Rax, t.regs.Rcx, t.regs.R11, t.regs.Orig_rax = header.RAX, header.RCX, header.R11, noSyscall
	moving := s.threads == 1 && s.cache.Full()
	if !trap.Emulate && !moving && slices.Contains(s.attached, trap.Module) {
		t.regs.Rip, err = s.cache.Link(trap, t)
		return refusalOf(err)
	}
	t.regs.Rip, t.regs.Rsp = trap.Addr, t.regs.Rsp+trap.Slots*codecache.SlotSize
	t.subtract(trap.Overcount)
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

// restore gives the task the program's registers at a position.
func (t *task) restore(p codecache.Position) {
	if p.RAXSpilled {
		t.regs.Rax = t.translation.area.RAX
	}
	t.regs.Rip, t.regs.Rsp = p.Addr, t.regs.Rsp+p.Slots*codecache.SlotSize
	t.subtract(p.Overcount)
}

// observePeriodically lets a long process gain from its own profile.
func (t *task) observePeriodically() {
	if s := &t.translation; time.Since(s.started) > s.interval {
		s.interval = 4 * time.Since(s.started)
		t.space.cache.Observe(s.area)
		t.space.cache.Reoptimize()
	}
}
