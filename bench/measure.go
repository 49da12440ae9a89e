package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"tracker/corpus/bitcode"
	"tracker/counter"
	"tracker/measure"
	"tracker/pipeline"
	"tracker/pipeline/ir"
	"tracker/store"
	"tracker/store/cache"
)

// measure counts a command, and summarizes its input and output.
func (r taskRunner) measure(ctx context.Context) (outcome Outcome, err error) {
	m := &outcome.Measurement
	input, err := r.skimInput()
	if err != nil {
		return outcome, err
	}
	skimmed := input != nil
	if !skimmed {
		if input, err = r.inspectInput(ctx); err != nil {
			return outcome, err
		}
	}
	err = r.count(ctx, &outcome)
	if err != nil && !errors.As(err, new(*pipeline.Failure)) {
		return outcome, err
	}
	if skimmed && (err != nil || !r.skimSuffices(input, m)) {
		inspected, inputErr := r.inspectInput(ctx)
		if inputErr != nil { // an invalid input is to blame for whatever came of it
			return outcome, inputErr
		}
		input = inspected
	}
	if err != nil {
		return outcome, err
	}
	return outcome, r.describeInput(ctx, input, m)
}

// count runs the command, and summarizes its output.
func (r taskRunner) count(ctx context.Context, outcome *Outcome) error {
	m := &outcome.Measurement
	output, messages, err := r.runner.Run(ctx, r.command, r.meter(outcome))
	if err != nil {
		return err
	}
	err = r.summarizeOutput(ctx, output, m)
	if unchecked, ok := errors.AsType[*pipeline.Unchecked](err); ok {
		m.Unchecked, outcome.CheckStatus = "opt could not print it: "+unchecked.Error(), unchecked.Cause.Status
	} else if err != nil {
		return fmt.Errorf("the output could not be verified: %w", err)
	}
	m.Statistics = pipeline.Statistics(messages)
	return r.runner.KeepObject(r.task.Input, output)
}

// skimInput summarizes the input without running opt, so it neither verifies nor hashes the IR.
// It returns nil if it cannot.
func (r taskRunner) skimInput() (*store.Module, error) {
	if r.command.IR.File == nil {
		return nil, nil
	}
	file, err := r.command.IR.Bytes()
	summary, ok := bitcode.Read(file)
	if err != nil || !ok {
		return nil, err
	}
	return &store.Module{IRInstructions: summary.IRInstructions, Triple: summary.Triple,
		Problem: string(summary.Problem)}, nil
}

// skimSuffices reports whether opt could add nothing to what a count and the skimmed input show.
func (r taskRunner) skimSuffices(input *store.Module, m *measure.Measurement) bool {
	if m.IRAfter == nil {
		return m.Unchecked == "" && r.hasOwnCorpus()
	}
	// An output that verifies vouches for its input. Only their text tells two modules of one size apart.
	return *m.IRAfter != input.IRInstructions && m.Problem == ""
}

// hasOwnCorpus reports whether the corpus is built in or frozen. Its files were verified when they were made.
func (r taskRunner) hasOwnCorpus() bool { return r.runner.Corpus.Target != "" }

// inspectInput returns nil if the input is no IR, or cannot be printed.
func (r taskRunner) inspectInput(ctx context.Context) (*store.Module, error) {
	if r.command.IR.File == nil {
		return nil, nil
	}
	input, err := r.summarizeIR(ctx, r.command.IR)
	if _, unchecked := errors.AsType[*pipeline.Unchecked](err); unchecked {
		return nil, nil
	}
	return &input, err
}

func (r taskRunner) describeInput(ctx context.Context, input *store.Module, m *measure.Measurement) error {
	if input == nil {
		m.Problem = ""
		return nil
	}
	m.IRBefore, m.Problem = &input.IRInstructions, input.Problem
	if m.IRAfter != nil {
		m.IRChanged = new(*m.IRBefore != *m.IRAfter || input.TextHash != *m.OutputHash)
	}
	// The user cannot change the front end that made a built-in or frozen corpus.
	if m.Problem == string(measure.OutdatedMetadata) && r.hasOwnCorpus() {
		m.Problem = ""
	}
	// If the corpus names its target, a toolchain that lacks the target was refused earlier.
	if m.Problem != "" || r.hasOwnCorpus() {
		return nil
	}
	lacking, err := r.runner.Tools.ToolLackingTarget(ctx, input.Triple)
	if lacking != "" {
		m.Problem = string(measure.NoBackend)
	}
	return err
}

// meter counts a command into an outcome.
func (r taskRunner) meter(outcome *Outcome) pipeline.Meter {
	return func(ctx context.Context, cmd counter.Command) (counter.Result, error) {
		cmd.Profile, cmd.Layout, cmd.ShiftCode = true, r.task.Layout, r.task.ShiftCode
		m := &outcome.Measurement
		result, err := r.Counter.Count(ctx, cmd)
		m.Instructions = new(int64(result.Instructions))
		outcome.Functions, outcome.Shifted = result.Functions, result.Shifted
		m.PeakMemory, m.Allocations = signed(result.PeakMemory), signed(result.Allocations)
		if h := result.Hardware; h != nil {
			m.Cycles, m.Branches, m.BranchMisses = new(int64(h.Cycles)), new(int64(h.Branches)), new(int64(h.BranchMisses))
		}
		return result, err
	}
}

func signed(n *uint64) *int64 {
	if n == nil {
		return nil
	}
	return new(int64(*n))
}

func (r taskRunner) summarizeOutput(ctx context.Context, output pipeline.Buffer, m *measure.Measurement) error {
	content, err := output.Content()
	if err != nil {
		return err
	}
	if content.Size() == 0 && r.runner.MayWriteNothing() {
		m.Unchecked = measure.NoOutput
		return nil
	}
	m.OutputSize = new(content.Size())
	switch {
	case content.Size() == 0:
		return &pipeline.Failure{Status: measure.Error, Message: "nothing was written"}
	case r.runner.IsIR(output):
		after, err := r.summarizeIR(ctx, output)
		if err != nil {
			return err
		}
		m.IRAfter, m.OutputHash, m.Opcodes = &after.IRInstructions, &after.TextHash, after.Opcodes
		m.Definitions = &after.Definitions
		// Such metadata is let through only if the input has it too.
		if after.Problem == string(measure.OutdatedMetadata) && r.command.IR.File != nil {
			m.Problem = after.Problem
		}
		return nil
	case output.IsELF():
		object, err := pipeline.ReadObject(content)
		m.SizeText, m.SizeData, m.SizeBSS, m.OutputHash = &object.Text, &object.Data, &object.BSS, &object.Hash
		if !object.Linked { // a link may drop any function
			m.Definitions = &object.Definitions
		}
		return err
	}
	var hashed io.Reader = content
	if r.runner.CompilesSources() && output.IsText() {
		text, err := output.Bytes()
		if err != nil {
			return err
		}
		hashed = bytes.NewReader(ir.WithoutProducer(text))
	}
	hash, err := cache.Hash(hashed)
	m.OutputHash = &hash
	return err
}

// summarizeIR also verifies a module. It caches by content and release, so an unchanged output costs nothing.
func (r taskRunner) summarizeIR(ctx context.Context, module pipeline.Buffer) (m store.Module, err error) {
	content, err := module.Content()
	if err != nil {
		return m, err
	}
	if m.Bitcode, err = cache.Hash(content); err != nil {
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
