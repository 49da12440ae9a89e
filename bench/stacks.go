package bench

import (
	"context"
	"math"

	"tracker/counter"
	"tracker/measure"
	"tracker/store"
)

// Without a changed function that ran, stacks are recorded from these changes on, as ratios.
const (
	leastTotalChange = 0.0005
	leastFileChange  = 0.005
)

// chooseExamined returns the inputs whose call stacks are worth a second run, and records the choice for reports.
func (p *planner) chooseExamined(pair *pair) ([]measure.Input, error) {
	diagnosed := pair.Diagnosed()
	if len(diagnosed) == 0 || p.profileDepth == ExplainNone {
		return nil, nil
	}
	changed, err := p.changedThatRan(pair)
	if err != nil {
		return nil, err
	}
	change := func(inputs ...measure.Input) float64 {
		return math.Abs(pair.NetRatio(inputs...) - 1)
	}
	if p.profileDepth != ExplainAll && len(changed) == 0 &&
		change(diagnosed...) < leastTotalChange && change(diagnosed[0]) < leastFileChange {
		return nil, nil
	}
	reach, err := p.reachOf(pair, changed)
	if err != nil {
		return nil, err
	}
	examined := p.profileDepth.toExamine(&pair.Pair, reach)
	return examined, p.Data.SaveExamined(&pair.Pair, examined)
}

// changedThatRan returns on how many files the new side ran each changed function, if on any.
func (p *planner) changedThatRan(pair *pair) (map[measure.Symbol]int, error) {
	symbols, err := p.Data.ChangedFunctions(&pair.Pair)
	if symbols == nil || len(*symbols) == 0 {
		return nil, err
	}
	changed, files := map[measure.Symbol]bool{}, map[measure.Symbol]int{}
	for _, symbol := range *symbols {
		changed[symbol] = true
	}
	for _, inputs := range pair.DiagnosedByBenchmark() {
		profile, err := p.Data.Profile(pair.To.ProfileKey(), inputs, 0)
		if err != nil {
			return nil, err
		}
		for _, f := range profile {
			if changed[f.Symbol] {
				files[f.Symbol] += f.Files
			}
		}
	}
	return files, nil
}

// reachOf reads each input's profile, unless every changed function ran on all of them.
func (p *planner) reachOf(pair *pair, changed map[measure.Symbol]int) (reach, error) {
	diagnosed := pair.Diagnosed()
	numbers, everywhere := map[measure.Symbol]int{}, true
	for symbol, files := range changed {
		numbers[symbol], everywhere = len(numbers), everywhere && files >= len(diagnosed)
	}
	if everywhere {
		return nil, nil
	}
	r := reach{}
	for _, in := range diagnosed {
		profile, err := p.Data.Profile(pair.To.ProfileKey(), []string{in.Hash}, 0)
		if err != nil {
			return nil, err
		}
		for _, f := range profile {
			if number, is := numbers[f.Symbol]; is {
				r[in.Hash] = append(r[in.Hash], number)
			}
		}
	}
	return r, nil
}

// startStacks stores the call stacks of those of some inputs that have none.
func (p *planner) startStacks(ctx context.Context, g *group, set *resultSet, inputs []measure.Input) error {
	f := followUp{kind: Examining, label: "the call stacks of " + set.label(), set: set}
	f.save = func(task Task, outcome Outcome) error {
		stacks := store.Stacks{Result: outcome.Stacks, Problem: outcome.Measurement.Message}
		return p.Data.SaveStacks(set.ProfileKey(), task.Input.Hash, stacks)
	}
	return p.startDue(ctx, g, f, inputs, func(in measure.Input) (bool, error) {
		if !p.RetryFailed { // call trees are slow to read
			return !p.Data.HasStacks(set.ProfileKey(), in.Hash), nil
		}
		stored, err := p.Data.Stacks(set.ProfileKey(), in.Hash)
		return lacking(stored, p.RetryFailed), err
	})
}

// examine records the counted command's call stacks.
func (r taskRunner) examine(ctx context.Context) (outcome Outcome, err error) {
	result, err := r.recount(ctx, func(cmd *counter.Command) { cmd.Stacks = true })
	outcome.Stacks = result.Stacks
	if outcome.Stacks == nil {
		outcome.Measurement.Message = "the run has too many different stacks to hold"
	}
	return outcome, err
}
