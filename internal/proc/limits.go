package proc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"
)

// OutOfMemory is the error for the largest tool, when all tools together exceed MemoryLimit.
type OutOfMemory struct {
	Held, Total, Limit int64
}

func (e *OutOfMemory) Error() string {
	size := func(bytes int64) string { return humanize.IBytes(uint64(bytes)) }
	if e.Held > e.Limit {
		return fmt.Sprintf("stopped for holding more than %s of memory; --max-memory sets the limit", size(e.Limit))
	}
	return fmt.Sprintf("stopped for holding %s of memory, the most of the running tools, which had %s; "+
		"use fewer --jobs, or a --max-memory above %s", size(e.Held), size(e.Total), size(e.Limit))
}

// OutOfTime is the error for a tool that has reached its timeout.
type OutOfTime struct {
	Limit time.Duration
}

func (e *OutOfTime) Error() string {
	return fmt.Sprintf("still running after %v; --timeout sets the limit", e.Limit.Round(time.Millisecond))
}

// Usage is the sampled time and memory of one run of a tool.
type Usage struct {
	// Time counts running and voluntary sleep. It excludes time for which the
	// tool was stopped, or waited for a CPU, a disk or the counter.
	Time   time.Duration
	Memory int64 // the peak over all samples, in bytes
}

const (
	sampleInterval = 100 * time.Millisecond
	minInterval    = time.Millisecond
	// A longer gap between samples means that the tracker or the whole machine was paused.
	maxGap = 2 * sampleInterval
)

type limitedRun struct {
	Usage
	limit time.Duration
	stop  context.CancelCauseFunc

	sampled time.Time
	cpu     time.Duration // at that sample
}

// A sample is the state of all the processes of one run.
type sample struct {
	memory int64
	cpu    time.Duration
	awake  bool // see process.awake
}

func (p process) sample() sample { return sample{p.privateMemory(), p.stat().cpu, p.awake()} }

// charge adds the part of the time since the last sample that counts towards Usage.Time.
func (r *limitedRun) charge(s sample, now time.Time) {
	got := min(now.Sub(r.sampled), maxGap)
	if s.awake {
		got = min(got, max(s.cpu-r.cpu, 0))
	}
	r.Time += got
	r.Memory = max(r.Memory, s.memory)
	r.sampled, r.cpu = now, s.cpu
}

// A limiter enforces the limits of all running tools. It identifies a run's processes by their working directory.
type limiter struct {
	sync.Mutex
	runs    map[string]*limitedRun // by working directory
	sampled time.Time
	ages    ages
}

var globalLimiter = limiter{runs: map[string]*limitedRun{}}

var memoryLimit atomic.Int64

// SetMemoryLimit sets MemoryLimit for the whole process. Zero restores the default.
func SetMemoryLimit(bytes int64) { memoryLimit.Store(bytes) }

// MemoryLimit returns the bytes that all running tools may hold together.
func MemoryLimit() int64 { return cmp.Or(memoryLimit.Load(), defaultMemory()) }

// defaultMemory leaves a quarter to the tracker and everything else.
var defaultMemory = sync.OnceValue(func() int64 {
	var machine unix.Sysinfo_t
	_ = unix.Sysinfo(&machine) // only a bad pointer fails
	total := int64(machine.Totalram) * int64(machine.Unit)
	// A container sees its own cgroup (v2 or v1) as the root.
	for _, file := range []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"} {
		text, _ := os.ReadFile(file)
		if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
			total = min(total, limit)
		}
	}
	return total / 4 * 3
})

// WithLimits calls run, and cancels its context if the processes whose working directory is dir
// reach the timeout or MemoryLimit. The error is then an *OutOfTime or an *OutOfMemory.
func WithLimits(ctx context.Context, dir string, timeout time.Duration,
	run func(context.Context) error) (Usage, error) {
	usage, _, err := WithLimitsAndDump(ctx, dir, timeout, nil, run)
	return usage, err
}

// WithLimitsAndDump is WithLimits for a tool whose stderr is a regular file. At a limit it first has the tool's crash
// handler print its stack there, which does not count in Usage. The Dump is nil if the tool has no handler.
func WithLimitsAndDump(ctx context.Context, dir string, timeout time.Duration, stderr *os.File,
	run func(context.Context) error) (Usage, *Dump, error) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return Usage{}, nil, err
	}
	running, kill := context.WithCancel(ctx)
	defer kill()
	within, stop := context.WithCancelCause(running)
	defer stop(nil)
	limited := &limitedRun{limit: timeout, stop: stop, sampled: time.Now()}
	globalLimiter.add(dir, limited)

	var usage Usage
	var dump *Dump
	var watcher sync.WaitGroup
	watcher.Go(func() {
		defer kill()
		globalLimiter.watch(within, limited)
		usage = globalLimiter.remove(dir, limited)
		if stderr != nil && running.Err() == nil {
			dump = requestDump(dir, stderr, running.Done())
		}
	})
	err = run(running)
	kill()
	watcher.Wait()

	// How a tool ends after the signal says nothing: it may even exit with status 0.
	cause := context.Cause(within)
	if (err != nil || dump != nil) && (errors.As(cause, new(*OutOfMemory)) || errors.As(cause, new(*OutOfTime))) {
		return usage, dump, cause
	}
	return usage, nil, err
}

func (l *limiter) add(dir string, r *limitedRun) {
	l.Lock()
	defer l.Unlock()
	l.runs[dir] = r
}

func (l *limiter) remove(dir string, r *limitedRun) Usage {
	l.Lock()
	defer l.Unlock()
	delete(l.runs, dir)
	r.charge(sample{}, time.Now())
	return r.Usage
}

// watch samples often enough to enforce a run's timeout, until ctx ends. One sample serves all runs.
func (l *limiter) watch(ctx context.Context, r *limitedRun) {
	for {
		l.Lock()
		wait := min(sampleInterval, max(r.limit-r.Time, minInterval))
		l.Unlock()
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		l.Lock()
		if time.Since(l.sampled) >= wait {
			l.enforce(l.sample(), time.Now())
		}
		l.Unlock()
	}
}

// sample omits a run whose processes are not visible. Such a run counts as asleep.
func (l *limiter) sample() map[string]sample {
	samples := map[string]sample{}
	for _, p := range l.ages.younger() {
		if dir := p.cwd(); l.runs[dir] != nil {
			sum, s := samples[dir], p.sample()
			samples[dir] = sample{sum.memory + s.memory, sum.cpu + s.cpu, sum.awake || s.awake}
		}
	}
	return samples
}

func (l *limiter) enforce(samples map[string]sample, now time.Time) {
	l.sampled = now
	limit, total := MemoryLimit(), int64(0)
	for dir, r := range l.runs {
		r.charge(samples[dir], now)
		if r.Time >= r.limit {
			r.stop(&OutOfTime{r.limit})
		}
		total += samples[dir].memory
	}
	for total > limit {
		largest := ""
		for dir := range l.runs {
			if largest == "" || samples[dir].memory > samples[largest].memory {
				largest = dir
			}
		}
		l.runs[largest].stop(&OutOfMemory{samples[largest].memory, total, limit})
		total -= samples[largest].memory
		delete(l.runs, largest)
	}
}
