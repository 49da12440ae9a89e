package compare

import (
	"maps"
	"math"
	"slices"
	"strconv"

	"golang.org/x/perf/benchmath"

	"tracker/measure"
)

// The floors are standard deviations of the difference between two builds that
// do the same work, in percent. They come from six series of 20 commits that only add unused code and data to a
// static opt 15, whose geomeans had a standard deviation of 0.016% to 0.028%. Most of that is in
// AnalysisManager<Function>::invalidate, which hashes the addresses of static keys.
const (
	commonFloor = 0.022 // common to all files, so no sum averages it out
	fileFloor   = 0.1   // independent for each file
	fixedFloor  = 75e3  // also independent, but in instructions, so it dominates for a tiny file
)

// falseAlarmRate is the probability that noise makes any row of a table significant.
const falseAlarmRate = 0.001

// zScore returns the two-sided critical value for falseAlarmRate, with the Bonferroni correction for so many rows.
func zScore(rows int) float64 {
	return math.Sqrt2 * math.Erfcinv(falseAlarmRate/float64(max(rows, 1)))
}

// Noise says where a pipeline's thresholds come from.
type Noise struct {
	// LayoutCounts is the number of counts that were repeated in layout runs.
	LayoutCounts int `json:"trials"`
	// History is the number of earlier steps that replace the floor, or 0.
	History int `json:"history"`
}

// A noiseModel gives the standard deviation of a change, in percent.
type noiseModel struct {
	Noise
	layoutCommon, layoutFile float64 // the layout runs' estimates of commonFloor and fileFloor
	// These hold the changes in the layout runs, because some files are far noisier than the rest.
	byBenchmark, byInput map[string][]float64
	history              []measure.HistoryStep
}

// minHistorySteps is how much history it takes to replace the floor.
const minHistorySteps = 16

func newNoiseModel(d measure.Diagnostics) noiseModel {
	m := noiseModel{byBenchmark: map[string][]float64{}, byInput: map[string][]float64{}}
	var changes, means []float64
	for _, run := range broadLayoutRuns(d.LayoutRuns) {
		sum := 0.0
		for _, c := range run.Counts {
			change := *percent(float64(c.Usual), float64(c.Moved))
			m.byBenchmark[c.Input.Benchmark] = append(m.byBenchmark[c.Input.Benchmark], change)
			m.byInput[c.Input.Hash] = append(m.byInput[c.Input.Hash], change)
			changes = append(changes, change)
			sum += change
		}
		means = append(means, sum/float64(len(run.Counts)))
	}
	m.LayoutCounts, m.layoutFile = len(changes), rms(changes)
	if m.LayoutCounts > 0 {
		// To be a lower bound, this takes off two standard errors of a run's mean.
		samplingVariance := square(2*m.layoutFile) * float64(len(means)) / float64(m.LayoutCounts)
		m.layoutCommon = math.Sqrt(max(0, square(rms(means))-samplingVariance))
	}
	if len(d.History) >= minHistorySteps {
		m.History, m.history = len(d.History), d.History
	}
	return m
}

// weights say how much of its files' independent variance a weighted mean keeps.
// For files of weight w and cost c, they are Σw² and Σ(w/c)².
type weights struct{ sumSquares, sumSquaresPerCost float64 }

func (w weights) stddev(common, file, fixed float64) float64 {
	return math.Sqrt(square(common) + square(file)*w.sumSquares + square(100*fixed)*w.sumSquaresPerCost)
}

// inflation is the standard deviation of files with this sum of squared weights, relative to that of a large corpus.
func inflation(squaredWeights float64) float64 {
	return weights{sumSquares: squaredWeights}.stddev(commonFloor, fileFloor, 0) / commonFloor
}

// fileCosts are the instructions of a benchmark's files, by content, because copies of a file have the same noise.
type fileCosts map[string][]float64

// weightsOf returns the files' weights in the geomean of some benchmarks, or in the sum of one.
func weightsOf(benchmarks ...fileCosts) (w weights) {
	benchmarks = slices.DeleteFunc(slices.Clone(benchmarks), func(c fileCosts) bool { return len(c) == 0 })
	weight, cost := map[string]float64{}, map[string]float64{}
	for _, files := range benchmarks {
		total := 0.0
		for _, copies := range files {
			total += copies[0] * float64(len(copies))
		}
		for hash, copies := range files {
			weight[hash] += copies[0] * float64(len(copies)) / max(total, 1) / float64(len(benchmarks))
			cost[hash] = max(copies[0], 1)
		}
	}
	// The order is fixed so that rounding is repeatable.
	for _, hash := range slices.Sorted(maps.Keys(weight)) {
		w.sumSquares += square(weight[hash])
		w.sumSquaresPerCost += square(weight[hash] / cost[hash])
	}
	return w
}

// stddev estimates a figure's standard deviation from its weights, its changes in the layout runs, and its history.
func (m noiseModel) stddev(metric measure.Metric, w weights, layoutChanges, steps []float64) float64 {
	// These are multiples of the floor. An outlier was a real change, however many outliers there are.
	const outlierFrom, maxEstimate = 4, 2
	floor := w.stddev(commonFloor, fileFloor, fixedFloor)
	steps = slices.DeleteFunc(slices.Clone(steps), func(s float64) bool { return math.Abs(s) > outlierFrom*floor })
	estimate := floor
	if len(steps) >= minHistorySteps {
		// The RMS is raised by 1.5 standard errors, which matters for a short history.
		estimate = min(rms(steps)*(1+1.5/math.Sqrt(2*float64(len(steps)))), maxEstimate*floor)
	}
	return metric.Noise * max(estimate, w.stddev(m.layoutCommon, max(m.layoutFile, rms(layoutChanges)), 0))
}

func (m noiseModel) fileThreshold(metric measure.Metric, hash string, cost float64, files int) Threshold {
	w := weights{1, 1 / square(max(cost, 1))}
	threshold := newThreshold(files, m.stddev(metric, w, m.byInput[hash], nil), w)
	threshold.netFloor = w.stddev(netCommonFloor, loneFileFloor, fixedFloor)
	threshold.tail = fileTail
	return threshold
}

// A ThresholdFunc maps the past steps of each benchmark and, last, of the geomean to their thresholds.
type ThresholdFunc func(steps [][]float64) []Threshold

func (m noiseModel) thresholds(metric measure.Metric, names []string, benchmarks []fileCosts) ThresholdFunc {
	each, all := make([]weights, len(names)), weightsOf(benchmarks...)
	for i, files := range benchmarks {
		each[i] = weightsOf(files)
	}
	return func(steps [][]float64) (thresholds []Threshold) {
		for i, name := range names {
			stddev := m.stddev(metric, each[i], m.byBenchmark[name], steps[i])
			threshold := newThreshold(len(names), stddev, each[i])
			threshold.tail = fileTail * math.Sqrt(each[i].sumSquares)
			thresholds = append(thresholds, threshold)
		}
		return append(thresholds, newThreshold(1, m.stddev(metric, all, nil, steps[len(names)]), all))
	}
}

// A metricNoise gives the thresholds of one metric's figures in a comparison.
type metricNoise interface {
	// ofFile takes the old side's instructions, and the number of files.
	ofFile(file File, cost float64, files int) Threshold
	// ofTotals returns the thresholds of each benchmark and, last, of the geomean.
	ofTotals(benchmarks []Benchmark, summed []fileCosts) []Threshold
	source() Noise
}

func (p pair) noiseOf(metric measure.Metric) metricNoise {
	if noise, ok := newMemoryNoise(metric, p.LayoutRuns); ok {
		return noise
	}
	return scaledNoise{p.noise, metric}
}

// A scaledNoise is that of instructions, times a metric's own factor.
type scaledNoise struct {
	model  noiseModel
	metric measure.Metric
}

func (n scaledNoise) ofFile(file File, cost float64, files int) Threshold {
	return n.model.fileThreshold(n.metric, file.hash, cost, files)
}

func (n scaledNoise) ofTotals(benchmarks []Benchmark, summed []fileCosts) []Threshold {
	var names []string
	for _, b := range benchmarks {
		names = append(names, b.Name)
	}
	return n.model.thresholds(n.metric, names, summed)(n.model.historySteps(names))
}

func (n scaledNoise) source() Noise { return n.model.Noise }

// historySteps arranges the history for a ThresholdFunc.
func (m noiseModel) historySteps(names []string) [][]float64 {
	steps := make([][]float64, len(names)+1)
	for _, step := range m.history {
		for i, name := range names {
			if change, known := step.Benchmarks[name]; known {
				steps[i] = append(steps[i], change)
			}
		}
		steps[len(names)] = append(steps[len(names)], step.Geomean)
	}
	return steps
}

// Thresholds gives a history the thresholds that a comparison within one of its series would have.
// The sums are those of any one of its points.
func Thresholds(metric measure.Metric, series *measure.Series, sums measure.Sums) ThresholdFunc {
	if noise, ok := newMemoryNoise(metric, series.LayoutRuns); ok {
		return func([][]float64) []Threshold { return noise.thresholds(sums) }
	}
	benchmarks := make([]fileCosts, len(series.Counts))
	for i, counts := range series.Counts {
		benchmarks[i] = fileCosts{}
		for _, count := range counts {
			content := strconv.FormatInt(count, 10) // equal counts stand for equal content
			benchmarks[i][content] = append(benchmarks[i][content], float64(count))
		}
	}
	m := newNoiseModel(measure.Diagnostics{LayoutRuns: series.LayoutRuns})
	return m.thresholds(metric, series.Benchmarks, benchmarks)
}

// broadLayoutRuns returns the shifted runs, which are most like a rebuild. Without any, it drops the runs with
// at most half the files of the largest, such as those made for a single file.
func broadLayoutRuns(runs []measure.LayoutRun) []measure.LayoutRun {
	shifted := slices.DeleteFunc(slices.Clone(runs), func(run measure.LayoutRun) bool { return !run.Shifted })
	if len(shifted) > 0 {
		return shifted
	}
	most := 0
	for _, run := range runs {
		most = max(most, len(run.Counts))
	}
	return slices.DeleteFunc(slices.Clone(runs), func(run measure.LayoutRun) bool { return 2*len(run.Counts) <= most })
}

func square(x float64) float64 { return x * x }

func rms(values []float64) float64 {
	sum := 0.0
	for _, value := range values {
		sum += square(value)
	}
	return math.Sqrt(sum / float64(max(len(values), 1)))
}

// setSignificance compares a count's change with a threshold in percent. A sampled
// figure has a p-value instead, which gets the Bonferroni correction for its table's rows.
func (c *Change) setSignificance(threshold float64, rows int) {
	switch {
	case c.Test != nil:
		c.Significant = c.Test.Significant && c.Test.P*float64(rows) < benchmath.DefaultThresholds.CompareAlpha
	case c.Percent != nil:
		c.Noise, c.Significant = &threshold, math.Abs(*c.Percent) > threshold
	}
}
