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

	warm string // the tool that the counter ran last
}

// Build implements Executor.
func (l *Local) Build(ctx context.Context, source toolchain.Source, needs toolchain.Needs) (*toolchain.Toolchain, error) {
	return l.Toolchains.Get(ctx, source, needs)
}

// Expect implements Executor. One machine builds nothing ahead.
func (l *Local) Expect(toolchain.Needs, iter.Seq[toolchain.Source]) {}

func (l *Local) Machine() (string, error) { return native.Machine() }

// Execute implements Executor.
func (l *Local) Execute(ctx context.Context, batch Batch, done func(Task, Outcome) error) error {
	return inScratch(l.Data, batch.OwnPlans(), func() error {
		// Files leave their objects for the links.
		for _, links := range []bool{false, true} {
			stage := slices.DeleteFunc(slices.Clone(batch.Tasks), func(t Task) bool { return t.Input.IsLink != links })
			if len(stage) == 0 {
				continue
			}
			if err := l.warmFor(batch, links); err != nil {
				return err
			}
			if err := l.executeAll(ctx, batch, stage, done); err != nil {
				return err
			}
		}
		return nil
	})
}

// warmFor has the counter drop what it keeps of one tool, which is large and of
// no use for the next.
func (l *Local) warmFor(batch Batch, links bool) error {
	tool := fmt.Sprint(batch.Plan.Tools.Key(pipeline.Needs(batch.Plan.Pipeline)), links)
	if l.warm == tool || batch.Kind == CheckingOutput || batch.Kind == Inspecting {
		return nil
	}
	l.warm = tool
	return l.Counter.Flush()
}

func (l *Local) executeAll(ctx context.Context, batch Batch, tasks []Task, done func(Task, Outcome) error) error {
	jobs, ctx := errgroup.WithContext(ctx)
	if jobs.SetLimit(l.Jobs); batch.Alone {
		jobs.SetLimit(1)
	}
	for _, task := range tasks {
		jobs.Go(func() error {
			outcome, err := l.perform(ctx, batch, task)
			if err != nil {
				return err
			}
			return done(task, outcome)
		})
	}
	return jobs.Wait()
}

// inScratch runs work while each plan has a folder for its objects.
func inScratch(data *store.Store, plans []*pipeline.Plan, work func() error) (err error) {
	for _, plan := range plans {
		if plan.Objects, err = data.TempDir(); err != nil {
			return err
		}
		defer os.RemoveAll(plan.Objects)
	}
	return work()
}
