package bench

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"tracker/counter"
	"tracker/measure"
	"tracker/pipeline"
	"tracker/pipeline/ir"
	"tracker/store"
)

// A measurer takes one input through one pipeline.
type measurer struct {
	*Local
	runner *pipeline.Runner
}

func (r measurer) measure(ctx context.Context, in measure.Input) (outcome Outcome, err error) {
	m := &outcome.Measurement
	step, err := r.runner.Prepare(ctx, in)
	if err != nil {
		return outcome, err
	}
	inputHash, err := r.inspectInput(ctx, step, m)
	if err != nil {
		return outcome, err
	}
	output, messages, err := r.runner.Run(ctx, step, r.meter(&outcome, 0))
	if err != nil {
		return outcome, err
	}
	err = r.inspectOutput(ctx, output, m)
	if unchecked, ok := errors.AsType[*pipeline.Unchecked](err); ok {
		m.Unchecked, outcome.CheckStatus = "opt could not print it: "+unchecked.Error(), unchecked.Cause.Status
	} else if err != nil {
		return outcome, fmt.Errorf("the output could not be verified: %w", err)
	}
	if m.IRBefore != nil && m.IRAfter != nil {
		m.IRChanged = new(inputHash != *m.OutputHash)
	}
	m.Statistics = pipeline.Statistics(messages)
	return outcome, r.runner.KeepObject(in, output)
}

// inspectInput returns the hash of a step's IR. That of an input which cannot be printed stays unknown.
func (r measurer) inspectInput(ctx context.Context, step pipeline.Command, m *measure.Measurement) (string, error) {
	if step.IR.File == nil {
		return "", nil
	}
	input, err := r.inspectIR(ctx, step.IR)
	if _, unchecked := errors.AsType[*pipeline.Unchecked](err); unchecked {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	m.IRBefore, m.Problem = &input.IRInstructions, input.Problem
	// Its user can do nothing about the front end of a corpus that is built in or frozen.
	if m.Problem == string(measure.OutdatedMetadata) && r.runner.Corpus.Target != "" {
		m.Problem = ""
	}
	// A corpus that knows its target has been refused by now.
	if m.Problem != "" || r.runner.Corpus.Target != "" {
		return input.TextHash, nil
	}
	lacking, err := r.runner.Tools.ToolLackingTarget(ctx, input.Triple)
	if lacking != "" {
		m.Problem = string(measure.NoBackend)
	}
	return input.TextHash, err
}

// meter counts a command into an outcome.
func (r measurer) meter(outcome *Outcome, layout int) pipeline.Meter {
	return func(ctx context.Context, cmd counter.Command) (counter.Result, error) {
		cmd.Profile, cmd.Layout = true, layout
		m := &outcome.Measurement
		result, err := r.Counter.Count(ctx, cmd)
		m.Instructions, outcome.Functions = new(int64(result.Instructions)), result.Functions
		if h := result.Hardware; h != nil {
			m.Cycles, m.Branches, m.BranchMisses = new(int64(h.Cycles)), new(int64(h.Branches)), new(int64(h.BranchMisses))
		}
		return result, err
	}
}

func (r measurer) isIR(output pipeline.Buffer) bool {
	return output.IsBitcode() || !r.runner.MakesObjects()
}

func (r measurer) inspectOutput(ctx context.Context, output pipeline.Buffer, m *measure.Measurement) error {
	content, err := output.Content()
	if err != nil {
		return err
	}
	m.OutputSize = new(content.Size())
	switch {
	case content.Size() == 0:
		return &pipeline.Failure{Status: measure.Error, Message: "nothing was written"}
	case r.isIR(output):
		after, err := r.inspectIR(ctx, output)
		if err != nil {
			return err
		}
		m.IRAfter, m.OutputHash, m.Opcodes = &after.IRInstructions, &after.TextHash, after.Opcodes
		m.Definitions = &after.Definitions
		return nil
	case output.IsELF():
		object, err := pipeline.ReadObject(content)
		m.SizeText, m.SizeData, m.SizeBSS, m.OutputHash = &object.Text, &object.Data, &object.BSS, &object.Hash
		if !object.Linked { // a link may drop any function
			m.Definitions = &object.Definitions
		}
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
	reader := fmt.Sprintf("%s, normalizer %d", r.runner.Tools.Version, ir.NormalizerVersion)
	m.Reader = strings.Join(append([]string{reader}, r.runner.ReaderArgs()...), " ")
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
	m.Opcodes, m.Definitions = text.Opcodes, text.Definitions
	return m, r.Data.SaveModule(m)
}
