package pipeline

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tracker/counter"
	"tracker/measure"
	"tracker/pipeline/driver"
	"tracker/pipeline/trace"
)

const timersFile = "tmp/timers"

var timerArgs = []string{"-time-passes-per-run", "-sort-timers=false", "-info-output-file=" + timersFile}

// Trace runs a command once more, with a clock that counts instructions, for the
// cost of each pass. The spans may lack their functions.
func (r *Runner) Trace(ctx context.Context, command Command, meter Meter) (*measure.Trace, error) {
	return r.trace(ctx, command, meter, false)
}

// Timeline is Trace, with the same costs, and with every span's function. On some releases that takes a second run.
func (r *Runner) Timeline(ctx context.Context, command Command, meter Meter) (*measure.Trace, error) {
	return r.trace(ctx, command, meter, true)
}

func (r *Runner) trace(ctx context.Context, command Command, meter Meter, timeline bool) (*measure.Trace, error) {
	withTimers, err := false, error(nil)
	if r.Passes != "" {
		if withTimers, err = r.needsTimers(ctx); err != nil {
			return nil, err
		}
	}
	events := &measure.Trace{}
	if timeline || !withTimers {
		if events, err = r.timeTrace(ctx, command, meter); err != nil || !withTimers {
			return events, err
		}
	}
	// The timers get a run of their own: a time trace adds to what they measure, and moves the heap.
	if err := r.runOnClock(ctx, command, meter, timerArgs); err != nil {
		return nil, err
	}
	return r.takeTrace(timersFile, func(report io.Reader) (*measure.Trace, error) {
		spans, err := trace.ReadTimers(report, events.Spans)
		return &measure.Trace{Spans: spans}, err
	})
}

func (r *Runner) timeTrace(ctx context.Context, command Command, meter Meter) (*measure.Trace, error) {
	args, err := r.traceArgs(ctx, command)
	if err != nil {
		return nil, err
	}
	if err := r.runOnClock(ctx, command, meter, args); err != nil {
		return nil, err
	}
	return r.takeTrace(r.findTrace(), trace.ReadTimeTrace)
}

func (r *Runner) runOnClock(ctx context.Context, command Command, meter Meter, args []string) error {
	command.args = slices.Concat(command.args, args)
	output, _, err := r.Run(ctx, command, func(ctx context.Context, cmd counter.Command) (counter.Result, error) {
		cmd.Clock = true
		return meter(ctx, cmd)
	})
	output.Close()
	return err
}

// findTrace skips other files that the tool may write next to its output, such as a link map.
func (r *Runner) findTrace() string {
	names, _ := fs.Glob(os.DirFS(r.workDir.Path), driver.TraceOutput+".*") // the pattern is well formed
	for _, name := range names {
		if strings.Contains(strings.TrimPrefix(name, driver.TraceOutput), "trace") {
			return name
		}
	}
	return driver.TraceFile
}

// takeTrace reads a file in the work directory, and removes it.
func (r *Runner) takeTrace(name string, read func(io.Reader) (*measure.Trace, error)) (*measure.Trace, error) {
	file, err := os.Open(filepath.Join(r.workDir.Path, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, measure.ErrNoTrace
	} else if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	traced, err := read(file)
	if err == nil && !slices.ContainsFunc(traced.Spans, func(s measure.Span) bool { return s.Role.HasRow() }) {
		err = measure.ErrNoTrace
	}
	return traced, err
}

// traceArgs go straight to the front end where there is no output to name the trace after, since
// clang's driver then asks for none. From LLVM 16 on, the front end wants the trace's path.
func (r *Runner) traceArgs(ctx context.Context, command Command) ([]string, error) {
	if !r.CompilesSources() || !r.onlyChecksSyntax() {
		return command.tool.Driver().TraceArgs, nil
	}
	var older []string
	for _, arg := range []string{"-ftime-trace-granularity=0", "-o", driver.TraceOutput, "-ftime-trace"} {
		older = append(older, "-Xclang", arg)
	}
	newer := slices.Clone(older)
	newer[len(newer)-1] += "=" + driver.TraceFile
	empty := Command{tool: r.Tool, args: []string{"-fsyntax-only", "-x", "c", "-"}}
	_, err := r.RunUncounted(ctx, empty, newer...)
	if errors.As(err, new(*Failure)) {
		return older, nil
	}
	// So that a run that writes none is not given this one.
	return newer, errors.Join(err, os.RemoveAll(filepath.Join(r.workDir.Path, driver.TraceFile)))
}
