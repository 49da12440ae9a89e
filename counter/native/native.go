// Package native times a command that runs without instrumentation.
package native

import (
	"context"
	"time"

	"golang.org/x/sys/unix"

	"tracker/counter"
	"tracker/counter/ptrace"
)

// A Sample is one run of a command and its descendants. It has no instruction count.
type Sample struct {
	counter.Result
	WallTime  time.Duration
	TaskClock time.Duration // on a CPU, summed over all threads
	MaxRSS    uint64        // in bytes, of the largest process
}

// Run runs cmd as Counter.Count would. It traces the processes only to read their figures just before they exit:
// the peak memory that wait reports includes that of the process that forked them.
func Run(ctx context.Context, cmd counter.Command) (s Sample, err error) {
	var started time.Time
	cpuTimes := map[ptrace.Thread]time.Duration{} // by process; the last thread to exit gives the final value
	s.Result, err = ptrace.Run(ctx, cmd, ptrace.WithExiting, func(_ *ptrace.Tree, stop ptrace.Stop) error {
		if started.IsZero() {
			started = time.Now()
		}
		if stop.Kind != ptrace.Exiting {
			return stop.Continue()
		}
		peak, err := stop.Thread.Status("VmHWM", 10)
		if err != nil {
			return err
		}
		process, err := stop.Thread.Status("Tgid", 10)
		if err != nil {
			return err
		}
		s.MaxRSS = max(s.MaxRSS, peak<<10)
		s.WallTime = time.Since(started)
		if cpuTimes[ptrace.Thread(process)], err = cpuTime(int32(process)); err != nil {
			return err
		}
		return stop.Continue()
	})
	for _, spent := range cpuTimes {
		s.TaskClock += spent
	}
	return s, err
}

// cpuTime reads the clock that clock_getcpuclockid names.
func cpuTime(process int32) (time.Duration, error) {
	const scheduled = 2 // CPUCLOCK_SCHED
	var t unix.Timespec
	err := unix.ClockGettime(^process<<3|scheduled, &t)
	return time.Duration(t.Nano()), err
}
