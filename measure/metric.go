package measure

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// A Metric is a quantity that can be compared. The flag --stat names one.
type Metric struct {
	Name string
	Unit Unit
	// Noise is the standard deviation between builds, relative to that of instructions. It is 0 for sizes.
	// For hardware counters it is the ratio of the standard deviations that llvm-compile-time-tracker publishes.
	// Peak memory and allocations have floors of their own, and this only says that they have noise.
	Noise float64

	// One of these is set. Of returns nil for a measurement that lacks the metric.
	Of       func(Measurement) *int64
	OfSample func(Sample) int64

	NeedsHardware bool
	NeedsObjects  bool
	NeedsProfiles bool // only a counter that gives profiles gives it
}

// A Unit says what a metric's values mean, and how the values of files combine.
type Unit int

const (
	Events      Unit = iota
	Nanoseconds      // summed, as events are
	PeakBytes        // the maximum is taken
	OutputBytes      // summed over a benchmark's links, or without links over its files
)

// Instructions is the default metric, and the one that every counter gives.
var Instructions = Metric{Name: "instructions", Noise: 1, Of: func(m Measurement) *int64 { return m.Instructions }}

// The metrics of memory that come with a count.
var (
	PeakMemory = Metric{Name: "peak-memory", Unit: PeakBytes, Noise: 1, NeedsProfiles: true,
		Of: func(m Measurement) *int64 { return m.PeakMemory }}
	Allocations = Metric{Name: "allocations", Noise: 1, NeedsProfiles: true,
		Of: func(m Measurement) *int64 { return m.Allocations }}
)

// Metrics are the values of --stat, the default first.
var Metrics = []Metric{
	Instructions,
	PeakMemory,
	Allocations,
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

func (m Metric) Is(other Metric) bool { return m.Name == other.Name }

func sizeTotal(m Measurement) *int64 {
	if m.SizeText == nil {
		return nil
	}
	return new(*m.SizeText + *m.SizeData + *m.SizeBSS)
}

func MetricNames() (names []string) {
	for _, m := range Metrics {
		names = append(names, m.Name)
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

// Sums returns each benchmark's total, over the measurements that have the metric. A benchmark has none if a count
// lacks a metric of the tool's work, since part of a total would look like a fall.
func (m Metric) Sums(inputs []Input, byInput map[string]Measurement) (sums Sums) {
	for _, benchmark := range Benchmarks(inputs) {
		sum := int64(NoSum)
		for _, in := range benchmark {
			if m.Of == nil || !m.Covers(in, benchmark) {
				continue
			}
			if value := m.Of(byInput[in.Hash]); value != nil {
				sum = int64(m.Combine(float64(max(sum, 0)), float64(*value)))
			} else if m.Unit != OutputBytes && byInput[in.Hash].Status == OK {
				sum = NoSum
				break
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

// Sums hold a metric's total for each benchmark, over the inputs that succeeded.
type Sums []int64

// NoSum stands for a benchmark that has no such input.
const NoSum = -1

// Encode gives the form that Scan reads from the database.
func (sums Sums) Encode() (encoded []byte) {
	for _, sum := range sums {
		encoded = binary.AppendUvarint(encoded, uint64(sum-NoSum))
	}
	return encoded
}

func (sums *Sums) Scan(column any) error {
	encoded, _ := column.([]byte)
	*sums = make(Sums, 0, len(encoded)/4)
	for len(encoded) > 0 {
		number, size := binary.Uvarint(encoded)
		if size <= 0 {
			return errors.New("the stored sums of a commit are damaged")
		}
		*sums, encoded = append(*sums, int64(number)+NoSum), encoded[size:]
	}
	return nil
}

// Geomean is over the benchmarks whose sums are above zero, or nil if there are none.
func (sums Sums) Geomean() *int64 {
	var positive []float64
	for _, sum := range sums {
		if sum > 0 {
			positive = append(positive, float64(sum))
		}
	}
	if positive == nil {
		return nil
	}
	return new(int64(math.Round(Geomean(positive))))
}

// LogRatios returns log(to/from) for each benchmark and, last, for the geomean.
// A benchmark that is not above zero on both sides has NaN.
func LogRatios(benchmarks int, from, to Sums) []float64 {
	steps := make([]float64, benchmarks, benchmarks+1)
	var sum, count float64
	for i := range steps {
		steps[i] = math.NaN()
		if from != nil && from[i] > 0 && to[i] > 0 {
			steps[i] = math.Log(float64(to[i]) / float64(from[i]))
			sum += steps[i]
			count++
		}
	}
	return append(steps, sum/count)
}
