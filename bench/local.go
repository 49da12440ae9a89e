package bench

import (
	"context"
	"fmt"
	"iter"
	"os"
	"slices"

	"golang.org/x/sync/errgroup"

	"tracker/counter"
	"tracker/counter/native"
	"tracker/counter/symbols"
	"tracker/pipeline"
	"tracker/pipeline/toolchain"
	"tracker/store"
)

// Local is the Executor for this machine. It takes one batch at a time.
type Local struct {
	Data       *store.Store
	Toolchains *toolchain.Provider
	Counter    counter.Counter
	Jobs       int

	lastTool string // the tool that the counter ran last
}

func (l *Local) Build(ctx context.Context, source toolchain.Source,
	needs toolchain.Needs) (*toolchain.Toolchain, error) {
	return l.Toolchains.Get(ctx, source, needs)
}

// Expect does nothing, since one machine has no time to spare for building ahead.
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
	// Compiles come first, because links use their objects.
	for _, links := range []bool{false, true} {
		stage := slices.DeleteFunc(slices.Clone(batch.Tasks), func(t Task) bool { return t.Input.IsLink != links })
		if len(stage) == 0 {
			continue
		}
		if err := l.switchTool(batch, links); err != nil {
			return err
		}
		if err := l.runTasks(ctx, batch, stage, done); err != nil {
			return err
		}
	}
	return nil
}

// switchTool flushes the counter's code cache, which is large and of no use for another tool.
func (l *Local) switchTool(batch Batch, links bool) error {
	tool := fmt.Sprint(batch.Plan.Tools.Key(pipeline.Needs(batch.Plan.Pipeline)), links)
	if l.lastTool == tool || batch.Kind == CheckingOutput || batch.Kind == Inspecting {
		return nil
	}
	l.lastTool = tool
	return l.Counter.Flush()
}

func (l *Local) runTasks(ctx context.Context, batch Batch, tasks []Task, done func(Task, Outcome) error) error {
	jobs, ctx := errgroup.WithContext(ctx)
	jobs.SetLimit(l.Jobs)
	if batch.Alone {
		jobs.SetLimit(1)
	}
	run := l.runTask
	if batch.Kind == Inspecting {
		run = l.inspect
	}
	for _, task := range tasks {
		jobs.Go(func() error {
			outcome, err := run(ctx, batch, task)
			if err != nil {
				return err
			}
			return done(task, outcome)
		})
	}
	return jobs.Wait()
}
