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
	area     *codecache.Area
	debts    map[codecache.Debt]uint64 // how often each was taken back, for the profile
	started  time.Time
	interval time.Duration // from then until the counters are next observed
}

func (e *translator) enter(t *task) error {
	addr := t.regs.Rip
	segment, ok := t.space.code(addr)
	if !ok {
		return t.enterNothing()
	}
	module, err := t.attach(segment)
	if err == nil {
		t.regs.Rip, err = t.space.cache.Landing(module, addr, t)
	}
	if err != nil {
		return refusalOf(err)
	}
	t.regs.Rsp -= codecache.Slot
	t.translation.area.RAX, t.translation.area.TotalBefore = t.regs.Rax, t.countedEarlier+t.counted
	return nil
}

// enterNothing deals with a jump to an address that has no code to translate.
// Unless the CPU would run something there, the thread is left to fault.
func (t *task) enterNothing() error {
	r, err := t.regionAt(t.regs.Rip)
	switch {
	case err != nil:
		return err
	case !r.executable() || reserved(t.regs.Rip, 1):
		if codecache.Inside(t.regs.Rip) {
			t.regs.Rip = codecache.TableBase // which is as little the program's, and cannot run
		}
		t.outside = true
		return nil
	case t.space.cramped && r.start >= codecache.ProgramEnd && r.path != "":
		return errTooLarge
	}
	return t.refuseWrittenCode()
}

func (e *translator) pace(*task) (ptrace.Pace, error) { return ptrace.Freely, nil }

func (e *translator) runsFreely() bool { return true }

func (e *translator) claim(t *task, stop ptrace.Stop, signal ptrace.SignalInfo) (bool, error) {
	cache := t.space.cache
	switch {
	case t.outside:
		return false, nil
	case stop.Kind == ptrace.Seccomp:
		t.observeNowAndThen()
		if !cache.Trapped(t.regs.Rip) {
			return false, nil
		}
		return true, e.serve(t)
	case (stop.Signal == unix.SIGSEGV || stop.Signal == unix.SIGBUS) && isFault(signal):
		position := cache.Locate(t.regs.Rip)
		if position.Syscall != 0 {
			t.regs.Rip = position.Syscall
			return true, nil
		}
		if !position.Wild {
			return false, nil
		}
		position.Addr = t.regs.Rax
		t.restore(position)
		return true, t.enter()
	}
	return false, nil
}

// serve answers a trap from translated code.
func (e *translator) serve(t *task) error {
	s, header := t.space, t.translation.area.Header
	trap, err := s.cache.Trap(header, t.regs.Rsp, t)
	if err != nil {
		return refusalOf(err)
	}
	t.regs.Rax, t.regs.Rcx, t.regs.R11, t.regs.Orig_rax = header.RAX, header.RCX, header.R11, noSyscall
	moving := s.threads == 1 && s.cache.Full()
	if !trap.Asks && !moving && slices.Contains(s.attached, trap.Module) {
		t.regs.Rip, err = s.cache.Link(trap, t)
		return refusalOf(err)
	}
	t.regs.Rip, t.regs.Rsp = trap.Addr, t.regs.Rsp+trap.Slots*codecache.Slot
	t.takeBack(trap.Owed)
	header.Reason = 0
	if trap.Asks {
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
	if p.RAXParked {
		t.regs.Rax = t.translation.area.RAX
	}
	t.regs.Rip, t.regs.Rsp = p.Addr, t.regs.Rsp+p.Slots*codecache.Slot
	t.takeBack(p.Owed)
}

// observeNowAndThen lets a long process gain from its own profile.
func (t *task) observeNowAndThen() {
	if s := &t.translation; time.Since(s.started) > s.interval {
		s.interval = 4 * time.Since(s.started)
		t.space.cache.Observe(s.area)
		t.space.cache.Reorganize()
	}
}
