package bench

import (
	"cmp"
	"context"
	"math"
	"slices"

	"tracker/measure"
	"tracker/store"
)

// A HistoryStep is how far the instructions moved from one commit to its child, in percent.
type HistoryStep struct {
	Geomean    float64
	Benchmarks map[string]float64
}

// NoiseSteps is how many steps of a history tell its noise.
const NoiseSteps = 100

// pastSteps returns the steps nearest in time to a comparison, of the series
// that the sides' i-th pipeline belongs to.
func (b *Bench) pastSteps(from, to *Side, i int) ([]HistoryStep, error) {
	if from.Source.Commit == "" || to.Source.Commit == "" {
		return nil, nil
	}
	// The old side has the configuration too when the new one has flags of its own.
	_, configuration, err := b.configuration(context.Background(), from, from.Series[i])
	if configuration == 0 {
		return nil, err
	}
	return StepsNear(b.Data, configuration, from.Series[i].Inputs, to.Source.Commit)
}

// StepsNear returns the steps of a configuration that are nearest in time to a commit, but for its own.
func StepsNear(data *store.Store, configuration int64, inputs []measure.Input, to string) (steps []HistoryStep, err error) {
	commit, err := data.Commit(to)
	if err != nil {
		return nil, err
	}
	date := cmp.Or(commit, &measure.Commit{Date: math.MaxInt64 / 2}).Date
	stored, err := data.StepsAround(configuration, measure.Instructions.Name, date, to, NoiseSteps)
	distance := func(step store.SumsStep) int64 { return max(step.Date-date, date-step.Date) }
	slices.SortStableFunc(stored, func(a, b store.SumsStep) int { return cmp.Compare(distance(a), distance(b)) })
	names := measure.BenchmarkNames(inputs)
	for _, sums := range stored[:min(len(stored), NoiseSteps)] {
		moved := measure.LogRatios(len(names), sums.From, sums.To)
		step := HistoryStep{100 * math.Expm1(moved[len(names)]), map[string]float64{}}
		for i, name := range names {
			if !math.IsNaN(moved[i]) {
				step.Benchmarks[name] = 100 * math.Expm1(moved[i])
			}
		}
		if len(step.Benchmarks) > 0 {
			steps = append(steps, step)
		}
	}
	return steps, err
}
