package pipeline

import (
	"bufio"
	"context"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"tracker/measure"
	"tracker/pipeline/toolchain"
)

// Unchecked is the error for a module that opt could not print, although it was not shown to be invalid.
type Unchecked struct {
	Cause *Failure
}

func (u *Unchecked) Error() string { return u.Cause.Message }

// Inspect verifies a module and sums up its text, in one run of opt. An invalid
// module gives a *Failure, and any other that opt fails on an *Unchecked.
func (r *Runner) Inspect(ctx context.Context, module Buffer) (text Text, err error) {
	err = r.print(ctx, module, func(printed io.Reader) (err error) {
		text, err = ReadText(printed)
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
	// Verifying alone tells a module that opt rejects from one that only the printer fails on.
	err = r.convert(ctx, module, io.Discard, "-disable-output")
	verifying, failed := errors.AsType[*Failure](err)
	if err != nil && (!failed || verifying.isRejection()) {
		return text, err
	}
	// An output that crashes an opt which can read the input is garbled.
	if failed && verifying.Status == measure.Crash && r.input.File != nil && module != r.input {
		if r.convert(ctx, r.input, io.Discard, "-disable-output") == nil {
			return text, err
		}
	}
	return text, &Unchecked{printing}
}

// print streams a module's text to consume.
func (r *Runner) print(ctx context.Context, module Buffer, consume func(io.Reader) error) error {
	return stream(func(text io.Writer) error { return r.convert(ctx, module, text, "-S") }, consume)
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
// A new verifier may reject metadata that an older front end wrote, as that of
// LLVM 24 does clang 14's !tbaa.struct. Metadata can be dropped, so such a module
// passes if it verifies without the kinds that the runner's input needs dropped.
func (r *Runner) convert(ctx context.Context, module Buffer, out io.Writer, args ...string) error {
	err := r.runOpt(ctx, module, out, args...)
	if !rejectsInput(err) || r.input.File == nil {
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

func (r *Runner) runOpt(ctx context.Context, module Buffer, out io.Writer, args ...string) error {
	if err := module.Rewind(); err != nil {
		return err
	}
	return r.uncounted(ctx, toolchain.Opt, append(args, r.ReaderArgs()...), module.File, out)
}

// attachment matches the metadata of an instruction, as in ", !tbaa.struct !36".
var attachment = regexp.MustCompile(`, !([\w.-]+) !\d+`)

// rejectsInput reports whether opt stopped at a module that it read, and blamed an instruction that has metadata.
func rejectsInput(err error) bool {
	failure, failed := errors.AsType[*Failure](err)
	return failed && failure.isRejection() && failure.attachments != nil
}

// attachmentsIn returns the kinds of metadata on the instructions that the verifier has printed.
func attachmentsIn(stderr string) (kinds []string) {
	for _, match := range attachment.FindAllStringSubmatch(stderr, -1) {
		if !slices.Contains(kinds, match[1]) {
			kinds = append(kinds, match[1])
		}
	}
	return kinds
}

// findOutdatedMetadata notes the kinds without which the runner's input verifies, if it does not with them.
func (r *Runner) findOutdatedMetadata(ctx context.Context) error {
	var kinds []string
	err := r.runOpt(ctx, r.input, io.Discard, "-disable-output")
	for rejectsInput(err) {
		failure, _ := errors.AsType[*Failure](err)
		known := len(kinds)
		kinds = append(kinds, failure.attachments...)
		slices.Sort(kinds)
		if kinds = slices.Compact(kinds); len(kinds) == known {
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

// verifyWithout verifies a module from whose instructions some kinds of metadata are dropped.
func (r *Runner) verifyWithout(ctx context.Context, module Buffer, kinds []string) error {
	stripped, err := r.filled(func(stripped Buffer) error {
		return stream(
			func(text io.Writer) error { return r.runOpt(ctx, module, text, "-S", "-disable-verify") },
			func(text io.Reader) error { return dropAttachments(text, stripped, kinds) })
	})
	if err != nil {
		return err
	}
	defer stripped.Close()
	return r.runOpt(ctx, stripped, io.Discard, "-disable-output")
}

func dropAttachments(printed io.Reader, out io.Writer, kinds []string) error {
	reader, writer := bufio.NewReader(printed), bufio.NewWriter(out)
	for {
		line, err := reader.ReadString('\n')
		if strings.HasPrefix(line, "  ") && strings.Contains(line, ", !") {
			line = attachment.ReplaceAllStringFunc(line, func(found string) string {
				if slices.Contains(kinds, attachment.FindStringSubmatch(found)[1]) {
					return ""
				}
				return found
			})
		}
		writer.WriteString(line)
		if errors.Is(err, io.EOF) {
			return writer.Flush()
		}
		if err != nil {
			return err
		}
	}
}
