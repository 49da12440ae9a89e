package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"tracker/counter"
	"tracker/counter/native"
	"tracker/measure"
	"tracker/pipeline"
	"tracker/pipeline/ir"
)

// perform does one task. A tool's failure is an outcome; an error ends the whole run.
func (l *Local) perform(ctx context.Context, batch Batch, task Task) (outcome Outcome, err error) {
	if err := ctx.Err(); err != nil {
		return outcome, err
	}
	runner, err := batch.Plan.NewRunner(task.Timeout)
	if err != nil {
		return outcome, err
	}
	defer runner.Close()

	started := time.Now()
	switch r := (measurer{l, runner}); batch.Kind {
	case Counting:
		outcome, err = r.measure(ctx, task.Input)
	case Recounting:
		outcome, err = r.try(ctx, task)
	case Tracing:
		outcome, err = r.trace(ctx, task.Input)
	case CheckingOutput:
		outcome.OutputCheck, err = r.review(ctx, *batch.Old, task)
	case Inspecting:
		outcome.FileTraces, err = l.inspect(ctx, [2]pipeline.Plan{*batch.Old, batch.Plan}, task)
	case Timing:
		outcome.Rounds, err = r.time(ctx, *batch.Old, task)
	}
	m := &outcome.Measurement
	m.Status, m.Time, m.Memory = measure.OK, &runner.Usage.Time, &runner.Usage.Memory
	if failure, failed := errors.AsType[*pipeline.Failure](err); failed {
		if l.Data.DiskFull() {
			return outcome, fmt.Errorf("%s failed: %w", task.Input.Path(), syscall.ENOSPC)
		}
		outcome = failedOutcome(failure, err.Error())
	} else if err != nil {
		return outcome, err
	}
	m.Input, m.Timeout, m.Method, m.Normalizer = task.Input.Hash, task.Timeout, measure.ByToolTime, ir.NormalizerVersion
	m.Substitute = runner.Substitute
	outcome.External, err = l.hashExternal(runner.External, started)
	return outcome, err
}

func failedOutcome(failure *pipeline.Failure, message string) Outcome {
	outcome := Outcome{Measurement: measure.Measurement{Status: failure.Status, Message: message, Transient: failure.Transient}}
	if memory := failure.OutOfMemory; memory != nil {
		outcome.Measurement.MemoryLimit, outcome.Crowded = &memory.Limit, memory.Held <= memory.Limit
	}
	return outcome
}

func (r measurer) try(ctx context.Context, task Task) (outcome Outcome, err error) {
	step, err := r.runner.Prepare(ctx, task.Input)
	if err == nil {
		_, _, err = r.runner.Run(ctx, step, r.meter(&outcome, task.Layout))
	}
	return outcome, err
}

// trace gives the lack of a trace as the message of an outcome that has succeeded.
func (r measurer) trace(ctx context.Context, in measure.Input) (Outcome, error) {
	step, err := r.runner.Prepare(ctx, in)
	if err != nil {
		return Outcome{}, err
	}
	trace, err := r.runner.Trace(ctx, step, r.Counter.Count)
	if errors.Is(err, measure.ErrNoTrace) {
		return Outcome{Measurement: measure.Measurement{Message: err.Error()}}, nil
	}
	if err != nil {
		return Outcome{}, err
	}
	return Outcome{Passes: trace.Passes()}, nil
}

func (r measurer) review(ctx context.Context, old pipeline.Plan, task Task) (*measure.OutputCheck, error) {
	oldRunner, err := old.NewRunner(task.Timeout)
	if err != nil {
		return nil, err
	}
	defer oldRunner.Close()
	var (
		review  = measure.OutputCheck{Normalizer: ir.NormalizerVersion}
		outputs [2]pipeline.Buffer
	)
	for i, side := range []measurer{{r.Local, oldRunner}, r} {
		step, err := side.runner.Prepare(ctx, task.Input)
		if err != nil {
			return nil, err
		}
		if outputs[i], err = side.runner.RunUncounted(ctx, step); err != nil {
			return nil, err
		}
		if review.Remarks[i], err = side.runner.Remarks(ctx, step); err != nil {
			return nil, err
		}
		var again measure.Measurement
		err = side.inspectOutput(ctx, outputs[i], &again)
		if unchecked, ok := errors.AsType[*pipeline.Unchecked](err); ok {
			return nil, unchecked.Cause
		} else if err != nil {
			return nil, err
		}
		review.OutputHashes[i] = *again.OutputHash
	}
	if !r.isIR(outputs[0]) || !r.isIR(outputs[1]) {
		return &review, nil
	}
	// A release reads the bitcode of those before it, but two commits of one release may go either way.
	readers := []*pipeline.Runner{r.runner, oldRunner}
	if measure.Major(old.Tools.Version) > measure.Major(r.runner.Tools.Version) {
		slices.Reverse(readers)
	}
	for _, reader := range readers {
		diff, err := reader.Diff(ctx, outputs[0], outputs[1], cmp.Or(task.DiffLimit, pipeline.DiffLimit))
		if _, unreadable := errors.AsType[*pipeline.Failure](err); !unreadable {
			review.Diff = &diff
			return &review, err
		}
	}
	return &review, nil
}

func (r measurer) time(ctx context.Context, old pipeline.Plan, task Task) (rounds []measure.Round, err error) {
	oldRunner, err := old.NewRunner(task.Timeout)
	if err != nil {
		return nil, err
	}
	defer oldRunner.Close()
	runners, steps := [2]*pipeline.Runner{oldRunner, r.runner}, [2]pipeline.Command{}
	for end, runner := range runners {
		if steps[end], err = runner.Prepare(ctx, task.Input); err != nil {
			return nil, err
		}
	}
	for number := task.FirstRound; number < task.EndRound; number++ {
		var round measure.Round
		// Going first is not quite like going second, so the sides take turns.
		for _, end := range []int{number % 2, 1 - number%2} {
			output, _, err := runners[end].Run(ctx, steps[end], func(ctx context.Context, cmd counter.Command) (counter.Result, error) {
				s, err := native.Run(ctx, cmd)
				round[end] = measure.Sample{WallTime: int64(s.WallTime), TaskClock: int64(s.TaskClock), MaxRSS: int64(s.MaxRSS)}
				return s.Result, err
			})
			if err != nil {
				return nil, err
			}
			output.Close()
		}
		rounds = append(rounds, round)
	}
	return rounds, nil
}
