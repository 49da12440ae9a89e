package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"tracker/counter"
	"tracker/counter/native"
	"tracker/counter/symbols"
	"tracker/pipeline"
	"tracker/pipeline/toolchain"
	"tracker/store"
)

// Local is the Executor for this machine. All its batches share one queue.
type Local struct {
	Data       *store.Store
	Toolchains *toolchain.Provider
	Counter    counter.Counter
	Jobs       int

	queue                    queue
	building                 sync.Mutex // a build uses every core, so there is one at a time
	tasksStarted, tasksEnded atomic.Int64
}

// Build runs beside the tasks. If it then fails in a way that they may have caused, it is tried again alone.
func (l *Local) Build(ctx context.Context, source toolchain.Source,
	needs toolchain.Needs) (tools *toolchain.Toolchain, err error) {
	l.building.Lock()
	defer l.building.Unlock()
	var crowded bool
	build := func(ctx context.Context) (err error) {
		before := l.tasksEnded.Load()
		tools, err = l.Toolchains.Get(ctx, source, needs)
		crowded = l.tasksStarted.Load() > before
		return err
	}
	err = l.runOne(ctx, aside, build)
	if failure, failed := errors.AsType[*toolchain.BuildFailure](err); failed && failure.Transient && crowded {
		err = l.runOne(ctx, alone, build)
	}
	return tools, err
}

func (l *Local) Aside(ctx context.Context, work func(context.Context) error) error {
	return l.runOne(ctx, aside, work)
}

func (l *Local) runOne(ctx context.Context, p placement, run func(context.Context) error) error {
	return l.queue.run(ctx, l.Jobs, &lane{placement: p, waiting: []*work{{run: run}}})
}

// Expect does nothing, since one machine builds only what is needed next.
func (l *Local) Expect(toolchain.Needs, iter.Seq[toolchain.Source]) {}

func (l *Local) Machine() (string, error) { return native.Machine() }

func (l *Local) DebugFolder() string { return symbols.SystemDebugFolder }

func (l *Local) Execute(ctx context.Context, batch Batch, done func(Task, Outcome) error) (err error) {
	for _, plan := range batch.OwnPlans() {
		if plan.Objects, err = l.Data.TempDir(); err != nil {
			return err
		}
		defer os.RemoveAll(plan.Objects)
	}
	run := l.runTask
	if batch.Kind == Inspecting {
		run = l.inspect
	}
	lanes, err := lanesOf(batch, func(ctx context.Context, task Task) error {
		l.tasksStarted.Add(1)
		defer l.tasksEnded.Add(1)
		outcome, err := run(ctx, batch, task)
		if err != nil {
			return err
		}
		return done(task, outcome)
	})
	if err != nil {
		return err
	}
	return l.queue.run(ctx, l.Jobs, lanes...)
}

// lanesOf splits a batch by the translated code that its tasks use: the linker has its own, as has each shifted layout.
func lanesOf(batch Batch, run func(context.Context, Task) error) (lanes []*lane, err error) {
	all := make([]*work, len(batch.Tasks))
	for i, task := range batch.Tasks {
		all[i] = &work{cost: task.Cost, run: func(ctx context.Context) error { return run(ctx, task) }}
	}
	if err := awaitObjects(batch, all); err != nil {
		return nil, err
	}
	for _, links := range []bool{false, true} {
		template := lane{tool: fmt.Sprint(batch.Plan.Tools.Key(pipeline.Needs(batch.Plan.Pipeline)), links)}
		if batch.Alone {
			template.placement = alone
		}
		byShift := map[int]*lane{}
		for i, task := range batch.Tasks {
			if task.Input.IsLink != links {
				continue
			}
			shift := 0
			if task.ShiftCode {
				shift = task.Layout
			}
			if byShift[shift] == nil {
				byShift[shift] = new(template)
				lanes = append(lanes, byShift[shift])
			}
			byShift[shift].waiting = append(byShift[shift].waiting, all[i])
		}
	}
	for _, l := range lanes {
		slices.SortStableFunc(l.waiting, func(a, b *work) int { return cmp.Compare(b.chain(), a.chain()) })
	}
	return lanes, nil
}

// awaitObjects has each link of a batch wait for the tasks that make its objects. Only a count keeps its object.
func awaitObjects(batch Batch, all []*work) error {
	if batch.Kind != Counting || !slices.ContainsFunc(batch.Tasks, func(t Task) bool { return t.Input.IsLink }) {
		return nil
	}
	byHash := map[string]*work{}
	for i, task := range batch.Tasks {
		byHash[task.Input.Hash] = all[i]
	}
	// One task serves all the files that have its hash.
	inputs, err := batch.Plan.Inputs(batch.Plan.Corpus)
	compiles := map[int]*work{}
	for _, in := range inputs {
		if !in.IsLink {
			compiles[in.Index] = byHash[in.Hash]
		}
	}
	for i, task := range batch.Tasks {
		if !task.Input.IsLink {
			continue
		}
		for _, file := range batch.Plan.Corpus.Links[task.Input.Index].Objects {
			if compile := compiles[file]; compile != nil {
				compile.mustPrecede(all[i])
			}
		}
	}
	return err
}
