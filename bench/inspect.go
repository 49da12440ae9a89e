package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/kballard/go-shellquote"
	"golang.org/x/sync/errgroup"

	"tracker/measure"
	"tracker/pipeline"
	"tracker/store/cache"
)

// A RunnablePair is a pair with the plans that run its two sides again.
type RunnablePair struct {
	*measure.Pair
	Old, New pipeline.Plan
}

// RunToInspect is Run for a caller that traces and checks the inputs itself. It builds both sides if need be.
func (b *Bench) RunToInspect(ctx context.Context, request Request) (*measure.Results, []RunnablePair, error) {
	request.Each, request.Explain = false, ExplainNone
	ends, err := b.resolve(ctx, request)
	if err != nil {
		return nil, nil, err
	}
	machine, err := b.newPlanner(request, ends...).measureAndTime(ctx, ends)
	if err != nil {
		return nil, nil, err
	}
	request.Explain = ExplainAll
	p := b.newPlanner(request, ends...)
	for _, s := range ends {
		ok, err := p.fetchTools(ctx, s)
		if err != nil {
			return nil, nil, err
		}
		if !ok {
			return nil, nil, fmt.Errorf("%s no longer gives the tools that were measured; run this again", s.source.Name)
		}
	}
	if err := p.findCauses(ctx, pairsOf(ends[0], ends[1]), ExplainNone); err != nil {
		return nil, nil, err
	}
	results, err := p.results(ctx, ends, machine)
	if err != nil {
		return nil, nil, err
	}
	var pairs []RunnablePair
	for _, pair := range results.Pairs {
		name := pair.From.Pipeline.Name
		pairs = append(pairs, RunnablePair{pair, ends[0].set(name).plan(), ends[1].set(name).plan()})
	}
	return results, pairs, nil
}

// inspect traces both sides at once, and then checks their outputs. A tool's failure
// is its side's Problem or, in the check, the message of a successful outcome.
func (l *Local) inspect(ctx context.Context, batch Batch, task Task) (outcome Outcome, err error) {
	var traces [2]measure.FileTrace
	sides, sideCtx := errgroup.WithContext(ctx)
	sides.SetLimit(l.Jobs)
	for i, plan := range []pipeline.Plan{*batch.Old, batch.Plan} {
		sides.Go(func() (err error) {
			traces[i], err = l.inspectSide(sideCtx, plan, task, task.Folders[i])
			if errors.As(err, new(*pipeline.Failure)) || errors.Is(err, measure.ErrNoTrace) {
				traces[i].Problem = err.Error()
				return nil
			}
			return err
		})
	}
	err = sides.Wait()
	if err == nil && task.CheckOutputs {
		batch.Kind = CheckingOutput
		outcome, err = l.runTask(ctx, batch, task)
	}
	outcome.Measurement.Status, outcome.FileTraces = measure.OK, traces
	return outcome, err
}

func (l *Local) inspectSide(ctx context.Context, plan pipeline.Plan, task Task,
	folder string) (trace measure.FileTrace, err error) {
	runner, err := plan.NewRunner(task.Timeout)
	if err != nil {
		return trace, err
	}
	defer runner.Close()
	command, err := runner.Stage(ctx, task.Input)
	if err != nil {
		return trace, err
	}
	trace.Command, err = l.writeReproducer(runner, command, l.Data.Path(cache.DetailsDir, folder))
	if err == nil && task.Trace {
		trace.Trace, err = runner.Timeline(ctx, command, l.Counter.Count)
	}
	return trace, err
}

// writeReproducer returns the shell line that runs a command by hand in dir. Files that a user has added there stay.
func (l *Local) writeReproducer(runner *pipeline.Runner, command pipeline.Command, dir string) (string, error) {
	draft, err := l.Data.TempDir()
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(draft)
	line, err := runner.WriteReproducer(command, draft)
	if err != nil {
		return "", err
	}
	entries, err := os.ReadDir(draft)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}
	for _, entry := range entries {
		err := os.Rename(filepath.Join(draft, entry.Name()), filepath.Join(dir, entry.Name()))
		if err != nil && !errors.Is(err, os.ErrExist) {
			return "", err
		}
	}
	return "cd " + shellquote.Join(dir) + " && " + line, nil
}
