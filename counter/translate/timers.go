//go:build linux && amd64

package translate

import (
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"tracker/counter/ptrace"
)

// Delivering a signal takes several stops. A timer that is faster than those
// would have the next signal ready each time, and the program would never run.
// So such a signal is deferred once: it is blocked, which makes the kernel queue
// it again, and the thread gets a respite about as long as the last delivery.
// The respite ends at a system call, so the program never sees the changed mask.
const (
	minGrace = 100 * time.Microsecond
	maxGrace = 5 * time.Millisecond
	// A signal this soon after the last is deferred whatever that seemed to cost:
	// the tracer cannot time the switches to and from the thread.
	minSignalGap = time.Millisecond
)

type timerID struct{ signal, id int32 }

// A delivery is the last signal that one timer got through to a thread.
type delivery struct {
	at           time.Time
	nextDeferred bool
}

type timerState struct {
	deliveries      map[timerID]*delivery
	latest          *delivery
	signals         ptrace.SignalSet // of all the deliveries
	handlerReturned time.Time
	grace           time.Duration // zero unless the thread is having one
}

// timerOf gives false for a signal that no timer sent.
func timerOf(info ptrace.SignalInfo) (timerID, bool) {
	const byTimer, byKernel = -2, 0x80
	switch syscall.Signal(info.Signal) {
	case unix.SIGALRM, unix.SIGVTALRM, unix.SIGPROF:
		if info.Code == byKernel {
			return timerID{info.Signal, -1}, true
		}
	}
	return timerID{info.Signal, int32(info.Source)}, info.Code == byTimer
}

// deferSignal starts a respite if the signal would starve the thread.
func (t *task) deferSignal(info ptrace.SignalInfo) (deferred bool, err error) {
	s := &t.timers
	timer, ok := timerOf(info)
	if !ok || !t.run.engine.runsFreely() {
		return false, nil
	}
	last := s.deliveries[timer]
	cost, starving := s.starves(last)
	if starving && t.atSyscallExit() {
		// The system call may have waited for the handler, or promise that it has run.
		caught, err := t.catches(syscall.Signal(info.Signal))
		if err != nil {
			return false, err
		}
		starving = !caught
	}
	if starving {
		last.nextDeferred, s.grace = true, min(max(cost, minGrace), maxGrace)
		t.restartSyscall()
		return true, t.mask(s.signals, 0)
	}
	if s.deliveries == nil {
		s.deliveries = map[timerID]*delivery{}
	}
	s.latest = &delivery{at: time.Now()}
	s.deliveries[timer] = s.latest
	s.signals |= ptrace.SetOf(syscall.Signal(info.Signal))
	return false, nil
}

// starves reports whether the thread has had less time since a delivery than that cost.
func (s *timerState) starves(last *delivery) (cost time.Duration, starving bool) {
	if last == nil || last.nextDeferred {
		return 0, false
	}
	cost = max(s.handlerReturned.Sub(last.at), 0)
	return cost, time.Since(last.at)-cost < max(cost, minSignalGap)
}

// noteReturn marks the end of a handler.
func (s *timerState) noteReturn() {
	s.handlerReturned = time.Now()
	if s.latest != nil {
		s.latest.nextDeferred = false // under SA_NODEFER the handler had that respite, not the code after it
	}
}

// A signal that is pending undoes a fork, and keeps a sleep from getting any shorter.
// Neither call shows the mask, so a respite lasts through them.
func isFork(number uint64) bool {
	return number == unix.SYS_CLONE || number == unix.SYS_FORK || number == unix.SYS_VFORK
}

func isSleep(number uint64) bool {
	return number == unix.SYS_NANOSLEEP || number == unix.SYS_CLOCK_NANOSLEEP || number == unix.SYS_SELECT
}

// endGrace comes first at every stop.
func (t *task) endGrace() error {
	if t.timers.grace == 0 || t.inSyscall && (isFork(t.regs.Orig_rax) || isSleep(t.regs.Orig_rax)) {
		return nil
	}
	t.timers.grace = 0
	return t.unmask()
}

// graceResumeMode makes sure that the thread stops again soon.
func (t *task) graceResumeMode() ptrace.ResumeMode {
	if !t.inSyscall || !isFork(t.regs.Orig_rax) { // an interruption too would undo a fork
		t.run.tree.InterruptAfter(t.Thread, t.timers.grace)
	}
	return ptrace.ToSyscall
}
