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

// A taskRunner takes one input through one side's pipeline.
type taskRunner struct {
	*Local
	task    Task
	runner  *pipeline.Runner
	command pipeline.Command // set by run
}

// runTask returns a tool's failure as an outcome. An error ends the whole run.
func (l *Local) runTask(ctx context.Context, batch Batch, task Task) (Outcome, error) {
	if err := ctx.Err(); err != nil {
		return Outcome{}, err
	}
	runner, err := batch.Plan.NewRunner(task.Timeout)
	if err != nil {
		return Outcome{}, err
	}
	defer runner.Close()

	started := time.Now()
	outcome, err := taskRunner{Local: l, task: task, runner: runner}.run(ctx, batch)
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
	m.Input, m.Timeout, m.Substitute = task.Input.Hash, task.Timeout, runner.Substitute
	m.Method, m.Normalizer = measure.WithPeakMemory, ir.NormalizerVersion
	outcome.External, err = l.hashExternal(runner.External, started)
	return outcome, err
}

func failedOutcome(failure *pipeline.Failure, message string) (outcome Outcome) {
	outcome.Measurement = measure.Measurement{Status: failure.Status, Message: message, Transient: failure.Transient}
	if memory := failure.OutOfMemory; memory != nil {
		outcome.Measurement.MemoryLimit = &memory.Limit
		outcome.Crowded = memory.Held <= memory.Limit
	}
	return outcome
}

func (r taskRunner) run(ctx context.Context, batch Batch) (outcome Outcome, err error) {
	if batch.Kind == Preparing {
		outcome.Prepared, err = r.runner.Prepare(ctx, r.task.Input)
		return outcome, err
	}
	if r.command, err = r.runner.Stage(ctx, r.task.Input); err != nil {
		return outcome, err
	}
	switch batch.Kind {
	case Counting:
		return r.measure(ctx)
	case Recounting:
		_, _, err = r.runner.Run(ctx, r.command, r.meter(&outcome))
		return outcome, err
	case Tracing:
		return r.trace(ctx)
	case Examining:
		return r.examine(ctx)
	case ExaminingHeap:
		return r.examineHeap(ctx)
	}
	old := r
	if old.runner, err = batch.Old.NewRunner(r.task.Timeout); err != nil {
		return outcome, err
	}
	defer old.runner.Close()
	if old.command, err = old.runner.Stage(ctx, r.task.Input); err != nil {
		return outcome, err
	}
	if batch.Kind == Timing {
		outcome.Rounds, err = r.timeAgainst(ctx, old)
	} else {
		outcome.OutputCheck, err = r.checkOutputAgainst(ctx, old)
	}
	return outcome, err
}

// recount runs the very command that was counted, with what ask adds to the counter's work.
func (r taskRunner) recount(ctx context.Context, ask func(*counter.Command)) (result counter.Result, err error) {
	_, _, err = r.runner.Run(ctx, r.command, func(ctx context.Context, cmd counter.Command) (counter.Result, error) {
		ask(&cmd)
		var err error
		result, err = r.Counter.Count(ctx, cmd)
		return result, err
	})
	return result, err
}

// trace reports a missing trace in the message of a successful outcome.
func (r taskRunner) trace(ctx context.Context) (Outcome, error) {
	var counted Outcome
	trace, err := r.runner.Trace(ctx, r.command, r.meter(&counted))
	if errors.Is(err, measure.ErrNoTrace) {
		return Outcome{Measurement: measure.Measurement{Message: err.Error()}}, nil
	}
	if err != nil {
		return Outcome{}, err
	}
	return Outcome{Passes: trace.Passes(), Functions: counted.Functions}, nil
}

func (r taskRunner) checkOutputAgainst(ctx context.Context, old taskRunner) (check *measure.OutputCheck, err error) {
	check = &measure.OutputCheck{Normalizer: ir.NormalizerVersion}
	var outputs [2]pipeline.Buffer
	for i, side := range []taskRunner{old, r} {
		again, err := side.rerun(ctx, r.task.OutputHashes[i])
		if err != nil {
			return nil, err
		}
		outputs[i], check.OutputHashes[i], check.Remarks[i] = again.output, again.hash, again.remarks
	}
	limit := cmp.Or(r.task.DiffLimit, pipeline.DiffLimit)
	if !old.runner.IsIR(outputs[0]) || !r.runner.IsIR(outputs[1]) {
		check.Diff, err = diffText(outputs, limit)
		return check, err
	}
	// A release reads the bitcode of those before it, but two commits of one release may go either way.
	readers := []*pipeline.Runner{r.runner, old.runner}
	if measure.Major(old.runner.Tools.Version) > measure.Major(r.runner.Tools.Version) {
		slices.Reverse(readers)
	}
	for _, reader := range readers {
		diff, err := reader.Diff(ctx, outputs[0], outputs[1], limit)
		if _, unreadable := errors.AsType[*pipeline.Failure](err); !unreadable {
			check.Diff = &diff
			return check, err
		}
	}
	return check, nil
}

// A rerun is what a side gave when it was run again natively.
type rerun struct {
	output  pipeline.Buffer
	hash    string
	remarks map[string]int64
}

// rerun needs one run if asking for remarks gives the very output that was measured, as it nearly always does.
func (r taskRunner) rerun(ctx context.Context, measured string) (again rerun, err error) {
	if again.remarks, again.output, err = r.runner.Remarks(ctx, r.command); err != nil {
		return again, err
	}
	plainRuns := 1
	if again.output.File != nil && measured != "" {
		again.hash, err = r.hashOutput(ctx, again.output)
		if again.hash == measured || err != nil && !errors.As(err, new(*pipeline.Failure)) {
			return again, err
		}
		// The remarks changed the output, or else chance did. One match would be too little to rule that out.
		plainRuns = 2
	}
	for range plainRuns {
		if again.output, err = r.runner.RunUncounted(ctx, r.command); err != nil {
			return again, err
		}
		if again.hash, err = r.hashOutput(ctx, again.output); err != nil || again.hash != measured {
			break
		}
	}
	return again, err
}

// hashOutput returns "" for a command that writes nothing.
func (r taskRunner) hashOutput(ctx context.Context, output pipeline.Buffer) (string, error) {
	var m measure.Measurement
	err := r.summarizeOutput(ctx, output, &m)
	if unchecked, ok := errors.AsType[*pipeline.Unchecked](err); ok {
		return "", unchecked.Cause
	}
	if err != nil || m.OutputHash == nil {
		return "", err
	}
	return *m.OutputHash, nil
}

// diffText returns nil unless both outputs are text, and not too long.
func diffText(outputs [2]pipeline.Buffer, limit int) (*measure.Diff, error) {
	var texts [2][]byte
	for i, output := range outputs {
		if !output.IsText() {
			return nil, nil
		}
		text, err := output.Bytes()
		if err != nil {
			return nil, err
		}
		texts[i] = ir.WithoutProducer(text)
	}
	if diff, ok := ir.DiffText(texts[0], texts[1], limit); ok {
		return &diff, nil
	}
	return nil, nil
}

func (r taskRunner) timeAgainst(ctx context.Context, old taskRunner) (rounds []measure.Round, err error) {
	sides := [2]taskRunner{old, r}
	for number := r.task.FirstRound; number < r.task.EndRound; number++ {
		var round measure.Round
		// The order within a round biases the times, so it alternates.
		for _, i := range []int{number % 2, 1 - number%2} {
			output, _, err := sides[i].runner.Run(ctx, sides[i].command, nativeMeter(&round[i]))
			if err != nil {
				return nil, err
			}
			output.Close()
		}
		rounds = append(rounds, round)
	}
	return rounds, nil
}

func nativeMeter(sample *measure.Sample) pipeline.Meter {
	return func(ctx context.Context, cmd counter.Command) (counter.Result, error) {
		s, err := native.Run(ctx, cmd)
		*sample = measure.Sample{WallTime: int64(s.WallTime), TaskClock: int64(s.TaskClock), MaxRSS: int64(s.MaxRSS)}
		return s.Result, err
	}
}
