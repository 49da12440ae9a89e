package pipeline

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"tracker/measure"
	"tracker/pipeline/ir"
	"tracker/pipeline/toolchain"
)

// Unchecked is the error for a module that opt could not print, although it was not shown to be invalid.
type Unchecked struct {
	Cause *Failure
}

func (u *Unchecked) Error() string { return u.Cause.Message }

// Inspect verifies and summarizes a module, in one run of opt. The error is a
// *Failure for an invalid module, and an *Unchecked if opt fails for another reason.
func (r *Runner) Inspect(ctx context.Context, module Buffer) (text ir.Text, err error) {
	err = r.print(ctx, module, func(printed io.Reader) (err error) {
		text, err = ir.ReadText(printed)
		return err
	})
	if len(r.outdated) > 0 {
		text.Problem = measure.OutdatedMetadata
	}
	printing, failed := errors.AsType[*Failure](err)
	if !failed {
		return text, err
	}
	if printing.Status == measure.Timeout {
		return text, &Unchecked{printing}
	}
	// Verify without printing, to tell an invalid module from a failure of the printer.
	err = r.convert(ctx, module, io.Discard, "-disable-output")
	verifying, failed := errors.AsType[*Failure](err)
	if err != nil && (!failed || verifying.isRejection()) {
		return text, err
	}
	// If opt reads the input but crashes on the output, the output is corrupt.
	if failed && verifying.Status == measure.Crash && r.input.File != nil && module != r.input {
		if r.convert(ctx, r.input, io.Discard, "-disable-output") == nil {
			return text, err
		}
	}
	return text, &Unchecked{printing}
}

// ReadObject is ir.ReadObject, with an invalid file reported as the tool's *Failure.
func ReadObject(content io.ReaderAt) (ir.Object, error) {
	object, err := ir.ReadObject(content)
	if err != nil {
		return object, errorFailure(err.Error())
	}
	return object, nil
}

// DiffLimit is the default limit for Diff.
const DiffLimit = 16 << 10

// Diff compares two modules as this runner's opt prints them, in a text of at most limit bytes.
func (r *Runner) Diff(ctx context.Context, old, new Buffer, limit int) (measure.Diff, error) {
	var texts [2]strings.Builder
	for i, module := range []Buffer{old, new} {
		err := r.print(ctx, module, func(printed io.Reader) error { return ir.Normalize(printed, &texts[i]) })
		if err != nil {
			return measure.Diff{}, err
		}
	}
	return ir.Diff(texts[0].String(), texts[1].String(), limit), nil
}

// largestBuffered is the size of the largest module whose text is held whole.
const largestBuffered = 4 << 20

// print gives a module's text to consume. A pipe holds less, but would wake this process for every page.
func (r *Runner) print(ctx context.Context, module Buffer, consume func(io.Reader) error) error {
	content, err := module.Content()
	if err != nil {
		return err
	}
	if content.Size() > largestBuffered {
		return stream(func(text io.Writer) error { return r.convert(ctx, module, text, "-S") }, consume)
	}
	text, err := r.NewBuffer()
	if err != nil {
		return err
	}
	defer text.Close()
	if err := r.convert(ctx, module, text.File, "-S"); err != nil {
		return err
	}
	if content, err = text.Content(); err != nil {
		return err
	}
	return consume(content)
}

func stream(produce func(io.Writer) error, consume func(io.Reader) error) error {
	reader, writer := io.Pipe()
	consumed := make(chan error)
	go func() {
		err := consume(reader)
		reader.Close()
		consumed <- err
	}()
	err := produce(writer)
	writer.Close()
	if consumeErr := <-consumed; consumeErr != nil {
		return consumeErr
	}
	return err
}

// convert has opt read, verify and write a module.
//
// A new verifier may reject metadata that an older front end wrote: LLVM 24
// rejects clang 14's !tbaa.struct. Metadata is optional, so such a module passes if
// it verifies without the kinds that had to be dropped from the runner's input.
func (r *Runner) convert(ctx context.Context, module Buffer, out io.Writer, args ...string) error {
	err := r.runOpt(ctx, module, out, args...)
	if !mayBlameMetadata(err) || r.input.File == nil {
		return err
	}
	if r.outdated == nil {
		if findErr := r.findOutdatedMetadata(ctx); findErr != nil || len(r.outdated) == 0 {
			return errors.Join(findErr, err)
		}
	}
	if module != r.input {
		if err := r.verifyWithout(ctx, module, r.outdated); err != nil {
			return err
		}
	}
	return r.runOpt(ctx, module, out, append(args, "-disable-verify")...)
}

// mayBlameMetadata reports whether opt rejected a module for an instruction that has metadata.
func mayBlameMetadata(err error) bool {
	failure, failed := errors.AsType[*Failure](err)
	return failed && failure.isRejection() && failure.metadataKinds != nil
}

// findOutdatedMetadata sets r.outdated to the kinds that must be dropped for the runner's input to verify.
func (r *Runner) findOutdatedMetadata(ctx context.Context) error {
	var kinds []string
	err := r.runOpt(ctx, r.input, io.Discard, "-disable-output")
	for mayBlameMetadata(err) {
		failure, _ := errors.AsType[*Failure](err)
		known := len(kinds)
		kinds = append(kinds, failure.metadataKinds...)
		slices.Sort(kinds)
		kinds = slices.Compact(kinds)
		if len(kinds) == known {
			break
		}
		err = r.verifyWithout(ctx, r.input, kinds)
	}
	if _, failed := errors.AsType[*Failure](err); failed {
		return nil
	}
	if err == nil {
		r.outdated = kinds
	}
	return err
}

// verifyWithout verifies a copy of a module without some kinds of metadata.
func (r *Runner) verifyWithout(ctx context.Context, module Buffer, kinds []string) error {
	stripped, err := r.fillBuffer(func(stripped Buffer) error {
		return stream(
			func(text io.Writer) error { return r.runOpt(ctx, module, text, "-S", "-disable-verify") },
			func(text io.Reader) error { return ir.DropMetadata(text, stripped, kinds) })
	})
	if err != nil {
		return err
	}
	defer stripped.Close()
	return r.runOpt(ctx, stripped, io.Discard, "-disable-output")
}

// IsIR reports whether an output is IR, and the toolchain has an opt to read it.
func (r *Runner) IsIR(output Buffer) bool {
	looksLikeIR := output.IsBitcode() || !r.MakesObjects() || r.makesBitcode() && output.magic() == "; Mo"
	return looksLikeIR && slices.Contains(Needs(r.Pipeline).Tools, toolchain.Opt)
}
