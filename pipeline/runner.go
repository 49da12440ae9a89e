package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"tracker/pipeline/toolchain"
	"tracker/store"
)

// A Runner does the uncounted work around one measurement. Where opt does not
// succeed, its methods return a *Failure.
type Runner struct {
	Job *toolchain.Job

	pipeline Pipeline
	limit    time.Duration
	buffers  []Buffer
}

// NewRunner returns a runner that gives each run of opt this long.
func NewRunner(tools *toolchain.Toolchain, p Pipeline, limit time.Duration) (*Runner, error) {
	job, err := tools.NewJob()
	if err != nil {
		return nil, err
	}
	return &Runner{Job: job, pipeline: p, limit: limit}, nil
}

// Close frees the job's folder and all buffers.
func (r *Runner) Close() error {
	for _, buffer := range r.buffers {
		buffer.Close()
	}
	return r.Job.Close()
}

// A Rejection is the error for passes or arguments that a toolchain does not take.
type Rejection struct {
	Pipeline, Reason string
}

func (r *Rejection) Error() string {
	return fmt.Sprintf("opt rejects the pipeline %s: %s; mend --passes or --arg (opt -print-passes lists the passes)", r.Pipeline, r.Reason)
}

// Check tries the pipeline on an empty module, and may return a *Rejection.
func (r *Runner) Check(ctx context.Context, statistics bool) error {
	var output strings.Builder
	err := r.opt(ctx, r.pipeline.CountedArgs(statistics), nil, &output)
	failure, failed := errors.AsType[*Failure](err)
	switch {
	case failed && failure.Status == store.Error:
		return &Rejection{r.pipeline.Name, failure.Message}
	case failed: // a crash or a hang is a finding, which the files will show
		return nil
	case err == nil && output.Len() == 0:
		return &Rejection{r.pipeline.Name, "with these arguments it writes nothing to stdout, so there is no output to compare"}
	}
	return err
}

// Prepare returns the bitcode that the counted run reads.
func (r *Runner) Prepare(ctx context.Context, input Buffer) (Buffer, error) {
	magic := make([]byte, 4)
	if n, _ := input.ReadAt(magic, 0); n == 0 {
		return Buffer{}, &Failure{Status: store.Error, Message: "the file is empty"}
	}
	isBitcode := string(magic) == "BC\xc0\xde" || string(magic) == "\xde\xc0\x17\x0b"
	if attributes := r.pipeline.sizeAttributes; attributes != "" {
		text, err := r.NewBuffer()
		if err != nil {
			return Buffer{}, err
		}
		err = r.print(ctx, input, func(printed io.Reader) error { return addAttributes(printed, text, attributes) })
		if err != nil {
			return Buffer{}, err
		}
		input, isBitcode = text, false
	}
	if isBitcode {
		return input, nil
	}
	bitcode, err := r.NewBuffer()
	if err != nil {
		return Buffer{}, err
	}
	return bitcode, r.convert(ctx, input, bitcode.File)
}

// Inspect verifies a module and sums up its text, in one run of opt.
func (r *Runner) Inspect(ctx context.Context, module Buffer) (text Text, err error) {
	err = r.print(ctx, module, func(printed io.Reader) (err error) {
		text, err = ReadText(printed)
		return err
	})
	return text, err
}

// print streams a module's text to consume.
func (r *Runner) print(ctx context.Context, module Buffer, consume func(io.Reader) error) error {
	reader, writer := io.Pipe()
	consumed := make(chan error)
	go func() {
		err := consume(reader)
		reader.Close()
		consumed <- err
	}()
	err := r.convert(ctx, module, writer, "-S")
	writer.Close()
	if consumeErr := <-consumed; consumeErr != nil {
		return consumeErr
	}
	return err
}

// convert reads, verifies and writes a module, with no passes.
func (r *Runner) convert(ctx context.Context, module Buffer, out io.Writer, args ...string) error {
	if err := module.Rewind(); err != nil {
		return err
	}
	return r.opt(ctx, append(args, r.pipeline.ReaderArgs()...), module.File, out)
}

func (r *Runner) opt(ctx context.Context, args []string, stdin io.Reader, stdout io.Writer) error {
	stderr, err := r.NewBuffer()
	if err != nil {
		return err
	}
	err = r.Limited(ctx, func(ctx context.Context) error {
		return r.Job.Run(ctx, toolchain.Opt, args, stdin, stdout, stderr.File)
	})
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		var signal syscall.Signal
		if status := exit.Sys().(syscall.WaitStatus); status.Signaled() {
			signal = status.Signal()
		}
		return Failed(exit.ExitCode(), signal, stderr)
	}
	return err
}

// Limited gives run a context that ends at the runner's time limit.
func (r *Runner) Limited(ctx context.Context, run func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, r.limit)
	defer cancel()
	switch err := run(limited); {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil && limited.Err() != nil:
		return TimedOut(r.limit)
	default:
		return err
	}
}
