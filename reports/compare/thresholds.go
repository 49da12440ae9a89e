package compare

import (
	"tracker/bench"
	"tracker/corpus"
)

// For gives stored measurements of a corpus the limits that a run on it has, unless the user has set some.
func (l Limits) For(corpusName string) Limits {
	if corpusName == corpus.Stress && l == DefaultLimits {
		return StressLimits
	}
	return l
}

// Thresholds returns a function for the noise, in percent, that a comparison in
// this configuration would give each benchmark and, last, the geomean. It takes what each of them moved by in the past.
func Thresholds(stat bench.Stat, config *bench.Config) func(steps [][]float64) []float64 {
	model := newNoiseModel(bench.Evidence{Trials: config.Trials})
	shares := make([]share, len(config.Counts))
	var benchmarks, squaredWeights float64
	for i, counts := range config.Counts {
		for _, count := range counts {
			shares[i].add(float64(count))
		}
		if len(counts) > 0 {
			benchmarks, squaredWeights = benchmarks+1, squaredWeights+shares[i].squaredWeights()
		}
	}
	return func(steps [][]float64) (thresholds []float64) {
		for i, s := range shares {
			thresholds = append(thresholds, sigmas(len(shares))*model.of(stat, s.squaredWeights(), model.byBenchmark[config.Benchmarks[i]], steps[i]))
		}
		return append(thresholds, sigmas(1)*model.of(stat, squaredWeights/max(square(benchmarks), 1), nil, steps[len(shares)]))
	}
}
