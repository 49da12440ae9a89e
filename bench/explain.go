package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/kballard/go-shellquote"
	"golang.org/x/sync/errgroup"

	"tracker/measure"
	"tracker/pipeline"
	"tracker/store"
)

// An Explanation is all that can be learned of one input.
type Explanation struct {
	*Results
	Path  string
	Looks [][2]Look // for each pipeline, the old and the new side
}

// A Look is one side's run of the input, from close up.
type Look struct {
	Trace   *measure.Trace // nil if the run failed, or gives none
	Command string         // repeats the run in a shell; empty if the input could not be made ready
}

// Explain measures the input that path names under each pipeline that has it,
// then traces and reviews it. A diff has at most diffLimit bytes.
func (b *Bench) Explain(ctx context.Context, request Request, path string, diffLimit int) (*Explanation, error) {
	request, err := request.narrowed(path)
	if err != nil {
		return nil, err
	}
	// The traces that a run makes know no IR functions, and are not kept whole.
	request.Explain = ExplainNone
	results, err := b.Run(ctx, request)
	if err != nil {
		return nil, err
	}
	request.Explain = ExplainAll
	from, to := results.Ends()
	run := b.newRun(request, from, to)
	for _, side := range run.ends {
		if ready, err := run.ready(ctx, side); err != nil {
			return nil, err
		} else if !ready {
			return nil, fmt.Errorf("%s no longer gives the tools that were measured; run this again", side.Source.Name)
		}
	}
	for i := range from.Series {
		p := pair{from.Series[i], to.Series[i]}
		if err := errors.Join(run.restoreProfiles(ctx, from, p[0], p), run.restoreProfiles(ctx, to, p[1], p), run.findEdits(ctx, from, to, p)); err != nil {
			return nil, err
		}
	}
	if err := b.loadEvidence(results); err != nil {
		return nil, err
	}
	e := &Explanation{Results: results, Path: request.Only[0], Looks: make([][2]Look, len(from.Series))}
	for i := range e.Looks {
		if e.Looks[i], err = run.lookAt(ctx, pair{from.Series[i], to.Series[i]}, &results.Evidence[i], diffLimit); err != nil {
			return nil, err
		}
	}
	return e, nil
}

// narrowed leaves a request one input, and the pipelines that run on it.
func (r Request) narrowed(path string) (Request, error) {
	var pipelines []pipeline.Pipeline
	for _, p := range r.Pipelines {
		inputs, err := p.Inputs(r.Corpus)
		if err != nil {
			return r, err
		}
		if slices.ContainsFunc(inputs, func(in measure.Input) bool { return in.Path() == path }) {
			pipelines = append(pipelines, p)
		}
	}
	if pipelines == nil {
		return r, fmt.Errorf("%s is a link, and no pipeline that was chosen links; give --pipeline clang-ReleaseThinLTO or clang-ReleaseLTO-g", path)
	}
	r.Only, r.Pipelines = []string{path}, pipelines
	return r, nil
}

// lookAt puts fresh traces and a review of a pair's one input in its evidence.
func (r *run) lookAt(ctx context.Context, p pair, e *Diagnostics, diffLimit int) (looks [2]Look, err error) {
	in := p[0].Inputs[0]
	task := Task{Input: in, Timeout: max(r.Timeout, DefaultTimeout), DiffLimit: diffLimit}
	compared := len(p.compared()) > 0
	if compared {
		task.Timeout = r.secondLimit(in, p[:]...)
	}
	defer r.Progress.Measuring("the passes of "+p[0].Name+" on both sides", 1, in.Size)()
	defer r.Progress.Measured(in.Size)
	var problems [2]error
	plans := [2]pipeline.Plan{p[0].Plan, p[1].Plan}
	err = inScratch(r.Data, []*pipeline.Plan{&plans[0], &plans[1]}, func() error {
		sides, sideCtx := errgroup.WithContext(ctx)
		sides.SetLimit(r.Jobs)
		for i := range p {
			sides.Go(func() (err error) {
				looks[i], err = r.look(sideCtx, plans[i], task, p[i].Key, compared && r.Counter.Profiles())
				if _, failed := errors.AsType[*pipeline.Failure](err); failed || errors.Is(err, measure.ErrNoTrace) {
					problems[i], err = err, nil
				}
				return err
			})
		}
		checked := measure.OutputChanged(p[0].ByInput[in.Hash], p[1].ByInput[in.Hash]) != nil
		if err := sides.Wait(); err != nil || !checked {
			return err
		}
		local := &Local{Data: r.Data, Toolchains: r.Toolchains, Counter: r.Counter}
		outcome, err := local.perform(ctx, Batch{Kind: CheckingOutput, Plan: plans[1], Old: &plans[0]}, task)
		if e.Problems = nil; outcome.OutputCheck != nil {
			e.OutputChecks[in.Hash] = outcome.OutputCheck
		} else {
			e.Problems = append(e.Problems, "the output of "+in.Path()+": "+outcome.Measurement.Message)
		}
		return err
	})
	if problem := cmp.Or(problems[:]...); problem != nil && compared {
		e.Problems = append(e.Problems, "the passes of "+in.Path()+": "+problem.Error())
	}
	if looks[0].Trace != nil && looks[1].Trace != nil {
		e.Passes[in.Hash] = [2][]measure.PassCost{looks[0].Trace.Passes(), looks[1].Trace.Passes()}
	}
	return looks, err
}

func (r *run) look(ctx context.Context, plan pipeline.Plan, task Task, setup measure.Key, trace bool) (look Look, err error) {
	runner, err := plan.NewRunner(task.Timeout)
	if err != nil {
		return look, err
	}
	defer runner.Close()
	step, err := runner.Stage(ctx, task.Input)
	if err != nil {
		return look, err
	}
	if look.Command, err = r.reproduction(runner, step, measure.Hash(setup.Hash(), task.Input.Hash)); err == nil && trace {
		look.Trace, err = runner.Timeline(ctx, step, r.Counter.Count)
	}
	return look, err
}

// reproduction keeps a folder in which a step can be run by hand, and returns the command.
// What a user has added to that folder stays.
func (b *Bench) reproduction(runner *pipeline.Runner, step pipeline.Step, key string) (string, error) {
	draft, err := b.Data.TempDir()
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(draft)
	command, err := runner.Reproduction(step, draft)
	entries, listErr := os.ReadDir(draft)
	dir := b.Data.Path(store.DetailsDir, "run-"+key[:12])
	if err := errors.Join(err, listErr, os.MkdirAll(dir, 0o777)); err != nil {
		return "", err
	}
	for _, entry := range entries {
		if err := os.Rename(filepath.Join(draft, entry.Name()), filepath.Join(dir, entry.Name())); err != nil && !errors.Is(err, os.ErrExist) {
			return "", err
		}
	}
	return "cd " + shellquote.Join(dir) + " && " + command, nil
}
