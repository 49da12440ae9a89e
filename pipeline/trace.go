package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tracker/counter"
	"tracker/measure"
	"tracker/pipeline/toolchain"
)

// Where a traced tool writes, within its job. clang and lld name the trace after
// their output, with an ending that differs between releases.
const (
	traceOutput = "tmp/traced"
	traceFile   = traceOutput + ".json"
	anyTrace    = traceOutput + ".*"
	timersFile  = "tmp/timers"
)

var tracingArgs = map[toolchain.Tool][]string{
	toolchain.Opt:   {"-time-trace", "-time-trace-granularity=0", "-time-trace-file=" + traceFile},
	toolchain.LLC:   {"-time-trace", "-time-trace-granularity=0", "-time-trace-file=" + traceFile},
	toolchain.Clang: {"-ftime-trace", "-ftime-trace-granularity=0", "-o", traceOutput},
	toolchain.LLD:   {"--time-trace", "--time-trace-granularity=0", "-o", traceOutput},
}

var timerArgs = []string{"-time-passes-per-run", "-sort-timers=false", "-info-output-file=" + timersFile}

// Trace runs a step once more, with a clock that counts instructions, for the
// cost of each pass. The spans may lack their functions and true starts.
func (r *Runner) Trace(ctx context.Context, step Step, meter Meter) (*measure.Trace, error) {
	return r.trace(ctx, step, meter, false)
}

// Timeline is Trace with every span's function and start, which on some releases costs more.
func (r *Runner) Timeline(ctx context.Context, step Step, meter Meter) (*measure.Trace, error) {
	return r.trace(ctx, step, meter, true)
}

func (r *Runner) trace(ctx context.Context, step Step, meter Meter, placed bool) (*measure.Trace, error) {
	withTimers := false
	if step.tool == toolchain.Opt && r.Passes != "" {
		var err error
		if withTimers, err = r.needsTimers(ctx); err != nil {
			return nil, err
		}
	}
	withEvents := placed || !withTimers
	if withTimers {
		step.args = slices.Concat(step.args, timerArgs)
	}
	if withEvents {
		step.args = slices.Concat(step.args, tracingArgs[step.tool])
	}
	output, _, err := r.Run(ctx, step, func(ctx context.Context, cmd counter.Command) (counter.Result, error) {
		cmd.Clock = true
		return meter(ctx, cmd)
	})
	output.Close()

	var spans []measure.Span
	if withEvents && err == nil {
		spans, err = r.takeSpans(r.findTrace(), readTimeTrace)
	}
	if withTimers && err == nil {
		spans, err = r.takeSpans(timersFile, func(report io.Reader) ([]measure.Span, error) { return readTimers(report, spans) })
	}
	if err != nil {
		return nil, err
	}
	return &measure.Trace{Spans: spans}, nil
}

// findTrace passes over what else an argument may have the tool write beside its output, such as a map.
func (r *Runner) findTrace() string {
	names, _ := fs.Glob(os.DirFS(r.job.Dir), anyTrace) // the pattern is well formed
	for _, name := range names {
		if ending := strings.TrimPrefix(name, traceOutput); strings.Contains(ending, "trace") {
			return name
		}
	}
	return traceFile
}

// takeSpans reads a file of the job, and removes it.
func (r *Runner) takeSpans(name string, read func(io.Reader) ([]measure.Span, error)) ([]measure.Span, error) {
	file, err := os.Open(filepath.Join(r.job.Dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, measure.ErrNoTrace
	} else if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	spans, err := read(file)
	if err == nil && !slices.ContainsFunc(spans, func(s measure.Span) bool { return s.Role.HasRow() }) {
		err = measure.ErrNoTrace
	}
	return spans, err
}

func unreadableTrace(reason string) error {
	return fmt.Errorf("%w that can be read: %s", measure.ErrNoTrace, reason)
}

// takeOutChildren sets each span's self cost.
func takeOutChildren(spans []measure.Span) {
	for i := range spans {
		span := &spans[i]
		span.Self = span.Duration
		if span.Parent != measure.NoParent {
			// Timers are rounded, so children can seem to outlast their parent.
			parent := &spans[span.Parent]
			parent.Self = max(0, parent.Self-span.Duration)
		}
	}
}
