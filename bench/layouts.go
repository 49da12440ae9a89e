package bench

import (
	"cmp"
	"context"
	"slices"

	"tracker/measure"
	"tracker/store"
)

// Without Request.Calibrate, layout runs cost a share of one side's instructions,
// or on a small corpus about what starting the counter does.
const (
	layoutShare     = 0.10
	minLayoutBudget = 3e9
	minLayouts      = 2
	maxLayouts      = 8 // for a corpus of a file or two, whose spread nothing else shows
)

// runLayouts counts some inputs again at other addresses.
func (p *planner) runLayouts(ctx context.Context, set *resultSet) error {
	stored, err := p.Data.LayoutCounts(set.Key)
	if err != nil || !set.Profiled {
		return err
	}
	if err := p.updateNaming(ctx, set); err != nil {
		return err
	}
	type run struct {
		input  string
		layout int
	}
	done := map[run]bool{}
	for _, c := range stored {
		needsProfile := c.Instructions != nil && p.profileDepth != ExplainNone
		done[run{c.Input, c.Layout}] = !needsProfile || p.Data.HasProfile(set.ProfileKey(), c.Input, c.Layout)
	}
	inputs, layouts := set.Succeeded(), p.request.Calibrate
	if layouts == 0 {
		inputs, layouts = sampleForLayouts(&set.ResultSet)
	}
	batch := Batch{Kind: Recounting}
	for _, in := range largestFirst(inputs) {
		for layout := 1; layout <= layouts; layout++ {
			if !done[run{in.Hash, layout}] {
				task := Task{Input: in, Timeout: p.RerunTimeout(in, &set.ResultSet), Layout: layout}
				batch.Tasks = append(batch.Tasks, task)
			}
		}
	}
	label := "the noise of " + set.label() + ", over all layouts"
	return p.executeOptional(ctx, label, set, batch, func(task Task, outcome Outcome) error {
		if err := p.Data.SaveProfile(set.ProfileKey(), task.Input.Hash, task.Layout, outcome.Functions); err != nil {
			return err
		}
		return p.Data.SaveLayoutCount(set.Key, store.LayoutCount{
			Input: task.Input.Hash, Layout: task.Layout, Instructions: outcome.Measurement.Instructions,
		})
	})
}

func sampleForLayouts(set *measure.ResultSet) (sample []measure.Input, layouts int) {
	inputs := set.Succeeded()
	// Hashes give an order that favours no kind of file, and is the same in each run.
	slices.SortFunc(inputs, func(a, b measure.Input) int { return cmp.Compare(a.Hash, b.Hash) })
	total := set.Cost(inputs...)
	budget := max(layoutShare*total, minLayoutBudget) / minLayouts
	// Several small files tell more than one large one.
	small := slices.DeleteFunc(slices.Clone(inputs), func(in measure.Input) bool { return set.Cost(in) > budget/4 })
	layouts = int(min(max(minLayouts*budget/total, minLayouts), maxLayouts))
	return withinBudget(set, budget, measure.Distinct(append(small, inputs...))), layouts
}
