//go:build linux && amd64

package translate

import (
	"time"

	"golang.org/x/sys/unix"

	"tracker/counter/codecache"
)

// instructionTime is what the instruction clock shows: a microsecond for each of the thread's instructions,
// including the one that reads the clock.
func (t *task) instructionTime() time.Duration {
	return time.Duration(t.countedEarlier+t.counted+t.run.engine.uncollected(t)) * time.Microsecond
}

// now reads the thread's clock of elapsed time.
func (t *task) now() time.Duration {
	if t.run.clocked {
		return t.instructionTime()
	}
	return t.run.clock.read()
}

// returnWith is returnValue that also stores a value at addr, unless addr is null.
func returnWith[T any](t *task, result, addr uint64, value T) error {
	if addr != 0 && poke(t, addr, value) != nil {
		return t.returnErrno(unix.EFAULT)
	}
	return t.returnValue(result)
}

func sysGettimeofday(t *task) error {
	const utc = uint64(0)
	if zone := t.arg(1); zone != 0 && poke(t, zone, utc) != nil {
		return t.returnErrno(unix.EFAULT)
	}
	return returnWith(t, 0, t.arg(0), unix.NsecToTimeval(int64(t.instructionTime())))
}

func sysTime(t *task) error {
	seconds := uint64(t.instructionTime() / time.Second)
	return returnWith(t, seconds, t.arg(0), seconds)
}

// sysGetrusage matches a clocked cache's inline getrusage. It serves the stepper, and calls with a bad address.
func sysGetrusage(t *task) error {
	usage := unix.Rusage{
		Utime: unix.NsecToTimeval(int64(t.instructionTime())),
		Stime: unix.NsecToTimeval(int64(t.systemTime)),
	}
	if poke(t, t.arg(1), usage) != nil {
		return t.returnErrno(unix.EFAULT)
	}
	t.systemTime += codecache.UsageTick * time.Microsecond
	return t.returnValue(0)
}

func sysTimes(t *task) error {
	const tick = 10 * time.Millisecond
	ticks := int64(t.instructionTime() / tick)
	return returnWith(t, uint64(ticks), t.arg(0), unix.Tms{Utime: ticks})
}
