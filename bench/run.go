package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"tracker/measure"
	"tracker/pipeline"
	"tracker/pipeline/toolchain"
	"tracker/store"
)

// mostRounds bounds how often a series is counted again because its key has grown.
const mostRounds = 5

// A run is the work on one request.
type run struct {
	*Bench
	request Request
	ends    []*Side

	attempted map[attempt]bool              // what this run has measured itself
	external  map[store.ExternalFile]string // the hash of each external file that its tools have read
	noting    sync.Mutex                    // guards those two, and the series that is being measured
}

type attempt struct {
	setup measure.Key
	input string
}

func (b *Bench) newRun(request Request, ends ...*Side) *run {
	return &run{
		Bench: b, request: request, ends: ends, attempted: map[attempt]bool{},
		external: map[store.ExternalFile]string{},
	}
}

// prepare gets a side's stored measurements, and its toolchain if there is work for that.
func (r *run) prepare(ctx context.Context, side *Side) error {
	// Counts outlive a toolchain's files, which need no rebuild just to be compared.
	err := r.loadComplete(ctx, r.request, side, r.Toolchains.Stored)
	if err == nil && r.request.Samples == 0 && !r.anyDue(side) {
		return nil
	}
	return r.makeRunnable(ctx, side)
}

// makeRunnable builds a side if need be, and checks the pipelines that still have to run.
func (r *run) makeRunnable(ctx context.Context, side *Side) (err error) {
	side.Series = nil
	if side.Toolchain, err = r.executor().Build(ctx, side.Source, r.request.Needs()); err != nil {
		return err
	}
	side.runnable = true
	if err := r.loadSeries(r.request, side); err != nil {
		return err
	}
	for i, series := range side.Series {
		if len(r.due(side, i)) == 0 {
			continue
		}
		if err := Check(ctx, series.Plan); err != nil {
			return fmt.Errorf("%s: %w", side.Source.Name, err)
		}
	}
	return nil
}

// Check returns a *pipeline.Rejection if a plan's toolchain does not take its pipeline, twice in a row.
func Check(ctx context.Context, p pipeline.Plan) error {
	runner, err := p.NewRunner(DefaultTimeout)
	if err != nil {
		return err
	}
	defer runner.Close()
	if runner.Check(ctx) == nil {
		return nil
	}
	return runner.Check(ctx)
}

func (r *run) measureEnds(ctx context.Context, from, to *Side) error {
	if err := r.measureSide(ctx, from); err != nil {
		return err
	}
	// The old side has the trials: it is the one that the next run shares.
	for _, series := range from.Series {
		if err := r.calibrate(ctx, from, series); err != nil {
			return err
		}
	}
	// The old side comes again: the new side's times may have raised its limits.
	for _, side := range []*Side{to, from} {
		if err := r.measureSide(ctx, side); err != nil {
			return err
		}
	}
	for _, side := range r.ends {
		if err := r.confirmTimeouts(ctx, side); err != nil {
			return err
		}
	}
	// Equal sides must not differ by a second try that only one of them knows of.
	for i := range min(len(from.Series), len(to.Series)) {
		if from.Series[i].Key == to.Series[i].Key {
			from.Series[i].ByInput = to.Series[i].ByInput
		}
	}
	return errors.Join(r.keep(from), r.keep(to))
}

// measureInPassing measures one of many commits, and keeps hold of none of its files.
func (r *run) measureInPassing(ctx context.Context, side *Side) error {
	release := r.Data.HoldForNow()
	err := r.measureOne(ctx, side)
	release()
	side.runnable = false
	if err != nil || !r.request.Each {
		return err
	}
	return r.EvictNowAndThen(ctx)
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
	if err := r.confirmTimeouts(ctx, side); err != nil {
		return err
	}
	if err := r.keep(side); err != nil || !r.request.Each {
		return err
	}
	return r.recordPasses(ctx, side)
}

func (r *run) measureSide(ctx context.Context, side *Side) error {
	// An equal side, or another run, may have done some of the work since.
	for i := range side.Series {
		if err := r.refresh(side, i); err != nil {
			return err
		}
	}
	if !side.runnable && r.anyDue(side) {
		if err := r.makeRunnable(ctx, side); err != nil {
			return err
		}
	}
	for i := range side.Series {
		// A count may find an external file, which makes the earlier ones due again.
		for round := 1; len(r.due(side, i)) > 0; round++ {
			if round > mostRounds {
				return fmt.Errorf("%s: the tool reads other files each time that it runs", side.Source.Name)
			}
			if err := r.count(ctx, side, i, r.due(side, i), false); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *run) refresh(side *Side, i int) error {
	series := side.Series[i]
	if err := r.updateSetup(series); err != nil {
		return err
	}
	// An equal side may have replaced what still seems to stand here.
	equal := func(other *Side) bool {
		return other != side && i < len(other.Series) && other.Series[i].Key == series.Key
	}
	if len(r.due(side, i)) == 0 && !slices.ContainsFunc(r.ends, equal) {
		return nil
	}
	stored, err := r.measurements(series.Key)
	for input, m := range stored {
		if !series.ByInput[input].Transient {
			series.ByInput[input] = m
		}
	}
	return err
}

// confirmTimeouts gives each input that timed out another try with nothing
// beside it, unless it timed out on another side too.
func (r *run) confirmTimeouts(ctx context.Context, side *Side) error {
	for i := range side.Series {
		doubtful := r.doubtfulTimeouts(side, i)
		if len(doubtful) > 0 && !side.runnable {
			if err := r.makeRunnable(ctx, side); err != nil {
				return err
			}
		}
		if err := r.count(ctx, side, i, doubtful, true); err != nil {
			return err
		}
	}
	return r.measureSide(ctx, side)
}

// count measures some inputs of a side's i-th series, and commits each outcome as it comes.
func (r *run) count(ctx context.Context, side *Side, i int, inputs []measure.Input, alone bool) error {
	series, batch := side.Series[i], Batch{Kind: Counting, Alone: alone || len(inputs) == 1}
	for _, in := range largestFirst(inputs) {
		batch.Tasks = append(batch.Tasks, Task{Input: in, Timeout: r.limit(side, i, in)})
	}
	return r.execute(ctx, "", side, series, batch, func(task Task, outcome Outcome) error {
		m, in := outcome.Measurement, task.Input
		if producer, reader, tooNew := pipeline.TooNew(m.Message); tooNew {
			return fmt.Errorf("%s is bitcode from LLVM %d, too new for %s, which is LLVM %d; "+
				"make the corpus with clang %[4]d or older", in.Path(), producer, side.Source.Name, reader)
		}
		setup, err := r.note(series, outcome)
		if err != nil {
			return fmt.Errorf("%s: %w", side.Source.Name, err)
		}
		if m.Transient {
			return nil
		}
		// The profile comes first, so that no kill leaves a count without one.
		if err := r.Data.SaveProfile(setup, in.Hash, 0, outcome.Functions); err != nil {
			return err
		}
		return r.Data.SaveMeasurement(setup, in.Benchmark, in.Name, m)
	})
}

// note takes a count into its series, and returns the setup under which to store it.
func (r *run) note(series *Series, outcome Outcome) (measure.Key, error) {
	r.noting.Lock()
	defer r.noting.Unlock()
	if err := r.learnExternal(series, outcome.External); err != nil {
		return measure.Key{}, err
	}
	m := outcome.Measurement
	series.ByInput[m.Input] = r.withinMaxMemory(m)
	r.attempted[attempt{series.Key, m.Input}] = true
	return series.Key, nil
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
	return ExecuteConfirmed(ctx, r.executor(), batch, func(task Task, outcome Outcome) error {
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
			if err := r.Data.SaveProfileSum(series.Key, inputs); err != nil {
				return err
			}
		}
	}
	return r.record(r.request, side)
}
