package compare

import (
	"math"
	"slices"

	"tracker/bench"
)

// The floors are standard deviations of the difference between two builds that
// do the same work, in percent. docs/verdicts.md has the measurements.
const (
	commonFloor = 0.022 // shared by all files, so no sum averages it out
	fileFloor   = 0.1   // of one file, apart from that
)

// falseAlarms is the chance that noise makes any row of a table significant.
const falseAlarms = 0.001

// sigmas gives the standard deviations that a figure must exceed, as one of so many.
func sigmas(figures int) float64 {
	return math.Sqrt2 * math.Erfcinv(falseAlarms/float64(max(figures, 1)))
}

// Noise says where a pipeline's thresholds come from.
type Noise struct {
	// Trials is the number of counts that were repeated with moved addresses.
	Trials int `json:"trials"`
	// History is the number of earlier steps that replace the floor, or 0.
	History int `json:"history"`
}

// A noiseModel gives the standard deviation of a change, in percent.
type noiseModel struct {
	Noise
	trialAll, trialOne   float64              // what moved addresses did to a sum, and to one file
	byBenchmark, byInput map[string][]float64 // the same for each file, since some are far noisier than the rest
	past                 []bench.PastStep
}

// fewestSteps is how much history it takes to replace the floor.
const fewestSteps = 16

func newNoiseModel(e bench.Evidence) (m noiseModel) {
	m.byBenchmark, m.byInput = map[string][]float64{}, map[string][]float64{}
	var singles, means []float64
	for _, trial := range e.Trials {
		sum := 0.0
		for _, counts := range trial.Counts {
			moved, in := *percent(float64(counts.Usual), float64(counts.Moved)), counts.Input
			m.byBenchmark[in.Benchmark], m.byInput[in.Hash] = append(m.byBenchmark[in.Benchmark], moved), append(m.byInput[in.Hash], moved)
			singles, sum = append(singles, moved), sum+moved
		}
		means = append(means, sum/float64(len(trial.Counts)))
	}
	m.Trials, m.trialOne = len(singles), rootMeanSquare(singles)
	if m.Trials > 0 {
		// This is to be a lower bound, so it takes off what the files' own noise could give a sample's mean.
		m.trialAll = math.Sqrt(max(0, square(rootMeanSquare(means))-square(2*m.trialOne)*float64(len(means))/float64(m.Trials)))
	}
	if len(e.Past) >= fewestSteps {
		m.History, m.past = len(e.Past), e.Past
	}
	return m
}

// of gives the deviation of a sum whose files have these squared weights in
// all and these trials, and that has these earlier steps.
func (m noiseModel) of(stat bench.Stat, squaredWeights float64, trials, steps []float64) float64 {
	deviation := func(common, file float64) float64 { return math.Sqrt(square(common) + square(file)*squaredWeights) }
	expected := deviation(commonFloor, fileFloor)
	if len(steps) >= fewestSteps {
		expected = spread(steps)
	}
	return stat.Noise * max(expected, deviation(m.trialAll, max(m.trialOne, rootMeanSquare(trials))))
}

func (m noiseModel) ofFile(stat bench.Stat, hash string) float64 {
	return m.of(stat, 1, m.byInput[hash], nil)
}

func (m noiseModel) ofBenchmark(stat bench.Stat, name string, squaredWeights float64) float64 {
	var steps []float64
	for _, step := range m.past {
		if moved, known := step.Benchmarks[name]; known {
			steps = append(steps, moved)
		}
	}
	return m.of(stat, squaredWeights, m.byBenchmark[name], steps)
}

func (m noiseModel) ofGeomean(stat bench.Stat, squaredWeights float64) float64 {
	var steps []float64
	for _, step := range m.past {
		steps = append(steps, step.Geomean)
	}
	return m.of(stat, squaredWeights, nil, steps)
}

// spread estimates the deviation of steps of which a few are real changes. It
// errs on the high side by 1.5 standard errors, which matters for a short history.
func spread(steps []float64) float64 {
	const outlier, medianToSigma = 5, 1.4826
	sizes := make([]float64, len(steps))
	for i, step := range steps {
		sizes[i] = math.Abs(step)
	}
	slices.Sort(sizes)
	// Most commits of a busy project move next to nothing, so the median alone would call a rebuild an outlier.
	bound := outlier * max(medianToSigma*sizes[len(sizes)/2], commonFloor)
	sizes = slices.DeleteFunc(sizes, func(size float64) bool { return size > bound })
	return rootMeanSquare(sizes) * (1 + 1.5/math.Sqrt(2*float64(len(sizes))))
}

func square(x float64) float64 { return x * x }

func rootMeanSquare(values []float64) float64 {
	sum := 0.0
	for _, value := range values {
		sum += square(value)
	}
	return math.Sqrt(sum / float64(max(len(values), 1)))
}

// setNoise judges a count against a threshold in percent. A sampled figure has its own test.
func (c *Change) setNoise(threshold float64) {
	switch {
	case c.Test != nil:
		c.Significant = c.Test.Significant
	case c.Percent != nil:
		c.Noise, c.Significant = &threshold, math.Abs(*c.Percent) > threshold
	}
}
