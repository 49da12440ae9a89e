package pipeline

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"tracker/corpus"
	"tracker/counter"
	"tracker/internal/proc"
	"tracker/measure"
	"tracker/pipeline/forkserver"
	"tracker/pipeline/toolchain"
	"tracker/store"
)

// A Plan is a pipeline on one toolchain and corpus.
type Plan struct {
	Pipeline
	Tools  *toolchain.Toolchain
	Corpus *corpus.Corpus
	// Objects is the folder that keeps object files until they are linked.
	Objects string
}

// A Runner does the work around one measurement, in a folder of its own.
// If a tool fails, the runner's methods return a *Failure.
type Runner struct {
	Plan
	// Usage and External describe the last Run, even a failed one. External
	// lists the files that the tool read outside its toolchain and corpus.
	Usage    proc.Usage
	External []store.ExternalFile
	// Substitute holds the passes that run instead, if opt lacks the pipeline's own.
	Substitute string

	workDir  *toolchain.WorkDir
	timeout  time.Duration
	buffers  []Buffer
	input    Buffer   // the corpus's file, if it is IR
	outdated []string // the kinds of metadata in input that opt's verifier rejects
}

// SeesMachine reports whether the tool may read this machine's headers and the like, as it would on its own.
func (p Plan) SeesMachine() bool {
	return p.CompilesSources() && p.Corpus.Tree == "" || !p.Tool.Known()
}

// NewRunner returns a runner that applies timeout to each run of a tool.
func (p Plan) NewRunner(timeout time.Duration) (*Runner, error) {
	if p.CompilesSources() {
		if err := p.Corpus.CheckTree(); err != nil {
			return nil, err
		}
	}
	workDir, err := p.Tools.NewWorkDir()
	if err != nil {
		return nil, err
	}
	workDir.SeesMachine = p.SeesMachine()
	if p.Corpus.Tree != "" {
		if err := os.Symlink(p.Corpus.Tree, filepath.Join(workDir.Path, filepath.Base(corpus.Root))); err != nil {
			return nil, errors.Join(err, workDir.Close())
		}
	}
	return &Runner{Plan: p, workDir: workDir, timeout: timeout}, nil
}

// Close frees the work directory and all buffers.
func (r *Runner) Close() error {
	for _, buffer := range r.buffers {
		buffer.Close()
	}
	return r.workDir.Close()
}

// A Command is the command that is counted, with its inputs ready.
type Command struct {
	IR Buffer // its stdin; has no file if the command starts from sources or objects

	tool toolchain.Tool
	args []string
	file string // the copy in the work directory that it reads, if any
}

// A Meter runs a command, and measures it in some way.
type Meter func(context.Context, counter.Command) (counter.Result, error)

// Run runs a command through a meter. The caller may close the output early.
func (r *Runner) Run(ctx context.Context, command Command, meter Meter) (output Buffer, messages string, err error) {
	output, err = r.NewBuffer()
	if err != nil {
		return output, "", err
	}
	stderr, err := r.NewBuffer()
	if err != nil {
		return output, "", err
	}
	defer stderr.Close()
	if command.IR.File != nil {
		if err := command.IR.Rewind(); err != nil {
			return output, "", err
		}
	}
	argv := r.workDir.Command(command.tool, command.args...)
	var result counter.Result
	r.Usage, err = r.withLimits(ctx, quotas(output.File, stderr), stderr.File, func(ctx context.Context) (err error) {
		result, err = meter(ctx, counter.Command{
			Path: argv[0], Args: argv, Env: r.workDir.Env, Dir: r.workDir.Path, Isolated: true, ListFiles: true,
			Stdin: command.IR.File, Stdout: output.File, Stderr: stderr.File,
			Tool: string(command.tool) + " " + r.Tools.Key(Needs(r.Pipeline)),
		})
		return err
	})
	external, listErr := r.workDir.ExternalFiles(result.Files, result.Probed)
	if listErr != nil {
		return output, "", cmp.Or(r.Tools.CheckIntact(), listErr) // a library may be missing only from the copy
	}
	r.External = external
	if refusal, ok := errors.AsType[*counter.Refusal](err); ok {
		return output, "", errorFailure(refusal.Error())
	}
	if err != nil {
		return output, "", err
	}
	if result.ExitCode != 0 {
		return output, "", r.failureOf(result.ExitCode, result.Signal, stderr)
	}
	messages, err = stderr.Tail()
	return output, messages, err
}

// RunUncounted runs a command natively, with more arguments.
func (r *Runner) RunUncounted(ctx context.Context, command Command, more ...string) (output Buffer, err error) {
	var stdin io.Reader
	if command.IR.File != nil {
		if err := command.IR.Rewind(); err != nil {
			return output, err
		}
		stdin = command.IR.File
	}
	return r.fillBuffer(func(b Buffer) error {
		return r.runUncounted(ctx, command.tool, slices.Concat(command.args, more), stdin, b.File)
	})
}

func (r *Runner) runUncounted(
	ctx context.Context, tool toolchain.Tool, args []string, stdin io.Reader, stdout io.Writer,
) error {
	return r.supervise(ctx, stdout, func(ctx context.Context, stderr *os.File) error {
		return r.workDir.Run(ctx, tool, args, stdin, stdout, stderr)
	})
}

var optTemplates forkserver.Pool

// runOpt has opt read a module, uncounted. It runs so often that a fork of an earlier process pays.
func (r *Runner) runOpt(ctx context.Context, module Buffer, out io.Writer, args ...string) error {
	if err := module.Rewind(); err != nil {
		return err
	}
	args = append(args, r.ReaderArgs()...)
	return r.supervise(ctx, out, func(ctx context.Context, stderr *os.File) error {
		if stdout, isFile := out.(*os.File); isFile {
			argv := r.workDir.Command(toolchain.Opt, args...)
			err := optTemplates.Run(ctx, r.Tools.Tools[toolchain.Opt].Fingerprint, counter.Command{
				Path: argv[0], Args: argv, Env: r.workDir.Env, Dir: r.workDir.Path,
				Stdin: module.File, Stdout: stdout, Stderr: stderr,
			})
			if err != forkserver.ErrNotForked {
				return err
			}
		}
		return r.workDir.Run(ctx, toolchain.Opt, args, module.File, out, stderr)
	})
}

// supervise applies the limits to an uncounted run, and turns its *exec.ExitError into a *Failure.
func (r *Runner) supervise(ctx context.Context, stdout io.Writer,
	run func(ctx context.Context, stderr *os.File) error) error {
	stderr, err := r.NewBuffer()
	if err != nil {
		return err
	}
	defer stderr.Close()
	_, err = r.withLimits(ctx, quotas(stdout, stderr), nil, func(ctx context.Context) error {
		return run(ctx, stderr.File)
	})
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		var signal syscall.Signal
		if status := exit.Sys().(syscall.WaitStatus); status.Signaled() {
			signal = status.Signal()
		}
		return r.failureOf(exit.ExitCode(), signal, stderr)
	}
	return err
}

// withLimits cancels run's context soon after the timeout, a quota or the memory limit is exceeded.
// If it is given the tool's stderr, a failure for time or memory says where the tool was.
func (r *Runner) withLimits(
	ctx context.Context, quotas []quota, stderr *os.File, run func(context.Context) error,
) (proc.Usage, error) {
	limited, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		ticks := time.Tick(50 * time.Millisecond)
		for checkQuotas(quotas) == nil {
			select {
			case <-ticks:
			case <-limited.Done():
				return
			}
		}
		cancel()
	}()
	usage, dump, err := proc.WithLimitsAndDump(limited, r.workDir.Path, r.timeout, stderr, run)
	if ctx.Err() != nil {
		return usage, ctx.Err()
	}
	if err := checkQuotas(quotas); err != nil {
		return usage, err
	}
	if exhausted, stopped := errors.AsType[*proc.OutOfMemory](err); stopped {
		return usage, &Failure{Status: measure.Error, Message: stopMessage(err, dump), OutOfMemory: exhausted}
	}
	if _, stopped := errors.AsType[*proc.OutOfTime](err); stopped {
		return usage, &Failure{Status: measure.Timeout, Message: stopMessage(err, dump)}
	}
	return usage, err
}
