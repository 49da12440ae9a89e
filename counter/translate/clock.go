//go:build linux && amd64

package translate

import (
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A virtualClock replaces the clocks of elapsed time, whose low digits programs use as entropy: glibc makes
// temporary names from them. It advances by a tick at each reading, and by each timeout that expires. It catches
// up with real time only in whole seconds, so its fractions repeat from run to run. The date is not virtualized.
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
		c.started = time.Now()
		c.now = clockStart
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

// A timedWait describes a system call that has a timeout.
type timedWait struct {
	arg     int           // the index of the timeout
	unit    time.Duration // time.Millisecond for an integer, or else the unit of a struct's second field
	expired syscall.Errno // the result when the timeout expires
}

func (w timedWait) rule() rule { return rule{apply: w.wait, when: nonZero(w.arg)} }

func sysSigtimedwait(t *task) error {
	rewriteSenderOnReturn(t)
	return timedWait{2, time.Nanosecond, unix.EAGAIN}.wait(t)
}

// wait converts a deadline on a virtual clock to real time, and advances the virtual clock if the wait times out.
func (w timedWait) wait(t *task) error {
	timeout, ok := w.timeout(t)
	if !ok {
		return nil
	}
	now := t.now()
	if deadline, date := isDeadline(t); date && !t.run.clocked {
		timeout = (time.Until(time.Unix(0, int64(timeout))) + time.Millisecond).Truncate(time.Millisecond)
	} else if deadline {
		timeout -= now
		var real unix.Timespec
		kernelClock := int32(unix.CLOCK_MONOTONIC)
		if date {
			kernelClock = unix.CLOCK_REALTIME
		}
		if err := unix.ClockGettime(kernelClock, &real); err != nil {
			return err
		}
		t.setArg(w.arg, t.scratch())
		if err := poke(t, t.scratch(), unix.NsecToTimespec(real.Nano()+int64(max(timeout, 0)))); err != nil {
			return err
		}
	}
	t.expiry = expiry{now + timeout, w.expired}
	return awaitExpiry(t)
}

// An expiry is when a wait ends if nothing happens, and with what result.
type expiry struct {
	at     time.Duration
	result syscall.Errno
}

func awaitExpiry(t *task) error {
	t.onReturn(func() {
		if t.regs.Rax == -uint64(t.expiry.result) {
			t.run.clock.now = max(t.run.clock.now, t.expiry.at)
		}
	})
	return nil
}

// timeout reads the call's timeout, if it has one that can expire.
func (w timedWait) timeout(t *task) (time.Duration, bool) {
	op := t.arg(1) & futexOperation
	if t.regs.Orig_rax == unix.SYS_FUTEX && op != futexWait && op != futexWaitBitset {
		return 0, false
	}
	if w.unit == time.Millisecond {
		return time.Duration(int32(t.arg(w.arg))) * w.unit, int32(t.arg(w.arg)) > 0
	}
	const century = 100 * 365 * 24 * 3600
	value, err := peek[[2]uint64](t, t.arg(w.arg))
	fraction := time.Duration(value[1]) * w.unit
	valid := err == nil && value[0] < century && value[1] < uint64(time.Second/w.unit)
	return time.Duration(value[0])*time.Second + fraction, valid
}

const futexOperation, futexWait, futexWaitBitset = 0x7f, 0, 9

// isDeadline reports whether the call's timeout is an absolute time, and whether that time is a date.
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
