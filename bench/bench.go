// Package bench plans the measurements that a request lacks, has an Executor
// take them, and stores them. Beneath it are the workflows, the settings, the history and the cluster.
package bench

import (
	"context"
	"errors"
	"slices"
	"time"

	"tracker/bench/history"
	"tracker/counter"
	"tracker/counter/native"
	"tracker/measure"
	"tracker/pipeline/toolchain"
	"tracker/store"
)

// Progress is told how the work goes, from any goroutine.
type Progress interface {
	// Measuring starts a batch of so many files and bytes. Several may be under way.
	Measuring(label string, files int, bytes int64) (done func())
	// Measured says that one file of some batch has ended.
	Measured(bytes int64)
}

// A Bench answers requests from one data folder.
type Bench struct {
	Data       *store.Store
	Toolchains *toolchain.Provider
	Counter    counter.Counter
	Executor   Executor
	Progress   Progress

	Jobs        int
	Timeout     time.Duration // 0 lets each file's timeout follow the other side's time
	MaxMemory   int64         // if set, a tool that held more has failed, wherever and whenever it ran
	RetryFailed bool
	CacheLimit  int64 // in bytes; work on many commits evicts down to it along the way

	nextEviction time.Time
}

// Run builds and measures what is missing, and looks for the causes of what changed.
func (b *Bench) Run(ctx context.Context, request Request) (*measure.Results, error) {
	sides, err := b.resolve(ctx, request)
	if err != nil {
		return nil, err
	}
	p := b.newPlanner(request, sides[0], sides[len(sides)-1])
	machine, err := p.measureAndTime(ctx, sides)
	if err != nil {
		return nil, err
	}
	results, err := p.results(ctx, sides, machine)
	if err != nil || !request.Each {
		return results, err
	}
	return results, b.Evict(ctx)
}

// Load answers from stored measurements alone.
func (b *Bench) Load(ctx context.Context, request Request) (*measure.Results, error) {
	sides, err := b.resolve(ctx, request)
	if err != nil {
		return nil, err
	}
	p := b.newPlanner(request, sides[0], sides[len(sides)-1])
	for i, side := range sides {
		err := p.loadComplete(ctx, side, b.Toolchains.StoredForDisplay)
		inBetween := i > 0 && i < len(sides)-1
		if inBetween && isUnmeasured(err) || request.Each && isBuildFailure(err) {
			side.fail(err)
		} else if err != nil {
			return nil, err
		}
	}
	if from, to := measuredEnds(sides); from != nil && !from.tools.BuiltAlike(to.tools) {
		return nil, unmeasured(from.source.Name + " and " + to.source.Name + " were built under different PATHs")
	}
	var machine string
	if request.Samples > 0 {
		if machine, err = native.Machine(); err != nil {
			return nil, err
		}
	}
	results, err := p.results(ctx, sides, machine, measure.OnWorkers)
	if err != nil {
		return nil, err
	}
	untimed := func(p *measure.Pair) bool { return p.Rounds != nil && len(p.Rounds) == 0 }
	if slices.ContainsFunc(results.Pairs, untimed) {
		return nil, unmeasured("these two have not been timed against each other on this machine")
	}
	return results, nil
}

// Measure builds and measures one toolchain, with the arguments that the
// request gives both sides. A failed build is the side's Problem.
func (b *Bench) Measure(ctx context.Context, request Request, source toolchain.Source) (*measure.Side, error) {
	s := &side{source: source, args: request.Args}
	err := b.newPlanner(request).measureAndRelease(ctx, s, nil)
	return s.result(), err
}

// IsStored reports whether Measure would answer from what is stored.
func (b *Bench) IsStored(ctx context.Context, request Request, source toolchain.Source) bool {
	s := &side{source: source, args: request.Args}
	return b.newPlanner(request).loadComplete(ctx, s, b.Toolchains.Stored) == nil
}

// Expect lets other machines start to build the toolchains that are still to be measured.
func (b *Bench) Expect(ctx context.Context, request Request, sources []toolchain.Source) {
	b.Executor.Expect(request.Needs(), func(yield func(toolchain.Source) bool) {
		for _, source := range sources {
			if !b.IsStored(ctx, request, source) && !yield(source) {
				return
			}
		}
	})
}

// Execute is ExecuteConfirmed with a progress display.
func (b *Bench) Execute(ctx context.Context, label string, batch Batch, done func(Task, Outcome) error) error {
	if len(batch.Tasks) == 0 {
		return nil
	}
	return b.announce(label, batch, done)(ctx)
}

// announce shows a batch as started, and returns the function that executes it, which must be called.
func (b *Bench) announce(label string, batch Batch, done func(Task, Outcome) error) func(context.Context) error {
	var bytes int64
	for _, task := range batch.Tasks {
		bytes += task.Input.Size
	}
	ended := b.Progress.Measuring(label, len(batch.Tasks), bytes)
	return func(ctx context.Context) error {
		defer ended()
		return ExecuteConfirmed(ctx, b.Executor, batch, func(task Task, outcome Outcome) error {
			defer b.Progress.Measured(task.Input.Size)
			return done(task, outcome)
		})
	}
}

// Recorder returns what adds this bench's commits to the history.
func (b *Bench) Recorder() history.Recorder {
	return history.Recorder{Data: b.Data, Toolchains: b.Toolchains}
}

// Evict cuts the cache back to CacheLimit, but for what is in use and the latest build folder.
func (b *Bench) Evict(ctx context.Context) error {
	// An eviction walks the whole cache, which must not slow commits that are quick.
	const workPerEviction = 20
	started := time.Now()
	err := b.Data.Trim(ctx, b.CacheLimit)
	b.nextEviction = time.Now().Add(workPerEviction * time.Since(started))
	return err
}

// resolve turns a request's names into its sides, the old one first.
func (b *Bench) resolve(ctx context.Context, request Request) ([]*side, error) {
	if request.Each && request.SidesHaveOwnArgs() {
		return nil, errors.New("--each gives every commit the same arguments; " +
			"use --arg in place of --from-arg and --to-arg")
	}
	if err := b.Validate(request); err != nil {
		return nil, err
	}
	from, err := b.Toolchains.Resolve(ctx, request.From)
	if err != nil {
		return nil, err
	}
	to, err := b.Toolchains.Resolve(ctx, request.To)
	if err != nil {
		return nil, err
	}
	sides := []*side{{source: from, args: request.ArgsOf(0)}}
	if request.Each {
		between, err := b.Toolchains.Between(ctx, from, to)
		if err != nil {
			return nil, err
		}
		for _, source := range between {
			sides = append(sides, &side{source: source, args: request.Args})
		}
	}
	return append(sides, &side{source: to, args: request.ArgsOf(1)}), nil
}
