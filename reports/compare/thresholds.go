package compare

import "tracker/bench"

// Thresholds gives, in percent, the noise that a comparison in this configuration
// would give each benchmark and, last, the geomean. Steps holds what each of them moved by in the past.
func Thresholds(stat bench.Stat, config *bench.Config, steps [][]float64) (thresholds []float64) {
	model := newNoiseModel(bench.Evidence{Trials: config.Trials})
	var benchmarks, squaredWeights float64
	for i, counts := range config.Counts {
		var s share
		for _, count := range counts {
			s.add(float64(count))
		}
		if thresholds = append(thresholds, sigmas(len(config.Counts))*model.of(stat, s.squaredWeights(), steps[i])); s.files > 0 {
			benchmarks, squaredWeights = benchmarks+1, squaredWeights+s.squaredWeights()
		}
	}
	return append(thresholds, sigmas(1)*model.of(stat, squaredWeights/max(square(benchmarks), 1), steps[len(config.Counts)]))
}
