package bench

import (
	"context"
	"math"
	"slices"

	"tracker/counter"
	"tracker/measure"
	"tracker/store"
)

// Without a changed function that ran, stacks are recorded from these changes on, as ratios.
const (
	leastTotalChange = 0.0005
	leastFileChange  = 0.005
)

// toExamine returns the inputs whose call stacks are worth a second run.
func (p *planner) toExamine(pair *pair) ([]measure.Input, error) {
	compared := pair.Compared()
	if len(compared) == 0 || p.profileDepth == ExplainNone {
		return nil, nil
	}
	change := func(inputs ...measure.Input) float64 {
		return math.Abs(pair.NetRatio(inputs...) - 1)
	}
	if p.profileDepth != ExplainAll && change(compared...) < leastTotalChange && change(compared[0]) < leastFileChange {
		if ran, err := p.changedCodeRan(pair); !ran {
			return nil, err
		}
	}
	return p.profileDepth.toExamine(&pair.Pair), nil
}

func (p *planner) changedCodeRan(pair *pair) (bool, error) {
	symbols, err := p.Data.ChangedFunctions(&pair.Pair)
	if symbols == nil || len(*symbols) == 0 {
		return false, err
	}
	changed := map[measure.Symbol]bool{}
	for _, symbol := range *symbols {
		changed[symbol] = true
	}
	for _, inputs := range pair.ComparedByBenchmark() {
		profile, err := p.Data.Profile(pair.To.ProfileKey(), inputs, 0)
		if err != nil || slices.ContainsFunc(profile, func(f measure.FunctionCost) bool { return changed[f.Symbol] }) {
			return err == nil, err
		}
	}
	return false, nil
}

// examine stores the call stacks of those of some inputs that have none.
func (p *planner) examine(ctx context.Context, set *resultSet, inputs []measure.Input) error {
	batch := Batch{Kind: Examining}
	for _, in := range largestFirst(inputs) {
		due := !p.Data.HasStacks(set.ProfileKey(), in.Hash)
		if !due && p.RetryFailed {
			stored, err := p.Data.Stacks(set.ProfileKey(), in.Hash)
			if err != nil {
				return err
			}
			due = stored == nil || stored.Result == nil
		}
		if due {
			batch.Tasks = append(batch.Tasks, Task{Input: in, Timeout: p.RerunTimeout(in, &set.ResultSet)})
		}
	}
	label := "the call stacks of " + set.label()
	return p.executeOptional(ctx, label, set, batch, func(task Task, outcome Outcome) error {
		stacks := store.Stacks{Result: outcome.Stacks, Problem: outcome.Measurement.Message}
		return p.Data.SaveStacks(set.ProfileKey(), task.Input.Hash, stacks)
	})
}

// examine runs the very command that was counted, for its call stacks.
func (r taskRunner) examine(ctx context.Context) (outcome Outcome, err error) {
	_, _, err = r.runner.Run(ctx, r.command, func(ctx context.Context, cmd counter.Command) (counter.Result, error) {
		cmd.Stacks = true
		result, err := r.Counter.Count(ctx, cmd)
		outcome.Stacks = result.Stacks
		return result, err
	})
	if outcome.Stacks == nil {
		outcome.Measurement.Message = "the run has too many different stacks to hold"
	}
	return outcome, err
}
