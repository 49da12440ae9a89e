package bench

import (
	"cmp"
	"context"
	"slices"

	"tracker/analysis/layout"
	"tracker/bench/effects"
	"tracker/measure"
	"tracker/store"
)

// Without Request.Calibrate, layout runs cost a share of one side's instructions,
// or on a small corpus about what translating the tool for them does.
const (
	layoutShare      = 0.10
	minLayoutBudget  = 3e9
	minShiftedBudget = 8e9
	maxLayouts       = 8
)

// A layout that shifts code needs a translation of its own, which a corpus below leastToShift is not worth.
// Such layouts are numbered apart from the others, of which --calibrate allows fewer than firstShifted.
const (
	leastToShift = 2e9
	firstShifted = 1001
)

// startLayouts counts some inputs of a set again at other addresses.
func (p *planner) startLayouts(ctx context.Context, g *group, set *resultSet, plan layoutPlan) error {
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
		if c.Instructions != nil && c.PeakMemory == nil && set.ByInput[c.Input].PeakMemory != nil {
			continue
		}
		needsProfile := c.Instructions != nil && p.profileDepth != ExplainNone
		done[run{c.Input, c.Layout}] = !needsProfile || p.Data.HasProfile(set.ProfileKey(), c.Input, c.Layout)
	}
	f := followUp{kind: Recounting, label: "the noise of " + set.label() + ", over all layouts", set: set}
	f.save = func(task Task, outcome Outcome) error {
		if err := p.Data.SaveProfile(set.ProfileKey(), task.Input.Hash, task.Layout, outcome.Functions); err != nil {
			return err
		}
		return p.Data.SaveLayoutCount(set.Key, store.LayoutCount{
			Input: task.Input.Hash, Layout: task.Layout, Instructions: outcome.Measurement.Instructions,
			Shifted:    outcome.Shifted,
			PeakMemory: outcome.Measurement.PeakMemory, Allocations: outcome.Measurement.Allocations,
		})
	}
	var tasks []Task
	for i, inputs := range plan.samples {
		for _, task := range p.followUpTasks(f, inputs) {
			task.Layout, task.ShiftCode = plan.first+i, plan.shifts()
			if !done[run{task.Input.Hash, task.Layout}] {
				tasks = append(tasks, task)
			}
		}
	}
	if plan.shifts() {
		g.atEnd(func() error {
			// A run may have been killed between its last layout and the fit.
			if id, err := p.Data.OwnSensitivityID(set.Key); err != nil || id != 0 && len(tasks) == 0 {
				return err
			}
			return effects.Fit(p.Data, &set.ResultSet)
		})
	}
	return p.startFollowUp(ctx, g, f, tasks)
}

// renewLayouts is for one of many recorded commits, most of which can use another's layout runs.
func (p *planner) renewLayouts(ctx context.Context, s *side) error {
	renewed := false
	err := forAll(ctx, s.sets, func(ctx context.Context, g *group, set *resultSet) error {
		if !set.wantsLayouts || !set.Profiled {
			return nil
		}
		plan := p.planLayouts(set)
		if !plan.shifts() {
			return nil
		}
		renewed = true
		return p.startLayouts(ctx, g, set, plan)
	})
	if err != nil || !renewed {
		return err
	}
	return p.record(s)
}

// A layoutPlan has the inputs to count in each layout, from the first number on.
type layoutPlan struct {
	first   int
	samples [][]measure.Input
}

func (l layoutPlan) shifts() bool { return l.first == firstShifted }

// planLayouts shifts no code between two releases, which have too few functions in common for a change net of layout.
func (p *planner) planLayouts(set *resultSet) layoutPlan {
	otherRelease := func(peer *resultSet) bool {
		return measure.Major(peer.Toolchain.Version) != measure.Major(set.Toolchain.Version)
	}
	if set.Cost(set.Succeeded()...) >= leastToShift && !slices.ContainsFunc(p.peers(set), otherRelease) {
		if samples := p.layoutSamples(&set.ResultSet, true); len(samples) >= layout.LeastLayouts {
			return layoutPlan{firstShifted, samples}
		}
	}
	return layoutPlan{1, p.layoutSamples(&set.ResultSet, false)}
}

// layoutSamples returns the inputs to count in each layout. The layouts take turns through the corpus, so that
// together they run as many of the tool's functions as they can.
func (p *planner) layoutSamples(set *measure.ResultSet, shift bool) (samples [][]measure.Input) {
	inputs := set.Succeeded()
	if p.request.Calibrate > 0 || len(inputs) == 0 {
		return slices.Repeat([][]measure.Input{inputs}, p.request.Calibrate)
	}
	budget := max(layoutShare*set.Cost(inputs...), minLayoutBudget)
	if shift {
		budget = max(budget, minShiftedBudget)
	}
	// Hashes give an order that favours no kind of file, and is the same in each run.
	slices.SortFunc(inputs, func(a, b measure.Input) int { return cmp.Compare(a.Hash, b.Hash) })
	smallest := slices.MinFunc(inputs, func(a, b measure.Input) int { return cmp.Compare(set.Cost(a), set.Cost(b)) })
	layouts := min(int(budget/set.Cost(smallest)), maxLayouts)
	for range layouts {
		sample := withinBudget(set, max(budget/float64(layouts), set.Cost(smallest)), inputs)
		taken := func(in measure.Input) bool { return slices.Contains(sample, in) }
		inputs = append(slices.DeleteFunc(inputs, taken), sample...)
		samples = append(samples, sample)
	}
	return samples
}
