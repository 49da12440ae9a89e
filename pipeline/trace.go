package pipeline

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tracker/bench/counter"
)

// A Trace is what one run of a tool did, and when.
type Trace struct {
	passes []PassCost
}

// ErrNoTrace is the error for a tool that ran, but did not say what its passes cost.
var ErrNoTrace = errors.New("the tool wrote no trace of its passes")

// Trace runs a step once more, with a clock that counts instructions.
func (r *Runner) Trace(ctx context.Context, step Step, meter Meter) (*Trace, error) {
	step.args = slices.Concat(step.args, []string{"-time-trace", "-time-trace-granularity=0", "-time-trace-file=tmp/trace"})
	output, _, err := r.Run(ctx, step, func(ctx context.Context, cmd counter.Command) (counter.Result, error) {
		cmd.Clock = true
		return meter(ctx, cmd)
	})
	output.Close()
	if err != nil {
		return nil, err
	}
	content, err := os.ReadFile(filepath.Join(r.job.Dir, "tmp/trace"))
	var file struct {
		TraceEvents []struct {
			Ph, Name string
			Ts, Dur  int64
		}
	}
	if err != nil || json.Unmarshal(content, &file) != nil {
		return nil, ErrNoTrace
	}
	var trace Trace
	var ended [][2]int64
	for _, e := range file.TraceEvents {
		if e.Ph != "X" || strings.HasPrefix(e.Name, "Total ") {
			continue
		}
		self := e.Dur
		for ; len(ended) > 0 && ended[len(ended)-1][0] >= e.Ts; ended = ended[:len(ended)-1] {
			self -= ended[len(ended)-1][1]
		}
		ended = append(ended, [2]int64{e.Ts, e.Dur})
		if strings.Contains(e.Name, "PassManager") || strings.Contains(e.Name, "Adaptor") {
			continue
		}
		i := slices.IndexFunc(trace.passes, func(p PassCost) bool { return p.Name == e.Name })
		if i < 0 {
			i, trace.passes = len(trace.passes), append(trace.passes, PassCost{Name: e.Name, Analysis: strings.HasSuffix(e.Name, "Analysis")})
		}
		trace.passes[i].Instructions += self
		trace.passes[i].Runs++
	}
	return &trace, nil
}

// Passes returns the cost of each pass and analysis.
func (t *Trace) Passes() []PassCost { return t.passes }
