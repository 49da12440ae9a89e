package bench

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"tracker/bench/counter"
	"tracker/corpus/ircheck"
	"tracker/pipeline"
	"tracker/store"
)

// measure runs one input and commits its outcome. An error ends the whole run.
func (b *Bench) measure(ctx context.Context, side *Side, series *Series, in pipeline.Input, limit time.Duration) (store.Measurement, error) {
	if err := ctx.Err(); err != nil {
		return store.Measurement{}, err
	}
	runner, err := series.NewRunner(limit)
	if err != nil {
		return store.Measurement{}, err
	}
	defer runner.Close()

	m, err := measurer{b, runner}.measure(ctx, in)
	failure, failed := errors.AsType[*pipeline.Failure](err)
	if failed {
		if producer, reader, tooNew := pipeline.TooNew(failure.Message); tooNew {
			return m, fmt.Errorf("%s is bitcode from LLVM %d, too new for %s, which is LLVM %d; make the corpus with clang %[4]d or older",
				in.Path(), producer, side.Source.Name, reader)
		}
		m = store.Measurement{Status: failure.Status, Message: err.Error()}
	} else if err != nil {
		return m, err
	}
	m.Input, m.Limit = in.Hash, limit
	if failed && failure.Transient {
		return m, nil
	}
	return m, b.Data.SaveMeasurement(series.setup, in.Benchmark, in.Name, m)
}

// A measurer takes one input through one pipeline.
type measurer struct {
	*Bench
	runner *pipeline.Runner
}

func (r measurer) measure(ctx context.Context, in pipeline.Input) (m store.Measurement, err error) {
	step, err := r.runner.Stage(ctx, in)
	if err != nil {
		return m, err
	}
	if step.IR.File != nil {
		before, err := r.inspectIR(ctx, step.IR)
		if err != nil {
			return m, err
		}
		m.IRBefore, m.Problem = &before.IRInstructions, before.Problem
		// A corpus that knows its target has been refused by now.
		if m.Problem == "" && r.runner.Corpus.Target == "" {
			if tool, err := r.runner.Tools.Lacking(ctx, before.Triple); err != nil {
				return m, err
			} else if tool != "" {
				m.Problem = string(ircheck.NoBackend)
			}
		}
	}
	output, messages, err := r.runner.Run(ctx, step, func(ctx context.Context, cmd counter.Command) (counter.Result, error) {
		started := time.Now()
		result, err := r.Counter.Count(ctx, cmd)
		m.Wall, m.Instructions = new(time.Since(started)), new(int64(result.Instructions))
		if h := result.Hardware; h != nil {
			m.Cycles, m.Branches, m.BranchMisses = new(int64(h.Cycles)), new(int64(h.Branches)), new(int64(h.BranchMisses))
		}
		return result, err
	})
	if err != nil {
		return m, err
	}
	if err := r.inspectOutput(ctx, output, &m); err != nil {
		return m, fmt.Errorf("the output could not be verified: %w", err)
	}
	m.Status, m.Statistics = store.OK, pipeline.Statistics(messages)
	return m, r.runner.Keep(in, output)
}

func (r measurer) inspectOutput(ctx context.Context, output pipeline.Buffer, m *store.Measurement) error {
	content, err := output.Content()
	if err != nil {
		return err
	}
	m.OutputSize = new(content.Size())
	switch {
	case content.Size() == 0:
		return &pipeline.Failure{Status: store.Error, Message: "nothing was written"}
	case output.IsBitcode() || !r.runner.MakesObjects():
		after, err := r.inspectIR(ctx, output)
		m.IRAfter, m.OutputHash = &after.IRInstructions, &after.TextHash
		return err
	case output.IsELF():
		object, err := pipeline.ReadObject(content)
		m.SizeText, m.SizeData, m.SizeBSS, m.OutputHash = &object.Text, &object.Data, &object.BSS, &object.Hash
		return err
	}
	hash, err := store.Hash(content)
	m.OutputHash = &hash
	return err
}

// inspectIR verifies and sums up a module, unless this release has seen the
// same bytes before: so an output that did not change costs nothing.
func (r measurer) inspectIR(ctx context.Context, module pipeline.Buffer) (m store.Module, err error) {
	content, err := module.Content()
	if err != nil {
		return m, err
	}
	if m.Bitcode, err = store.Hash(content); err != nil {
		return m, err
	}
	m.Reader = strings.Join(append([]string{r.runner.Tools.Version}, r.runner.ReaderArgs()...), " ")
	if known, err := r.Data.Module(m.Bitcode, m.Reader); err != nil {
		return m, err
	} else if known != nil {
		return *known, nil
	}
	text, err := r.runner.Inspect(ctx, module)
	if err != nil {
		return m, err
	}
	m.IRInstructions, m.TextHash, m.Triple, m.Problem = text.IRInstructions, text.Hash, text.Triple, string(text.Problem)
	return m, r.Data.SaveModule(m)
}
