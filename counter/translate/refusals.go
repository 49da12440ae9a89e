//go:build linux && amd64

package translate

import (
	"errors"
	"fmt"

	"tracker/counter"
	"tracker/counter/codecache"
)

// What a user can do about a refusal.
const (
	usePerf    = "use --counter perf"
	useAnother = usePerf + ", or --counter valgrind if the command is one process"
	findTheBug = "look for a wild pointer in it, as valgrind's memcheck does"
)

// refuse leaves it to ptrace.Run to name the program.
func refuse(remedy, format string, args ...any) *counter.Refusal {
	return &counter.Refusal{Reason: fmt.Sprintf(format, args...), Remedy: remedy}
}

// refusalOf turns a code cache's error into a Refusal if the program is the cause.
func refusalOf(err error) error {
	switch {
	case errors.Is(err, codecache.ErrFull), errors.Is(err, codecache.ErrUnreadable):
		return refuse(useAnother, "%v", err)
	case errors.Is(err, codecache.ErrOverwritten):
		return refuse(findTheBug, "%v", err)
	}
	return err
}

// refuseWrittenCode also names the file that called the code, which probably generated it.
func (t *task) refuseWrittenCode() error {
	place := t.describe(t.regs.Rip)
	top, _ := peek[uint64](t, t.regs.Rsp)
	if _, isReturnAddress := t.space.codeAt(top); isReturnAddress {
		place += ", probably called from " + t.describe(top)
	}
	return refuse("turn off its JIT if it has one, or "+useAnother,
		"it runs code that was written at run time, at %s", place)
}
