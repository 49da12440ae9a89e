package bench

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"tracker/bench/counter"
	"tracker/pipeline"
	"tracker/pipeline/toolchain"
	"tracker/store"
)

// measure runs one task and commits its outcome. An error ends the whole run.
func (b *Bench) measure(ctx context.Context, side *Side, series *Series, t task) (store.Measurement, error) {
	if err := ctx.Err(); err != nil {
		return store.Measurement{}, err
	}
	runner, err := pipeline.NewRunner(side.Toolchain, series.Pipeline, t.limit)
	if err != nil {
		return store.Measurement{}, err
	}
	defer runner.Close()

	m, err := (&measurer{b, side, series.Pipeline, runner}).measure(ctx, t)
	failure, failed := errors.AsType[*pipeline.Failure](err)
	if failed {
		if producer, reader, tooNew := pipeline.TooNew(failure.Message); tooNew {
			return m, fmt.Errorf("%s/%s is bitcode from LLVM %d, too new for %s, which is LLVM %d; make the corpus with clang %[5]d or older",
				t.file.Benchmark, t.file.Name, producer, side.Source.Name, reader)
		}
		m = store.Measurement{Status: failure.Status, Message: err.Error()}
	} else if err != nil {
		return m, err
	}
	m.Input, m.Limit = t.file.Hash, t.limit
	if failed && failure.Transient {
		return m, nil
	}
	return m, b.Data.SaveMeasurement(series.setup, t.file.Benchmark, t.file.Name, m)
}

// A measurer takes one file through one pipeline.
type measurer struct {
	*Bench
	side     *Side
	pipeline pipeline.Pipeline
	runner   *pipeline.Runner
}

func (m *measurer) measure(ctx context.Context, t task) (none store.Measurement, err error) {
	input, err := m.runner.NewBuffer()
	if err != nil {
		return none, err
	}
	if err := t.file.CopyTo(input); err != nil {
		return none, err
	}
	if input, err = m.runner.Prepare(ctx, input); err != nil {
		return none, err
	}
	before, _, err := m.inspect(ctx, input)
	if err != nil {
		return none, err
	}
	output, err := m.runner.NewBuffer()
	if err != nil {
		return none, err
	}
	started := time.Now()
	instructions, statistics, err := m.count(ctx, input, output)
	if err != nil {
		return none, err
	}
	wall := time.Since(started)
	after, size, err := m.inspect(ctx, output)
	if err != nil {
		return none, fmt.Errorf("the output could not be verified: %w", err)
	}
	return store.Measurement{
		Status: store.OK, Wall: &wall, Instructions: &instructions, Statistics: statistics,
		IRBefore: &before.IRInstructions, IRAfter: &after.IRInstructions, OutputSize: &size, OutputHash: &after.TextHash,
	}, nil
}

// count does the one run that is counted.
func (m *measurer) count(ctx context.Context, input, output pipeline.Buffer) (instructions int64, statistics map[string]int64, err error) {
	stderr, err := m.runner.NewBuffer()
	if err := errors.Join(err, input.Rewind()); err != nil {
		return 0, nil, err
	}
	job := m.runner.Job
	argv := job.Command(toolchain.Opt, m.pipeline.CountedArgs(m.side.Toolchain.HasStatistics(toolchain.Opt))...)
	var result counter.Result
	err = m.runner.Limited(ctx, func(ctx context.Context) (err error) {
		result, err = m.Counter.Count(ctx, counter.Command{
			Path: argv[0], Args: argv, Env: job.Env, Dir: job.Dir, Isolated: true,
			Stdin: input.File, Stdout: output.File, Stderr: stderr.File,
		})
		return err
	})
	if refusal, ok := errors.AsType[*counter.Refusal](err); ok {
		return 0, nil, &pipeline.Failure{Status: store.Error, Message: refusal.Error()}
	}
	if err != nil {
		return 0, nil, err
	}
	if result.ExitCode != 0 {
		return 0, nil, pipeline.Failed(result.ExitCode, result.Signal, stderr)
	}
	messages, err := stderr.Tail()
	return int64(result.Instructions), pipeline.Statistics(messages), err
}

// inspect verifies and sums up a module, unless this release has seen the same
// bytes before: so an output that did not change costs nothing.
func (m *measurer) inspect(ctx context.Context, module pipeline.Buffer) (known *store.Module, size int64, err error) {
	content, err := module.Content()
	if err != nil {
		return nil, 0, err
	}
	if content.Size() == 0 {
		return nil, 0, &pipeline.Failure{Status: store.Error, Message: "opt wrote nothing"}
	}
	hash, err := store.Hash(content)
	if err != nil {
		return nil, 0, err
	}
	reader := strings.Join(append([]string{m.side.Toolchain.Version}, m.pipeline.ReaderArgs()...), " ")
	if known, err = m.Data.Module(hash, reader); known != nil || err != nil {
		return known, content.Size(), err
	}
	text, err := m.runner.Inspect(ctx, module)
	if err != nil {
		return nil, 0, err
	}
	known = &store.Module{Bitcode: hash, Reader: reader, IRInstructions: text.IRInstructions, TextHash: text.Hash}
	return known, content.Size(), m.Data.SaveModule(*known)
}
