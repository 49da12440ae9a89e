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
// do the same work, in percent. docs/verdicts.md has the measurements.
const (
	commonFloor = 0.022 // shared by all files, so no sum averages it out
	fileFloor   = 0.1   // of one file, apart from that
	// fixedFloor is in instructions. It is what every run has besides, and so most of a tiny file's noise.
	fixedFloor = 75e3
)

// falseAlarms is the chance that noise makes any row of a table significant.
const falseAlarms = 0.001

// sigmas gives the standard deviations that a figure must exceed, as one of so many.
func sigmas(figures int) float64 {
	return math.Sqrt2 * math.Erfcinv(falseAlarms/float64(max(figures, 1)))
}

// Noise says where a pipeline's thresholds come from.
type Noise struct {
	// LayoutCounts is the number of counts that were repeated with moved addresses.
	LayoutCounts int `json:"trials"`
	// History is the number of earlier steps that replace the floor, or 0.
	History int `json:"history"`
}

// A noiseModel gives the standard deviation of a change, in percent.
type noiseModel struct {
	Noise
	trialAll, trialOne   float64              // what moved addresses did to a sum, and to one file
	byBenchmark, byInput map[string][]float64 // the same for each file, since some are far noisier than the rest
	past                 []measure.HistoryStep
}

// fewestSteps is how much history it takes to replace the floor.
const fewestSteps = 16

func newNoiseModel(e measure.Diagnostics) (m noiseModel) {
	m.byBenchmark, m.byInput = map[string][]float64{}, map[string][]float64{}
	var singles, means []float64
	for _, trial := range broadTrials(e.LayoutRuns) {
		sum := 0.0
		for _, counts := range trial.Counts {
			moved, in := *percent(float64(counts.Usual), float64(counts.Moved)), counts.Input
			m.byBenchmark[in.Benchmark], m.byInput[in.Hash] = append(m.byBenchmark[in.Benchmark], moved), append(m.byInput[in.Hash], moved)
			singles, sum = append(singles, moved), sum+moved
		}
		means = append(means, sum/float64(len(trial.Counts)))
	}
	m.LayoutCounts, m.trialOne = len(singles), rootMeanSquare(singles)
	if m.LayoutCounts > 0 {
		// This is to be a lower bound, so it takes off what the files' own noise could give a sample's mean.
		m.trialAll = math.Sqrt(max(0, square(rootMeanSquare(means))-square(2*m.trialOne)*float64(len(means))/float64(m.LayoutCounts)))
	}
	if len(e.History) >= fewestSteps {
		m.History, m.past = len(e.History), e.History
	}
	return m
}

// A mix says how much of its files' own noise a figure keeps. Both numbers are
// sums over the files: of the square of its weight, and of that over the square of its cost.
type mix struct{ weights, perInstruction float64 }

func (x mix) deviation(common, file, fixed float64) float64 {
	return math.Sqrt(square(common) + square(file)*x.weights + square(100*fixed)*x.perInstruction)
}

func (x mix) floor() float64 { return x.deviation(commonFloor, fileFloor, fixedFloor) }

// widening is how much less a mix averages out than a large corpus does.
func (x mix) widening() float64 { return x.deviation(commonFloor, fileFloor, 0) / commonFloor }

// costs are the instructions of a benchmark's files, by content. Copies of a file have the same noise.
type costs map[string][]float64

// mixOf gives the mix of the geomean of some benchmarks, or of one.
func mixOf(benchmarks ...costs) (x mix) {
	benchmarks = slices.DeleteFunc(slices.Clone(benchmarks), func(c costs) bool { return len(c) == 0 })
	weights, cost := map[string]float64{}, map[string]float64{}
	for _, files := range benchmarks {
		total := 0.0
		for _, copies := range files {
			total += copies[0] * float64(len(copies))
		}
		for hash, copies := range files {
			weights[hash] += copies[0] * float64(len(copies)) / max(total, 1) / float64(len(benchmarks))
			cost[hash] = max(copies[0], 1)
		}
	}
	// In a fixed order, so that the same comparison has the same digits.
	for _, hash := range slices.Sorted(maps.Keys(weights)) {
		x.weights, x.perInstruction = x.weights+square(weights[hash]), x.perInstruction+square(weights[hash]/cost[hash])
	}
	return x
}

// of gives the deviation of a figure that has this mix, these trials and these earlier steps.
func (m noiseModel) of(stat measure.Metric, x mix, trials, steps []float64) float64 {
	expected := x.floor()
	// A step far beyond the floor was a real change, however many of them there are.
	const realFrom, mostOverFloor = 4, 2
	if steps = slices.DeleteFunc(slices.Clone(steps), func(step float64) bool { return math.Abs(step) > realFrom*expected }); len(steps) >= fewestSteps {
		// This errs on the high side by 1.5 standard errors, which matters for a short history.
		expected = min(rootMeanSquare(steps)*(1+1.5/math.Sqrt(2*float64(len(steps)))), mostOverFloor*expected)
	}
	return stat.Noise * max(expected, x.deviation(m.trialAll, max(m.trialOne, rootMeanSquare(trials)), 0))
}

func (m noiseModel) ofFile(stat measure.Metric, hash string, cost float64) float64 {
	return m.of(stat, mix{1, 1 / square(max(cost, 1))}, m.byInput[hash], nil)
}

// thresholds returns a function from the earlier steps of each benchmark and,
// last, of the geomean, to their thresholds in the same order.
func (m noiseModel) thresholds(stat measure.Metric, names []string, benchmarks []costs) func(steps [][]float64) []float64 {
	mixes, whole := make([]mix, len(names)), mixOf(benchmarks...)
	for i, files := range benchmarks {
		mixes[i] = mixOf(files)
	}
	return func(steps [][]float64) (thresholds []float64) {
		for i, name := range names {
			thresholds = append(thresholds, sigmas(len(names))*m.of(stat, mixes[i], m.byBenchmark[name], steps[i]))
		}
		return append(thresholds, sigmas(1)*m.of(stat, whole, nil, steps[len(names)]))
	}
}

// pastSteps orders the history as thresholds takes it.
func (m noiseModel) pastSteps(names []string) [][]float64 {
	steps := make([][]float64, len(names)+1)
	for _, step := range m.past {
		for i, name := range names {
			if moved, known := step.Benchmarks[name]; known {
				steps[i] = append(steps[i], moved)
			}
		}
		steps[len(names)] = append(steps[len(names)], step.Geomean)
	}
	return steps
}

// Thresholds gives a history the thresholds that a comparison in one of its configurations would have.
func Thresholds(stat measure.Metric, config *measure.Series) func(steps [][]float64) []float64 {
	benchmarks := make([]costs, len(config.Counts))
	for i, counts := range config.Counts {
		benchmarks[i] = costs{}
		// Equal counts stand for equal content.
		for _, count := range counts {
			key := strconv.FormatInt(count, 10)
			benchmarks[i][key] = append(benchmarks[i][key], float64(count))
		}
	}
	return newNoiseModel(measure.Diagnostics{LayoutRuns: config.LayoutRuns}).thresholds(stat, config.Benchmarks, benchmarks)
}

// broadTrials leaves out the layouts in which only a file or two were tried,
// for a question about just those.
func broadTrials(trials []measure.LayoutRun) []measure.LayoutRun {
	most := 0
	for _, trial := range trials {
		most = max(most, len(trial.Counts))
	}
	return slices.DeleteFunc(slices.Clone(trials), func(t measure.LayoutRun) bool { return 2*len(t.Counts) <= most })
}

func square(x float64) float64 { return x * x }

func rootMeanSquare(values []float64) float64 {
	sum := 0.0
	for _, value := range values {
		sum += square(value)
	}
	return math.Sqrt(sum / float64(max(len(values), 1)))
}

// setNoise judges a count against a threshold in percent. A sampled figure has its own
// test, which must allow for the rows of its table.
func (c *Change) setNoise(threshold float64, rows int) {
	switch {
	case c.Test != nil:
		c.Significant = c.Test.Significant && c.Test.P*float64(rows) < benchmath.DefaultThresholds.CompareAlpha
	case c.Percent != nil:
		c.Noise, c.Significant = &threshold, math.Abs(*c.Percent) > threshold
	}
}
