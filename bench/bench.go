// Package bench plans the measurements that are missing, and runs them.
package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"tracker/bench/counter"
	"tracker/corpus"
	"tracker/pipeline"
	"tracker/pipeline/toolchain"
	"tracker/store"
)

// A Request is one question: what changed between two toolchains?
type Request struct {
	From, To         string
	Each             bool // also the commits between them
	Corpus           *corpus.Corpus
	Pipelines        []pipeline.Pipeline
	Args             []string
	FromArgs, ToArgs []string
	Stat             Stat
	Samples          int // rounds of native runs of the two ends
}

// Needs returns what the request uses of each toolchain.
func (r Request) Needs() toolchain.Needs {
	var all []pipeline.Pipeline
	for _, p := range r.Pipelines {
		all = append(all, p.With(slices.Concat(r.Args, r.FromArgs, r.ToArgs)))
	}
	needs := pipeline.Needs(all...)
	needs.Target = r.Corpus.Target
	return needs
}

// Results holds the measurements that answer a request.
type Results struct {
	Counter string
	Corpus  *corpus.Corpus
	Each    bool
	Sides   []*Side // From first, To last
	Stat    Stat
	// Rounds are the native runs of the two ends, for each pipeline by input.
	Rounds []map[string][]store.Round
}

// Ends returns the first and the last side.
func (r *Results) Ends() (from, to *Side) { return r.Sides[0], r.Sides[len(r.Sides)-1] }

// A Side is one toolchain's part of the results.
type Side struct {
	Source    toolchain.Source
	Args      []string
	Toolchain *toolchain.Toolchain
	Series    []*Series // one for each pipeline

	// Only with Request.Each can a side have no measurements, for this reason:
	// a *toolchain.BuildFailure or a *pipeline.Rejection.
	Problem error
}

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

	Jobs        int
	Timeout     time.Duration // 0 lets each file's limit follow the other side's time
	RetryFailed bool
}

// Run builds and measures what is missing.
func (b *Bench) Run(ctx context.Context, request Request) (*Results, error) {
	results, err := b.plan(ctx, request)
	if err != nil {
		return nil, err
	}
	from, to := results.Ends()
	run := &run{Bench: b, request: request, ends: []*Side{from, to}, attempted: map[attempt]bool{}}

	// Both ends come first, so that a mistake shows before the long work.
	for _, side := range run.ends {
		if err := run.prepare(ctx, side); err != nil && !request.survives(side, err) {
			return nil, err
		}
	}
	// From comes again because To's times may have raised its limits.
	for _, side := range []*Side{from, to, from} {
		if err := run.measureSide(ctx, side); err != nil {
			return nil, err
		}
	}
	for _, side := range results.Sides[1 : len(results.Sides)-1] {
		err := run.prepare(ctx, side)
		if _, rejected := errors.AsType[*pipeline.Rejection](err); rejected {
			side.Problem, side.Series = err, nil
		} else if err != nil && !request.survives(side, err) {
			return nil, err
		}
		if err := run.measureSide(ctx, side); err != nil {
			return nil, err
		}
	}
	if request.Samples > 0 {
		err = run.sample(ctx, results)
	}
	return results, err
}

// Load answers from stored measurements alone.
func (b *Bench) Load(ctx context.Context, request Request) (*Results, error) {
	results, err := b.plan(ctx, request)
	if err != nil {
		return nil, err
	}
	for i, side := range results.Sides {
		err := b.loadComplete(ctx, request, side)
		_, missing := errors.AsType[*unmeasured](err)
		if missing && i > 0 && i < len(results.Sides)-1 {
			side.Problem, side.Series = err, nil
		} else if err != nil && !request.survives(side, err) {
			return nil, err
		}
	}
	if request.Samples == 0 {
		return results, nil
	}
	if err := b.loadRounds(results, request.Samples); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(results.Rounds, func(byInput map[string][]store.Round) bool { return len(byInput) == 0 }) {
		return nil, &unmeasured{"these two have not been timed against each other on this machine"}
	}
	return results, nil
}

type unmeasured struct{ what string }

func (u *unmeasured) Error() string {
	return u.what + "; use tracker run with the same names and flags first"
}

func (b *Bench) loadComplete(ctx context.Context, request Request, side *Side) (err error) {
	if side.Toolchain, err = b.Toolchains.Stored(ctx, side.Source); err != nil {
		return err
	}
	if side.Toolchain == nil {
		return &unmeasured{side.Source.Name + ", as it is now, has not been measured"}
	}
	if err := b.loadSeries(request, side); err != nil {
		return err
	}
	for _, series := range side.Series {
		missing := slices.DeleteFunc(slices.Clone(series.Inputs), func(in pipeline.Input) bool {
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

// plan resolves the names into sides.
func (b *Bench) plan(ctx context.Context, request Request) (*Results, error) {
	if request.Each && len(request.FromArgs)+len(request.ToArgs) > 0 {
		return nil, errors.New("--each gives every commit the same arguments; use --arg in place of --from-arg and --to-arg")
	}
	if err := request.Stat.check(request, b.Counter.Name()); err != nil {
		return nil, err
	}
	for _, p := range request.Pipelines {
		if _, err := p.Inputs(request.Corpus); err != nil {
			return nil, err
		}
	}
	b.Toolchains.Needs = request.Needs()
	from, err := b.Toolchains.Resolve(ctx, request.From)
	if err != nil {
		return nil, err
	}
	to, err := b.Toolchains.Resolve(ctx, request.To)
	if err != nil {
		return nil, err
	}
	sides := []*Side{{Source: from, Args: slices.Concat(request.Args, request.FromArgs)}}
	if request.Each {
		between, err := b.Toolchains.Between(ctx, from, to)
		if err != nil {
			return nil, err
		}
		for _, source := range between {
			sides = append(sides, &Side{Source: source, Args: request.Args})
		}
	}
	sides = append(sides, &Side{Source: to, Args: slices.Concat(request.Args, request.ToArgs)})
	return &Results{Counter: b.Counter.Name(), Corpus: request.Corpus, Each: request.Each, Sides: sides, Stat: request.Stat}, nil
}
