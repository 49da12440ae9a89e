package bench

import (
	"context"
	"errors"
	"iter"
	"os"
	"sync"
	"sync/atomic"

	"tracker/bench/queue"
	"tracker/counter"
	"tracker/counter/native"
	"tracker/counter/symbols"
	"tracker/pipeline/toolchain"
	"tracker/store"
)

// Local is the Executor for this machine. All its batches share one queue.
type Local struct {
	Data       *store.Store
	Toolchains *toolchain.Provider
	Counter    counter.Counter
	Jobs       int

	queue                    queue.Queue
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
	err = l.runOne(ctx, queue.Aside, build)
	if failure, failed := errors.AsType[*toolchain.BuildFailure](err); failed && failure.Transient && crowded {
		err = l.runOne(ctx, queue.Alone, build)
	}
	return tools, err
}

func (l *Local) Aside(ctx context.Context, work func(context.Context) error) error {
	return l.runOne(ctx, queue.Aside, work)
}

func (l *Local) runOne(ctx context.Context, p queue.Placement, run func(context.Context) error) error {
	return l.queue.Run(ctx, &queue.Lane{Placement: p, Work: []*queue.Work{{Run: run}}})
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
	var all []*queue.Work
	for _, task := range batch.Tasks {
		all = append(all, &queue.Work{Cost: task.Cost, Run: func(ctx context.Context) error {
			l.tasksStarted.Add(1)
			defer l.tasksEnded.Add(1)
			outcome, err := run(ctx, batch, task)
			if err != nil {
				return err
			}
			return done(task, outcome)
		}})
	}
	if err := awaitObjects(batch, all); err != nil {
		return err
	}
	l.queue.SetJobs(l.Jobs)
	return l.queue.Run(ctx, Lanes(batch, all)...)
}
