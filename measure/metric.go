package measure

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// A Metric is a quantity that a comparison can be about.
type Metric struct {
	Name string
	Unit Unit
	// Noise is how much more a count moves between builds than instructions do. Sizes have none.
	Noise float64

	// Of reads it from a measurement, where it may be nil. Or else
	// OfSample reads it from a native run.
	Of       func(Measurement) *int64
	OfSample func(Sample) int64

	NeedsHardware bool
	NeedsObjects  bool
}

// A Unit says what a Stat's numbers mean, and how those of files combine.
type Unit int

const (
	Events      Unit = iota
	Nanoseconds      // summed, as events are
	PeakBytes        // the largest counts
	OutputBytes      // summed over a benchmark's links, or without links over its files
)

// Instructions is the default stat, and the one that every counter gives.
var Instructions = Metric{Name: "instructions", Noise: 1, Of: func(m Measurement) *int64 { return m.Instructions }}

// Metrics are the values of --stat, the default first.
var Metrics = []Metric{
	Instructions,
	{Name: "cycles", Noise: 24, Of: func(m Measurement) *int64 { return m.Cycles }, NeedsHardware: true},
	{Name: "branches", Noise: 1, Of: func(m Measurement) *int64 { return m.Branches }, NeedsHardware: true},
	{Name: "branch-misses", Noise: 9, Of: func(m Measurement) *int64 { return m.BranchMisses }, NeedsHardware: true},
	{Name: "wall-time", Unit: Nanoseconds, OfSample: func(s Sample) int64 { return s.WallTime }},
	{Name: "task-clock", Unit: Nanoseconds, OfSample: func(s Sample) int64 { return s.TaskClock }},
	{Name: "max-rss", Unit: PeakBytes, OfSample: func(s Sample) int64 { return s.MaxRSS }},
	{Name: "size-text", Unit: OutputBytes, Of: func(m Measurement) *int64 { return m.SizeText }, NeedsObjects: true},
	{Name: "size-data", Unit: OutputBytes, Of: func(m Measurement) *int64 { return m.SizeData }, NeedsObjects: true},
	{Name: "size-bss", Unit: OutputBytes, Of: func(m Measurement) *int64 { return m.SizeBSS }, NeedsObjects: true},
	{Name: "size-total", Unit: OutputBytes, Of: sizeTotal, NeedsObjects: true},
	{Name: "size-file", Unit: OutputBytes, Of: func(m Measurement) *int64 { return m.OutputSize }},
}

func sizeTotal(m Measurement) *int64 {
	if m.SizeText == nil {
		return nil
	}
	return new(*m.SizeText + *m.SizeData + *m.SizeBSS)
}

// MetricNames lists the Stats.
func MetricNames() (names []string) {
	for _, stat := range Metrics {
		names = append(names, stat.Name)
	}
	return names
}

// MetricNamed also takes perf's spelling, instructions:u.
func MetricNamed(name string) (Metric, error) {
	i := slices.Index(MetricNames(), strings.TrimSuffix(name, ":u"))
	if i < 0 {
		return Metric{}, fmt.Errorf("unknown stat %q; choose from %s", name, strings.Join(MetricNames(), ", "))
	}
	return Metrics[i], nil
}

// Covers reports whether one of a benchmark's inputs is part of the benchmark's total.
// A program's size is that of its links alone, and not of its objects too.
func (m Metric) Covers(in Input, benchmark []Input) bool {
	return m.Unit != OutputBytes || in.IsLink || !benchmark[len(benchmark)-1].IsLink
}

// Combine adds one input's value to a total. Floats hold counts exactly up to 9e15.
func (m Metric) Combine(total, value float64) float64 {
	if m.Unit == PeakBytes {
		return max(total, value)
	}
	return total + value
}

// Sums returns each benchmark's total, over the measurements that have the metric.
func (m Metric) Sums(inputs []Input, byInput map[string]Measurement) (sums Sums) {
	for _, benchmark := range Benchmarks(inputs) {
		sum := int64(NoSum)
		for _, in := range benchmark {
			if m.Of == nil || !m.Covers(in, benchmark) {
				continue
			}
			if value := m.Of(byInput[in.Hash]); value != nil {
				sum = int64(m.Combine(float64(max(sum, 0)), float64(*value)))
			}
		}
		sums = append(sums, sum)
	}
	return sums
}

// Geomean returns the geometric mean of values that are above zero.
func Geomean(values []float64) float64 {
	logSum := 0.0
	for _, value := range values {
		logSum += math.Log(value)
	}
	return math.Exp(logSum / float64(len(values)))
}
