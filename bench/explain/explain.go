// Package explain finds all that can be learned of one file.
package explain

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"tracker/bench"
	"tracker/measure"
	"tracker/pipeline"
)

// Run measures the input that path names under each pipeline that has it, then traces
// it and checks its output. A diff has at most diffLimit bytes. The traces are by pipeline.
func Run(ctx context.Context, b *bench.Bench, request bench.Request, path string,
	diffLimit int) (*measure.Results, map[string][2]measure.FileTrace, error) {
	request, err := narrow(request, path)
	if err != nil {
		return nil, nil, err
	}
	results, pairs, err := b.RunToInspect(ctx, request)
	if err != nil {
		return nil, nil, err
	}
	traces := map[string][2]measure.FileTrace{}
	for _, pair := range pairs {
		if traces[pair.New.Name], err = inspect(ctx, b, pair, diffLimit); err != nil {
			return nil, nil, err
		}
	}
	return results, traces, nil
}

// narrow leaves a request one input, and the pipelines that run on it.
func narrow(request bench.Request, path string) (bench.Request, error) {
	var pipelines []pipeline.Pipeline
	for _, p := range request.Pipelines {
		inputs, err := p.Inputs(request.Corpus)
		if err != nil {
			return request, err
		}
		if slices.ContainsFunc(inputs, func(in measure.Input) bool { return in.Path() == path }) {
			pipelines = append(pipelines, p)
		}
	}
	if pipelines == nil {
		return request, fmt.Errorf("%s is a link, and no pipeline that was chosen links; "+
			"give --pipeline clang-ReleaseThinLTO or clang-ReleaseLTO-g", path)
	}
	request.Only, request.Pipelines = []string{path}, pipelines
	return request, nil
}

// inspect traces a pair and checks its output afresh. What a run
// stores lacks the IR's functions, and has only the start of a diff.
func inspect(ctx context.Context, b *bench.Bench, pair bench.RunnablePair,
	diffLimit int) (traces [2]measure.FileTrace, err error) {
	in, compared := pair.From.Inputs[0], len(pair.Compared()) > 0
	task := bench.Task{
		Input: in, Timeout: b.RerunTimeout(in), DiffLimit: diffLimit, OutputHashes: pair.OutputHashes(in),
		CheckOutputs: measure.OutputChanged(pair.From.ByInput[in.Hash], pair.To.ByInput[in.Hash]) != nil,
	}
	if compared {
		task.Timeout = b.RerunTimeout(in, pair.From, pair.To)
		task.Trace = pair.To.Profiled && pair.To.Pipeline.Traces(in)
	}
	for i, set := range pair.Sets() {
		task.Folders[i] = "run-" + measure.Hash(set.Key.Hash(), in.Hash)[:12]
	}
	var outcome bench.Outcome
	batch := bench.Batch{Kind: bench.Inspecting, Plan: pair.New, Old: &pair.Old, Tasks: []bench.Task{task}}
	label := "the passes of " + pair.New.Name + " on both sides"
	err = b.Execute(ctx, label, batch, func(_ bench.Task, o bench.Outcome) error {
		outcome = o
		return nil
	})
	if err != nil {
		return traces, err
	}
	if task.CheckOutputs {
		pair.Problems = nil
		pair.AddProblem("the output", in, outcome.Measurement.Message)
	}
	if outcome.OutputCheck != nil {
		pair.OutputChecks[in.Hash] = outcome.OutputCheck
	}
	traces = outcome.FileTraces
	if compared {
		pair.AddProblem("the passes", in, cmp.Or(traces[0].Problem, traces[1].Problem))
	}
	if traces[0].Trace != nil && traces[1].Trace != nil {
		pair.Passes[in.Hash], err = passCosts(b, pair.Pair, in, traces)
	}
	return traces, err
}

// passCosts prefers the costs that a run would show. They differ from the traces' if another version stored them.
func passCosts(b *bench.Bench, pair *measure.Pair, in measure.Input,
	traces [2]measure.FileTrace) (costs [2][]measure.PassCost, err error) {
	for side, set := range pair.Sets() {
		stored, err := b.Data.PassCosts(set.Key, in.Hash)
		if err != nil {
			return costs, err
		}
		if stored != nil && stored.Result != nil {
			costs[side] = stored.Result
		} else {
			costs[side] = traces[side].Trace.Passes()
		}
	}
	return costs, nil
}
