package bench

import (
	"cmp"
	"context"
	"math"
	"slices"

	"tracker/pipeline"
	"tracker/store"
)

// Geomean is over the benchmarks whose sums are above zero, or nil if there are none.
func Geomean(sums store.Sums) *int64 {
	var logSum, count float64
	for _, sum := range sums {
		if sum > 0 {
			logSum, count = logSum+math.Log(float64(sum)), count+1
		}
	}
	if count == 0 {
		return nil
	}
	return new(int64(math.Round(math.Exp(logSum / count))))
}

// logSteps gives the logarithm of each benchmark's ratio and, last, of the
// geomean's. That of a benchmark which is not above zero on both sides is NaN.
func logSteps(benchmarks int, from, to store.Sums) []float64 {
	steps := make([]float64, benchmarks, benchmarks+1)
	var sum, count float64
	for i := range steps {
		if steps[i] = math.NaN(); from != nil && from[i] > 0 && to[i] > 0 {
			steps[i] = math.Log(float64(to[i]) / float64(from[i]))
			sum, count = sum+steps[i], count+1
		}
	}
	return append(steps, sum/count)
}

// Steps gives the logarithms of the ratios to the point before: for each
// benchmark, and last for the geomean. NaN is not known.
func (p TrackPoint) Steps() []float64 { return logSteps(len(p.Sums), p.From, p.To) }

// A PastStep is how far the instructions moved from one commit to its child, in percent.
type PastStep struct {
	Geomean    float64
	Benchmarks map[string]float64
}

// NoiseSteps is how many steps of a history tell its noise.
const NoiseSteps = 100

// pastSteps returns the steps nearest in time to a comparison, of the series
// that the sides' i-th pipeline belongs to.
func (b *Bench) pastSteps(from, to *Side, i int) ([]PastStep, error) {
	if from.Source.Commit == "" || to.Source.Commit == "" {
		return nil, nil
	}
	// The old side has the configuration too when the new one has flags of its own.
	_, configuration, err := b.configuration(context.Background(), from, from.Series[i])
	if configuration == 0 {
		return nil, err
	}
	return b.stepsNear(configuration, from.Series[i].Inputs, to.Source.Commit)
}

func (b *Bench) stepsNear(configuration int64, inputs []pipeline.Input, to string) (steps []PastStep, err error) {
	commit, err := b.Data.Commit(to)
	if err != nil {
		return nil, err
	}
	date := cmp.Or(commit, &store.Commit{Date: math.MaxInt64 / 2}).Date
	stored, err := b.Data.StepsAround(configuration, Stats[0].Name, date, to, NoiseSteps)
	distance := func(step store.SumsStep) int64 { return max(step.Date-date, date-step.Date) }
	slices.SortStableFunc(stored, func(a, b store.SumsStep) int { return cmp.Compare(distance(a), distance(b)) })
	names := benchmarkNames(inputs)
	for _, sums := range stored[:min(len(stored), NoiseSteps)] {
		moved := logSteps(len(names), sums.From, sums.To)
		step := PastStep{100 * math.Expm1(moved[len(names)]), map[string]float64{}}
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
