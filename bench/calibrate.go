package bench

import (
	"cmp"
	"context"
	"slices"

	"tracker/measure"
	"tracker/store"
)

// Without Request.Calibrate, trials cost a share of one side's instructions, or
// on a small corpus about what starting the counter does.
const (
	trialShare   = 0.10
	trialMinimum = 3e9
	trialLayouts = 2
	// A corpus of a file or two gets more, since nothing else shows its spread.
	mostTrialLayouts = 8
)

// calibrate counts some inputs again with moved addresses.
func (r *run) calibrate(ctx context.Context, side *Side, series *Series) error {
	stored, err := r.Data.LayoutCounts(series.Key)
	if err != nil || !r.Counter.Profiles() {
		return err
	}
	type trial struct {
		input  string
		layout int
	}
	tried := map[trial]bool{}
	for _, t := range stored {
		tried[trial{t.Input, t.Layout}] = t.Instructions == nil || r.request.Explain == ExplainNone || r.Data.HasProfile(series.Key, t.Input, t.Layout)
	}
	inputs, layouts := series.succeeded(), r.request.Calibrate
	if layouts == 0 {
		// Hashes give an order that favours no kind of file, and is the same in each run.
		slices.SortFunc(inputs, func(a, b measure.Input) int { return cmp.Compare(a.Hash, b.Hash) })
		budget := max(trialShare*series.cost(inputs...), trialMinimum) / trialLayouts
		// Several small files tell more than one large one.
		small := slices.DeleteFunc(slices.Clone(inputs), func(in measure.Input) bool { return series.cost(in) > budget/4 })
		layouts = int(min(max(trialLayouts*budget/series.cost(inputs...), trialLayouts), mostTrialLayouts))
		inputs = series.within(budget, distinct(append(small, inputs...)))
	}
	batch := Batch{Kind: Recounting}
	for _, in := range largestFirst(inputs) {
		for layout := 1; layout <= layouts; layout++ {
			if !tried[trial{in.Hash, layout}] {
				batch.Tasks = append(batch.Tasks, Task{Input: in, Timeout: r.secondLimit(in, series), Layout: layout})
			}
		}
	}
	return r.executeExtra(ctx, "the noise of ", side, series, batch, func(task Task, outcome Outcome) error {
		if err := r.Data.SaveProfile(series.Key, task.Input.Hash, task.Layout, outcome.Functions); err != nil {
			return err
		}
		return r.Data.SaveLayoutCount(series.Key, store.LayoutCount{Input: task.Input.Hash, Layout: task.Layout, Instructions: outcome.Measurement.Instructions})
	})
}
