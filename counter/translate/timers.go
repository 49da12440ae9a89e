//go:build linux && amd64

package translate

import (
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"tracker/counter/ptrace"
)

// Delivering a signal takes several stops. A timer that is faster than that would always have its next signal ready,
// and starve the program. Such a signal is therefore deferred once: the tracer blocks it, which makes the kernel
// queue it again, and gives the thread a grace period about as long as the last delivery. The grace period ends
// at a system call, so the program never sees the changed mask.
const (
	minGrace = 100 * time.Microsecond
	maxGrace = 5 * time.Millisecond
	// A signal this soon after the last one is deferred however short the last delivery seemed, because the tracer
	// cannot time the context switches.
	minSignalGap = time.Millisecond
)

type timerID struct{ signal, id int32 }

// A delivery is the last signal that one timer delivered to a thread.
type delivery struct {
	at           time.Time
	nextDeferred bool
}

type timerState struct {
	deliveries      map[timerID]*delivery
	latest          *delivery
	signals         ptrace.SignalSet // of all the deliveries
	handlerReturned time.Time
	grace           time.Duration // zero outside a grace period
}

// timerOf returns false for a signal that no timer sent.
func timerOf(info ptrace.SignalInfo) (timerID, bool) {
	const siTimer, siKernel = -2, 0x80
	switch syscall.Signal(info.Signal) {
	case unix.SIGALRM, unix.SIGVTALRM, unix.SIGPROF:
		if info.Code == siKernel {
			return timerID{info.Signal, -1}, true
		}
	}
	return timerID{info.Signal, int32(info.Source)}, info.Code == siTimer
}

// deferSignal starts a grace period if the signal would starve the thread.
func (t *task) deferSignal(info ptrace.SignalInfo) (deferred bool, err error) {
	s := &t.timers
	timer, ok := timerOf(info)
	if !ok || !t.run.engine.runsFreely() {
		return false, nil
	}
	last := s.deliveries[timer]
	cost, starving := s.starves(last)
	if starving && t.atSyscallExit() {
		// The system call may have waited for the handler, or may guarantee that the handler has run.
		caught, err := t.catches(syscall.Signal(info.Signal))
		if err != nil {
			return false, err
		}
		starving = !caught
	}
	if starving {
		last.nextDeferred = true
		s.grace = min(max(cost, minGrace), maxGrace)
		t.restartSyscall()
		return true, t.mask(s.signals, 0)
	}
	s.latest = &delivery{at: time.Now()}
	s.deliveries[timer] = s.latest
	s.signals |= ptrace.SetOf(syscall.Signal(info.Signal))
	return false, nil
}

// starves reports whether the thread has run for less time since the last delivery than that delivery took.
func (s *timerState) starves(last *delivery) (cost time.Duration, starving bool) {
	if last == nil || last.nextDeferred {
		return 0, false
	}
	cost = max(s.handlerReturned.Sub(last.at), 0)
	return cost, time.Since(last.at)-cost < max(cost, minSignalGap)
}

// noteReturn is called when a signal handler returns.
func (s *timerState) noteReturn() {
	s.handlerReturned = time.Now()
	if s.latest != nil {
		s.latest.nextDeferred = false // under SA_NODEFER the handler used up the grace period
	}
}

// A pending signal restarts a fork, and keeps a sleep from making progress. Neither call reveals the signal mask,
// so a grace period lasts through them.
func isFork(number uint64) bool {
	return number == unix.SYS_CLONE || number == unix.SYS_FORK || number == unix.SYS_VFORK
}

func isSleep(number uint64) bool {
	return number == unix.SYS_NANOSLEEP || number == unix.SYS_CLOCK_NANOSLEEP || number == unix.SYS_SELECT
}

// endGrace must be called first at every stop.
func (t *task) endGrace() error {
	if t.timers.grace == 0 || t.inSyscall && (isFork(t.regs.Orig_rax) || isSleep(t.regs.Orig_rax)) {
		return nil
	}
	t.timers.grace = 0
	return t.unmask()
}

// graceResumeMode makes sure that the thread stops again soon.
func (t *task) graceResumeMode() ptrace.ResumeMode {
	if !t.inSyscall || !isFork(t.regs.Orig_rax) { // an interrupt would restart a fork too
		t.run.tree.InterruptAfter(t.Thread, t.timers.grace)
	}
	return ptrace.ToSyscall
}
