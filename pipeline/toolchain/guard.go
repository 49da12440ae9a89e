package toolchain

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
)

// OutOfMemory is the error for the largest tool, when all together pass Limits.Memory.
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

// OutOfTime is the error for a tool that has had all of its time.
type OutOfTime struct {
	Limit time.Duration
}

func (e *OutOfTime) Error() string {
	return fmt.Sprintf("still running after %v; --timeout sets the limit", e.Limit.Round(time.Millisecond))
}

// Usage is what a run of a tool was seen to take.
type Usage struct {
	// Time is what it spent on a CPU, or asleep of its own accord. Time for which
	// it was stopped, or waited for a CPU, a disk or the counter, is left out.
	Time   time.Duration
	Memory int64 // the most at any sample, in bytes
}

const (
	sampleInterval = 100 * time.Millisecond
	minInterval    = time.Millisecond
	// A longer gap between samples means that the tracker or the whole machine was paused.
	maxGap = 2 * sampleInterval
)

// A limitedRun is one run of a tool.
type limitedRun struct {
	Usage
	limit time.Duration
	stop  context.CancelCauseFunc

	sampled time.Time
	cpu     time.Duration // of its processes, then
}

// A sample is the state of all the processes of one run.
type sample struct {
	memory int64
	cpu    time.Duration
	awake  bool // some thread runs, or would if it were let
}

// charge adds the time since the last sample, as far as the tool got it.
func (r *limitedRun) charge(s sample, now time.Time) {
	got := min(now.Sub(r.sampled), maxGap)
	if s.awake {
		got = min(got, max(s.cpu-r.cpu, 0))
	}
	r.Time, r.Memory = r.Time+got, max(r.Memory, s.memory)
	r.sampled, r.cpu = now, s.cpu
}

// A limiter holds all running tools to their limits. It knows a run's processes by their working folder.
type limiter struct {
	sync.Mutex
	runs    map[string]*limitedRun // by folder
	sampled time.Time
}

var globalLimiter = limiter{runs: map[string]*limitedRun{}}

// Guarded gives run a context that ends if the job's tool takes too much time
// or memory, and then returns an *OutOfTime or an *OutOfMemory.
func (j *Job) Guarded(ctx context.Context, limit time.Duration, run func(context.Context) error) (Usage, error) {
	folder, err := filepath.EvalSymlinks(j.Dir)
	if err != nil {
		return Usage{}, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	guarded := &limitedRun{limit: limit, stop: stop, sampled: time.Now()}
	globalLimiter.add(folder, guarded)
	go globalLimiter.watch(ctx, guarded)
	err = run(ctx)
	usage := globalLimiter.remove(folder, guarded)

	cause := context.Cause(ctx)
	if err != nil && (errors.As(cause, new(*OutOfMemory)) || errors.As(cause, new(*OutOfTime))) {
		return usage, cause
	}
	return usage, err
}

func (g *limiter) add(folder string, r *limitedRun) {
	g.Lock()
	defer g.Unlock()
	g.runs[folder] = r
}

func (g *limiter) remove(folder string, r *limitedRun) Usage {
	g.Lock()
	defer g.Unlock()
	delete(g.runs, folder)
	r.charge(sample{}, time.Now())
	return r.Usage
}

// watch has a run sampled often enough until ctx ends. One sample serves all runs.
func (g *limiter) watch(ctx context.Context, r *limitedRun) {
	for {
		g.Lock()
		wait := min(sampleInterval, max(r.limit-r.Time, minInterval))
		g.Unlock()
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		g.Lock()
		if time.Since(g.sampled) >= wait {
			g.enforce(g.sample(), time.Now())
		}
		g.Unlock()
	}
}

// sample gives nothing for a run whose processes cannot be seen, which then counts as asleep.
func (g *limiter) sample() map[string]sample {
	samples := map[string]sample{}
	for _, p := range processes() {
		if folder := p.folder(); g.runs[folder] != nil {
			s := samples[folder]
			samples[folder] = sample{s.memory + p.privateMemory(), s.cpu + p.stat().cpu, s.awake || p.awake()}
		}
	}
	return samples
}

func (g *limiter) enforce(samples map[string]sample, now time.Time) {
	g.sampled = now
	limit, total := MemoryLimit(), int64(0)
	for folder, r := range g.runs {
		r.charge(samples[folder], now)
		if r.Time >= r.limit {
			r.stop(&OutOfTime{r.limit})
		}
		total += samples[folder].memory
	}
	for total > limit {
		largest := ""
		for folder := range g.runs {
			if largest == "" || samples[folder].memory > samples[largest].memory {
				largest = folder
			}
		}
		g.runs[largest].stop(&OutOfMemory{samples[largest].memory, total, limit})
		total -= samples[largest].memory
		delete(g.runs, largest)
	}
}
