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

// examineHeaps stores the heap profiles of those of some inputs that have none.
func (p *planner) examineHeaps(ctx context.Context, set *resultSet, inputs []measure.Input) error {
	batch := Batch{Kind: ExaminingHeap}
	for _, in := range largestFirst(inputs) {
		stored, err := p.Data.Heap(set.ProfileKey(), in.Hash)
		if err != nil {
			return err
		}
		if stored == nil || stored.Result == nil && p.RetryFailed {
			batch.Tasks = append(batch.Tasks, Task{Input: in, Timeout: p.RerunTimeout(in, &set.ResultSet)})
		}
	}
	return p.executeOptional(ctx, "the heap of "+set.label(), set, batch, func(task Task, outcome Outcome) error {
		heap := store.Heap{Result: outcome.Heap, Problem: outcome.Measurement.Message}
		return p.Data.SaveHeap(set.ProfileKey(), task.Input.Hash, heap)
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
