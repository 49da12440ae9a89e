//go:build linux && amd64

package translate

import (
	"time"

	"golang.org/x/sys/unix"

	"tracker/counter/codecache"
)

// executed is what the instruction clock shows: a microsecond for each of the
// thread's instructions, with the one that asks.
func (t *task) executed() time.Duration {
	return time.Duration(t.countedEarlier+t.counted+t.run.engine.uncollected(t)) * time.Microsecond
}

// now reads the thread's clock of elapsed time.
func (t *task) now() time.Duration {
	if t.run.clocked {
		return t.executed()
	}
	return t.run.clock.read()
}

func addInstructionClockRules(rules map[uint64]rule) {
	for number, apply := range map[uint64]func(*task) error{
		unix.SYS_GETTIMEOFDAY: getTimeOfDay, unix.SYS_TIME: getSeconds, unix.SYS_GETRUSAGE: getUsage, unix.SYS_TIMES: getTicks,
	} {
		rules[number] = rule{apply: apply, set: whenClocked}
	}
}

// answerWith gives a call its result, and a value at addr unless that is null.
func answerWith[T any](t *task, result, addr uint64, value T) error {
	if addr != 0 && poke(t, addr, value) != nil {
		return t.fail(unix.EFAULT)
	}
	return t.answer(result)
}

func getTimeOfDay(t *task) error {
	const utc = uint64(0)
	if zone := t.arg(1); zone != 0 && poke(t, zone, utc) != nil {
		return t.fail(unix.EFAULT)
	}
	return answerWith(t, 0, t.arg(0), unix.NsecToTimeval(int64(t.executed())))
}

func getSeconds(t *task) error {
	seconds := uint64(t.executed() / time.Second)
	return answerWith(t, seconds, t.arg(0), seconds)
}

// getUsage does what a clocked cache does by itself, for the stepper and for a bad address.
func getUsage(t *task) error {
	usage := unix.Rusage{Utime: unix.NsecToTimeval(int64(t.executed())), Stime: unix.NsecToTimeval(int64(t.systemTime))}
	if poke(t, t.arg(1), usage) != nil {
		return t.fail(unix.EFAULT)
	}
	t.systemTime += codecache.UsageTick * time.Microsecond
	return t.answer(0)
}

func getTicks(t *task) error {
	const tick = 10 * time.Millisecond
	ticks := int64(t.executed() / tick)
	return answerWith(t, uint64(ticks), t.arg(0), unix.Tms{Utime: ticks})
}
