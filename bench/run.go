package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"tracker/pipeline"
	"tracker/pipeline/toolchain"
	"tracker/store"
)

// Without --timeout, a file gets the larger of a base and a multiple of the
// time that it took on the other side.
const (
	// BaseLimit is the usual base.
	BaseLimit = 60 * time.Second
	// QuickLimit is a base for inputs that are made to take under a second.
	QuickLimit  = 10 * time.Second
	limitFactor = 20
	linkLimit   = 10 * BaseLimit // a link optimizes a whole program
)

// A run is the work on one request.
type run struct {
	*Bench
	request Request
	ends    []*Side

	attempted map[attempt]bool // what this run has measured itself
}

type attempt struct {
	setup store.Setup
	input string
}

func (b *Bench) newRun(request Request, ends ...*Side) *run {
	return &run{Bench: b, request: request, ends: ends, attempted: map[attempt]bool{}}
}

// prepare gets a side's toolchain and stored measurements, and checks the
// pipelines that still have to run.
func (r *run) prepare(ctx context.Context, side *Side) (err error) {
	// Counts outlive a toolchain's files, which need no rebuild just to be compared.
	if r.loadComplete(ctx, r.request, side) == nil && r.request.Samples == 0 && !slices.ContainsFunc(side.Series, r.mayRepeat) {
		return nil
	}
	side.Series = nil
	if side.Toolchain, err = r.executor().Build(ctx, side.Source); err != nil {
		return err
	}
	side.runnable = true
	if err := r.loadSeries(r.request, side); err != nil {
		return err
	}
	for i, series := range side.Series {
		if len(r.due(side, i)) > 0 {
			if err := Check(ctx, series.Plan); err != nil {
				return fmt.Errorf("%s: %w", side.Source.Name, err)
			}
		}
	}
	return nil
}

// mayRepeat reports whether some of a complete series could yet become due.
func (r *run) mayRepeat(series *Series) bool {
	return slices.ContainsFunc(series.Inputs, func(in pipeline.Input) bool {
		status := series.ByInput[in.Hash].Status
		return status == store.Timeout || status != store.OK && r.RetryFailed
	})
}

// Check returns a *pipeline.Rejection if a plan's toolchain does not take its pipeline.
func Check(ctx context.Context, p pipeline.Plan) error {
	runner, err := p.NewRunner(BaseLimit)
	if err != nil {
		return err
	}
	defer runner.Close()
	return runner.Check(ctx)
}

// due returns what a side's i-th series lacks.
func (r *run) due(side *Side, i int) []pipeline.Input {
	series := side.Series[i]
	return slices.DeleteFunc(distinct(series.Inputs), func(in pipeline.Input) bool {
		m, stored := series.ByInput[in.Hash]
		attempted := r.attempted[attempt{series.Setup, in.Hash}]
		again := m.Status == store.Timeout && m.Limit < r.limit(side, i, in) || m.Status != store.OK && r.RetryFailed && !attempted
		return stored && !again
	})
}

func (r *run) limit(side *Side, i int, in pipeline.Input) time.Duration {
	if r.Timeout > 0 {
		return r.Timeout
	}
	limit := cmp.Or(r.request.BaseLimit, BaseLimit)
	if in.IsLink {
		limit = linkLimit
	}
	for _, other := range r.ends {
		if other != side && i < len(other.Series) {
			if wall := other.Series[i].ByInput[in.Hash].Wall; wall != nil {
				limit = max(limit, limitFactor**wall)
			}
		}
	}
	return limit
}

func (r *run) measureEnds(ctx context.Context, from, to *Side) error {
	for i := range min(len(from.Series), len(to.Series)) {
		if from.Series[i].Setup == to.Series[i].Setup {
			to.Series[i].ByInput = from.Series[i].ByInput
		}
	}
	if err := r.measureSide(ctx, from); err != nil {
		return err
	}
	// The old side has the trials: it is the one that the next run shares.
	for _, series := range from.Series {
		if err := r.calibrate(ctx, from, series); err != nil {
			return err
		}
	}
	// It comes again because the new side's times may have raised its limits.
	for _, side := range []*Side{to, from} {
		if err := r.measureSide(ctx, side); err != nil {
			return err
		}
	}
	if from.Problem == nil && to.Problem == nil {
		if err := errors.Join(r.confirmTimeouts(ctx, from, to), r.confirmTimeouts(ctx, to, from)); err != nil {
			return err
		}
	}
	return errors.Join(r.keep(from), r.keep(to))
}

// measureOne notes on the side what keeps it from being measured.
func (r *run) measureOne(ctx context.Context, side *Side) error {
	err := r.prepare(ctx, side)
	_, rejected := errors.AsType[*pipeline.Rejection](err)
	if _, failed := errors.AsType[*toolchain.BuildFailure](err); failed || rejected {
		side.Problem, side.Series = err, nil
	} else if err != nil {
		return err
	}
	if err := r.measureSide(ctx, side); err != nil {
		return err
	}
	if err := r.keep(side); err != nil || !r.request.Each {
		return err
	}
	return r.recordPasses(ctx, side)
}

func (r *run) measureSide(ctx context.Context, side *Side) error {
	for i, series := range side.Series {
		if len(r.due(side, i)) == 0 {
			continue
		}
		// An equal side, or another run, may have done some of it since.
		stored, err := r.Data.Measurements(series.Setup)
		if err != nil {
			return err
		}
		maps.Copy(series.ByInput, stored)
		if err := r.count(ctx, side, i, r.due(side, i), false); err != nil {
			return err
		}
	}
	return nil
}

// confirmTimeouts gives each input that timed out on one side only another try
// with nothing beside it, since a busy machine is no commit's fault.
func (r *run) confirmTimeouts(ctx context.Context, side, other *Side) error {
	for i, series := range side.Series {
		doubtful := slices.DeleteFunc(distinct(series.Inputs), func(in pipeline.Input) bool {
			m := series.ByInput[in.Hash]
			return m.Status != store.Timeout || m.Alone || other.Series[i].ByInput[in.Hash].Status == store.Timeout
		})
		if err := r.count(ctx, side, i, doubtful, true); err != nil {
			return err
		}
	}
	return nil
}

// count measures some inputs of a side's i-th series, and commits each outcome as it comes.
func (r *run) count(ctx context.Context, side *Side, i int, inputs []pipeline.Input, alone bool) error {
	series, batch := side.Series[i], Batch{Kind: Counting, Alone: alone || len(inputs) == 1}
	for _, in := range largestFirst(inputs) {
		batch.Tasks = append(batch.Tasks, Task{Input: in, Limit: r.limit(side, i, in)})
	}
	var noting sync.Mutex
	return r.execute(ctx, "", side, series, batch, func(task Task, outcome Outcome) error {
		m, in := outcome.Measurement, task.Input
		if producer, reader, tooNew := pipeline.TooNew(m.Message); tooNew {
			return fmt.Errorf("%s is bitcode from LLVM %d, too new for %s, which is LLVM %d; make the corpus with clang %[4]d or older",
				in.Path(), producer, side.Source.Name, reader)
		}
		m.Alone = m.Status == store.Timeout && batch.Alone
		noting.Lock()
		series.ByInput[in.Hash], r.attempted[attempt{series.Setup, in.Hash}] = m, true
		noting.Unlock()
		if m.Transient {
			return nil
		}
		// The profile comes first, so that no kill leaves a count without one.
		if err := r.Data.SaveProfile(series.Setup, in.Hash, 0, outcome.Functions); err != nil {
			return err
		}
		return r.Data.SaveMeasurement(series.Setup, in.Benchmark, in.Name, m)
	})
}

// execute has a batch of a series done, and shows its progress.
func (r *run) execute(ctx context.Context, what string, side *Side, series *Series, batch Batch, done func(Task, Outcome) error) error {
	if len(batch.Tasks) == 0 {
		return nil
	}
	var bytes int64
	for _, task := range batch.Tasks {
		bytes += task.Input.Size
	}
	label := what + series.Name + " on " + side.Source.Name
	if batch.Tasks[0].Layout > 0 {
		label += ", over all layouts"
	}
	defer r.Progress.Measuring(label, len(batch.Tasks), bytes)()
	batch.Plan = series.Plan
	return r.executor().Execute(ctx, batch, func(task Task, outcome Outcome) error {
		defer r.Progress.Measured(task.Input.Size)
		return done(task, outcome)
	})
}

// keep stores what outlives the details of a side that is done.
func (r *run) keep(side *Side) error {
	if r.request.Only != nil {
		return nil
	}
	for _, series := range side.Series {
		for _, inputs := range byBenchmark(series) {
			if err := r.Data.KeepProfile(series.Setup, inputs); err != nil {
				return err
			}
		}
	}
	return r.record(r.request, side)
}
