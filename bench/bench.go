// Package bench plans the measurements that are missing, and runs them.
package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"tracker/counter"
	"tracker/measure"
	"tracker/pipeline/toolchain"
	"tracker/store"
)

// Progress hears how the work on one series goes, from any goroutine.
type Progress interface {
	// Measuring starts a task of so many files and bytes.
	Measuring(label string, files int, bytes int64) (done func())
	// Measured says that one of its files has ended.
	Measured(bytes int64)
}

// A Bench answers requests from one data folder.
type Bench struct {
	Data       *store.Store
	Toolchains *toolchain.Provider
	Counter    counter.Counter
	Progress   Progress
	Executor   Executor // this machine, if nil

	Jobs        int
	Timeout     time.Duration // 0 lets each file's limit follow the other side's time
	MaxMemory   int64         // if set, a tool that held more has failed, wherever and whenever it ran
	RetryFailed bool
	// CacheLimit is the size in bytes to which work on many commits cuts the cache back as it goes.
	CacheLimit int64

	nextEviction time.Time
}

func (b *Bench) executor() Executor {
	if b.Executor == nil {
		b.Executor = &Local{Data: b.Data, Toolchains: b.Toolchains, Counter: b.Counter, Jobs: b.Jobs}
	}
	return b.Executor
}

// Run builds and measures what is missing, and looks for the causes of what changed.
func (b *Bench) Run(ctx context.Context, request Request) (*Results, error) {
	results, err := b.plan(ctx, request)
	if err != nil {
		return nil, err
	}
	from, to := results.Ends()
	run := b.newRun(request, from, to)
	sources := []toolchain.Source{from.Source, to.Source}
	for _, side := range results.Sides[1 : len(results.Sides)-1] {
		sources = append(sources, side.Source)
	}
	b.Expect(ctx, request, sources)

	// Both ends come first, so that a mistake shows before the long work.
	for _, side := range run.ends {
		if err := run.prepare(ctx, side); err != nil && !request.survives(side, err) {
			if _, failed := errors.AsType[*toolchain.BuildFailure](err); failed {
				side.Problem, side.Series = err, nil
				err = errors.Join(err, run.keep(side))
			}
			return nil, err
		}
	}
	if err := run.measureEnds(ctx, from, to); err != nil {
		return nil, err
	}
	for _, side := range results.Sides[1 : len(results.Sides)-1] {
		if err := run.measureInPassing(ctx, side); err != nil {
			return nil, err
		}
	}
	if from, to := results.MeasuredEnds(); from != to {
		if err := run.explain(ctx, from, to); err != nil {
			return nil, err
		}
	}
	if request.Samples > 0 {
		if err := run.sample(ctx, results); err != nil {
			return nil, err
		}
	}
	if err := b.loadEvidence(results); err != nil || !request.Each {
		return results, err
	}
	return results, b.Evict(ctx)
}

// Evict cuts the cache back to CacheLimit, but for what is in use and the latest build folder.
func (b *Bench) Evict(ctx context.Context) error {
	started := time.Now()
	err := b.Data.Trim(ctx, b.CacheLimit)
	b.nextEviction = time.Now().Add(workPerEviction * time.Since(started))
	return err
}

// workPerEviction keeps the walks through a large cache from slowing commits that are quick.
const workPerEviction = 20

// EvictNowAndThen is Evict for between two commits.
func (b *Bench) EvictNowAndThen(ctx context.Context) error {
	if time.Now().Before(b.nextEviction) {
		return nil
	}
	return b.Evict(ctx)
}

// Measure builds and measures one toolchain, with the arguments that the
// request gives both sides. A failed build is the side's Problem.
func (b *Bench) Measure(ctx context.Context, request Request, source toolchain.Source) (*Side, error) {
	side := &Side{Source: source, Args: request.Args}
	return side, b.newRun(request).measureInPassing(ctx, side)
}

// Expect lets other machines build ahead those of some toolchains that are still to be measured.
func (b *Bench) Expect(ctx context.Context, request Request, sources []toolchain.Source) {
	b.executor().Expect(request.Needs(), func(yield func(toolchain.Source) bool) {
		for _, source := range sources {
			if !b.Knows(ctx, request, source) && !yield(source) {
				return
			}
		}
	})
}

// Knows reports whether Measure would answer from what is stored.
func (b *Bench) Knows(ctx context.Context, request Request, source toolchain.Source) bool {
	return b.loadComplete(ctx, request, &Side{Source: source, Args: request.Args}, b.Toolchains.Stored) == nil
}

// Load answers from stored measurements alone.
func (b *Bench) Load(ctx context.Context, request Request) (*Results, error) {
	results, err := b.plan(ctx, request)
	if err != nil {
		return nil, err
	}
	for i, side := range results.Sides {
		err := b.loadComplete(ctx, request, side, b.Toolchains.Recorded)
		_, missing := errors.AsType[*unmeasured](err)
		if missing && i > 0 && i < len(results.Sides)-1 {
			side.Problem, side.Series = err, nil
		} else if err != nil && !request.survives(side, err) {
			return nil, err
		}
	}
	if from, to := results.MeasuredEnds(); from != nil && !from.Toolchain.BuiltAlike(to.Toolchain) {
		return nil, &unmeasured{from.Source.Name + " and " + to.Source.Name + " were built under different PATHs"}
	}
	if err := b.loadEvidence(results); err != nil || request.Samples == 0 {
		return results, err
	}
	if err := results.LoadRounds(b.Data, request.Samples); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(results.Rounds, func(byInput map[string][]measure.Round) bool { return len(byInput) == 0 }) {
		return nil, &unmeasured{"these two have not been timed against each other on this machine"}
	}
	return results, nil
}

type unmeasured struct{ what string }

func (u *unmeasured) Error() string {
	return u.what + "; use tracker run with the same names and flags first"
}

// A lookUp is Provider.Stored or Provider.Recorded.
type lookUp func(context.Context, toolchain.Source, toolchain.Needs) (*toolchain.Toolchain, error)

func (b *Bench) loadComplete(ctx context.Context, request Request, side *Side, find lookUp) (err error) {
	if side.Toolchain, err = find(ctx, side.Source, request.Needs()); err != nil {
		return err
	}
	if side.Toolchain == nil {
		return &unmeasured{side.Source.Name + ", as it is now, has not been measured"}
	}
	if err := b.loadSeries(request, side); err != nil {
		return err
	}
	for _, series := range side.Series {
		missing := slices.DeleteFunc(slices.Clone(series.Inputs), func(in measure.Input) bool {
			_, stored := series.ByInput[in.Hash]
			return stored
		})
		if len(missing) > 0 {
			return &unmeasured{fmt.Sprintf("%d of the %d files of %s have not been measured with %s on %s",
				len(missing), len(series.Inputs), request.Corpus.Name, series.Name, side.Source.Name)}
		}
	}
	return nil
}

// survives notes a failed build on its side, if the other sides can go on.
func (r Request) survives(side *Side, err error) bool {
	if _, failed := errors.AsType[*toolchain.BuildFailure](err); !failed || !r.Each {
		return false
	}
	side.Problem = err
	return true
}

// Validate finds, before any build, a request that this bench could not answer.
func (b *Bench) Validate(request Request) error {
	if request.Calibrate > 0 && !b.Counter.Profiles() {
		return fmt.Errorf("the %s counter cannot move a program's addresses; leave out --calibrate", b.Counter.Name())
	}
	if err := request.checkMetric(b.Counter.Name()); err != nil {
		return err
	}
	for _, p := range request.Pipelines {
		if _, err := p.Inputs(request.Corpus); err != nil {
			return err
		}
	}
	return nil
}

// plan resolves the names into sides.
func (b *Bench) plan(ctx context.Context, request Request) (*Results, error) {
	if request.Each && len(request.FromArgs)+len(request.ToArgs) > 0 {
		return nil, errors.New("--each gives every commit the same arguments; use --arg in place of --from-arg and --to-arg")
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
	sides := []*Side{{Source: from, Args: request.ArgsOf(0)}}
	if request.Each {
		between, err := b.Toolchains.Between(ctx, from, to)
		if err != nil {
			return nil, err
		}
		for _, source := range between {
			sides = append(sides, &Side{Source: source, Args: request.Args})
		}
	}
	sides = append(sides, &Side{Source: to, Args: request.ArgsOf(1)})
	return &Results{Counter: b.Counter.Name(), Corpus: request.Corpus, Each: request.Each, Sides: sides, Metric: request.Metric}, nil
}
