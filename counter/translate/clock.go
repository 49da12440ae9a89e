//go:build linux && amd64

package translate

import (
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A virtualClock stands in for the clocks of elapsed time, whose low digits programs
// take for random: glibc makes temporary names of them. It moves by a tick at
// each reading and by each timeout that expires. It catches up with real time
// only in whole seconds, so its fractions repeat from run to run. The date is real.
type virtualClock struct {
	now     time.Duration
	started time.Time
}

const (
	clockStart = time.Second
	clockTick  = 10 * time.Microsecond
)

func (c *virtualClock) read() time.Duration {
	if c.started.IsZero() {
		c.started, c.now = time.Now(), clockStart
	}
	behind := clockStart + time.Since(c.started) - c.now
	c.now += clockTick + max(behind, 0).Truncate(time.Second)
	return c.now
}

func isRealtime(clockID uint64) bool {
	switch int32(clockID) {
	case unix.CLOCK_REALTIME, unix.CLOCK_REALTIME_COARSE, unix.CLOCK_REALTIME_ALARM, unix.CLOCK_TAI:
		return true
	}
	return false
}

func sysClockGettime(t *task) error {
	if isRealtime(t.arg(0)) && !t.run.clocked {
		return nil
	}
	if poke(t, t.arg(1), unix.NsecToTimespec(int64(t.now()))) != nil {
		return t.returnErrno(unix.EFAULT)
	}
	return t.returnValue(0)
}

// A timedWait describes a system call that waits for at most some time.
type timedWait struct {
	arg     int
	unit    time.Duration // of a number of milliseconds, or of a struct's second field
	expired syscall.Errno // the result when the time ran out
}

func addClockRules(rules map[uint64]rule) {
	rules[unix.SYS_CLOCK_GETTIME] = rule{apply: sysClockGettime, when: nonZero(0), set: always | whenClocked}
	for number, w := range map[uint64]timedWait{
		unix.SYS_NANOSLEEP:       {0, time.Nanosecond, 0},
		unix.SYS_CLOCK_NANOSLEEP: {2, time.Nanosecond, 0},
		unix.SYS_FUTEX:           {3, time.Nanosecond, unix.ETIMEDOUT},
		unix.SYS_RT_SIGTIMEDWAIT: {2, time.Nanosecond, unix.EAGAIN},
		unix.SYS_SELECT:          {4, time.Microsecond, 0},
		unix.SYS_PSELECT6:        {4, time.Nanosecond, 0},
		unix.SYS_POLL:            {2, time.Millisecond, 0},
		unix.SYS_PPOLL:           {2, time.Nanosecond, 0},
		unix.SYS_EPOLL_WAIT:      {3, time.Millisecond, 0},
		unix.SYS_EPOLL_PWAIT:     {3, time.Millisecond, 0},
	} {
		rules[number] = rule{apply: w.wait, when: nonZero(w.arg)}
	}
	signalWait := rules[unix.SYS_RT_SIGTIMEDWAIT].apply
	rules[unix.SYS_RT_SIGTIMEDWAIT] = rule{apply: func(t *task) error { rewriteSenderOnReturn(t); return signalWait(t) }}
	rules[unix.SYS_RESTART_SYSCALL] = rule{apply: awaitExpiry}
}

func (w timedWait) wait(t *task) error {
	limit, ok := w.timeout(t)
	if !ok {
		return nil
	}
	now := t.now()
	if deadline, date := isDeadline(t); date && !t.run.clocked {
		limit = (time.Until(time.Unix(0, int64(limit))) + time.Millisecond).Truncate(time.Millisecond)
	} else if deadline {
		limit -= now
		var real unix.Timespec
		kernelClock := int32(unix.CLOCK_MONOTONIC)
		if date {
			kernelClock = unix.CLOCK_REALTIME
		}
		if err := unix.ClockGettime(kernelClock, &real); err != nil {
			return err
		}
		t.setArg(w.arg, t.scratch())
		if err := poke(t, t.scratch(), unix.NsecToTimespec(real.Nano()+int64(max(limit, 0)))); err != nil {
			return err
		}
	}
	t.expiry = expiry{now + limit, w.expired}
	return awaitExpiry(t)
}

// An expiry is when a wait ends if nothing happens, and with what result.
type expiry struct {
	at     time.Duration
	result syscall.Errno
}

func awaitExpiry(t *task) error {
	t.onReturn(func() error {
		if c := &t.run.clock; t.regs.Rax == -uint64(t.expiry.result) {
			c.now = max(c.now, t.expiry.at)
		}
		return nil
	})
	return nil
}

// timeout reads the call's timeout, if it has one that can expire.
func (w timedWait) timeout(t *task) (time.Duration, bool) {
	if op := t.arg(1) & futexOperation; t.regs.Orig_rax == unix.SYS_FUTEX && op != futexWait && op != futexWaitBitset {
		return 0, false
	}
	if w.unit == time.Millisecond {
		return time.Duration(int32(t.arg(w.arg))) * w.unit, int32(t.arg(w.arg)) > 0
	}
	const century = 100 * 365 * 24 * 3600
	value, err := peek[[2]uint64](t, t.arg(w.arg))
	fraction := time.Duration(value[1]) * w.unit
	return time.Duration(value[0])*time.Second + fraction, err == nil && value[0] < century && value[1] < uint64(time.Second/w.unit)
}

const futexOperation, futexWait, futexWaitBitset = 0x7f, 0, 9

// isDeadline reports whether the call's timeout is a point in time, and whether that is a date.
func isDeadline(t *task) (deadline, date bool) {
	const futexRealtime = 256
	switch t.regs.Orig_rax {
	case unix.SYS_CLOCK_NANOSLEEP:
		deadline = t.arg(1)&unix.TIMER_ABSTIME != 0
		return deadline, deadline && isRealtime(t.arg(0))
	case unix.SYS_FUTEX:
		deadline = t.arg(1)&futexOperation == futexWaitBitset
		return deadline, deadline && t.arg(1)&futexRealtime != 0
	}
	return false, false
}
