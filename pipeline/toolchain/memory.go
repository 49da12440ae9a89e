package toolchain

import (
	"cmp"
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
	held, total, limit int64
}

func (e *OutOfMemory) Error() string {
	size := func(bytes int64) string { return humanize.IBytes(uint64(bytes)) }
	if e.held > e.limit {
		return fmt.Sprintf("stopped for holding more than %s of memory; --max-memory sets the limit", size(e.limit))
	}
	return fmt.Sprintf("stopped for holding %s of memory, the most of the running tools, which had %s; use fewer --jobs, or a --max-memory above %s",
		size(e.held), size(e.total), size(e.limit))
}

// A memoryGuard knows a job's processes by their working folder.
type memoryGuard struct {
	sync.Mutex
	jobs     map[string]context.CancelCauseFunc // by folder
	watching bool
}

var guard = memoryGuard{jobs: map[string]context.CancelCauseFunc{}}

// Guarded gives run a context that ends if the job's tool takes too much
// memory, and then returns an *OutOfMemory.
func (j *Job) Guarded(ctx context.Context, run func(context.Context) error) error {
	folder, err := filepath.EvalSymlinks(j.Dir)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer guard.add(folder, stop)()
	err = run(ctx)
	if exhausted, stopped := errors.AsType[*OutOfMemory](context.Cause(ctx)); stopped && err != nil {
		return exhausted
	}
	return err
}

func (g *memoryGuard) add(folder string, stop context.CancelCauseFunc) (remove func()) {
	g.Lock()
	defer g.Unlock()
	if g.jobs[folder] = stop; !g.watching {
		g.watching = true
		go g.watch()
	}
	return func() {
		g.Lock()
		defer g.Unlock()
		delete(g.jobs, folder)
	}
}

func (g *memoryGuard) watch() {
	for range time.Tick(250 * time.Millisecond) {
		held := map[string]int64{}
		for _, p := range processes() {
			if folder := p.folder(); g.guards(folder) {
				held[folder] += p.privateMemory()
			}
		}
		if !g.enforce(held) {
			return
		}
	}
}

func (g *memoryGuard) guards(folder string) bool {
	g.Lock()
	defer g.Unlock()
	return g.jobs[folder] != nil
}

// enforce reports whether any job is left to watch.
func (g *memoryGuard) enforce(held map[string]int64) bool {
	g.Lock()
	defer g.Unlock()
	limit, total := cmp.Or(memoryLimit.Load(), defaultMemory()), int64(0)
	for folder := range g.jobs {
		total += held[folder]
	}
	for total > limit {
		largest := ""
		for folder := range g.jobs {
			if largest == "" || held[folder] > held[largest] {
				largest = folder
			}
		}
		g.jobs[largest](&OutOfMemory{held[largest], total, limit})
		total -= held[largest]
		delete(g.jobs, largest)
	}
	g.watching = len(g.jobs) > 0
	return g.watching
}
