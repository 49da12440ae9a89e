package bench

import (
	"context"

	"tracker/analysis/compare"
	"tracker/counter"
	"tracker/measure"
	"tracker/store"
)

// heapsToExamine returns the inputs whose heaps are worth a second run: none, unless peak memory moved.
func (p *planner) heapsToExamine(pair *pair) []measure.Input {
	if p.profileDepth == ExplainNone {
		return nil
	}
	needed, others := compare.MovedPeaks(pair.Pair, p.request.Metric)
	inputs := append(needed, p.profileDepth.spread(&pair.Pair, others, func(measure.Input) float64 { return 1 })...)
	return inputs[:min(len(inputs), measure.MostStacks)]
}

// startHeaps stores the heap profiles of those of some inputs that have none.
func (p *planner) startHeaps(ctx context.Context, g *group, set *resultSet, inputs []measure.Input) error {
	f := followUp{kind: ExaminingHeap, label: "the heap of " + set.label(), set: set}
	f.save = func(task Task, outcome Outcome) error {
		heap := store.Heap{Result: outcome.Heap, Problem: outcome.Measurement.Message}
		return p.Data.SaveHeap(set.ProfileKey(), task.Input.Hash, heap)
	}
	return p.startDue(ctx, g, f, inputs, func(in measure.Input) (bool, error) {
		stored, err := p.Data.Heap(set.ProfileKey(), in.Hash)
		return lacking(stored, p.RetryFailed), err
	})
}

// examineHeap records what the counted command holds at its peak.
func (r taskRunner) examineHeap(ctx context.Context) (outcome Outcome, err error) {
	result, err := r.recount(ctx, func(cmd *counter.Command) { cmd.Heap = true })
	outcome.Heap = result.Heap
	if outcome.Heap == nil {
		outcome.Measurement.Message = "the run allocates from too many different stacks to hold"
	}
	return outcome, err
}
