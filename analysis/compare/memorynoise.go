package compare

import (
	"math"

	"tracker/measure"
)

// Floors are standard deviations of the difference between two builds that do the same work.
type floors struct {
	common, file float64 // in percent: the part that no geomean averages out, and each file's own
	fixed        float64 // each file's too, in the metric's unit
	tail         float64 // the least for one file or benchmark, in that unit, up to 1%
	geomeanZ     float64 // the critical value
}

// memoryFloors are by metric. When pointers hash differently, memory is freed in another order, and leaves other
// holes in the heap. docs/memory.md has the measurements. The tail is for the one file in a thousand of CTMark that
// moves by 300 KiB.
var memoryFloors = map[string]floors{
	measure.PeakMemory.Name:  {common: 0.02, file: 0.3, fixed: 8 << 10, tail: 100 << 10, geomeanZ: onePercentZ},
	measure.Allocations.Name: {common: 0.002, file: 0.008, fixed: 5, geomeanZ: zScore(1)},
}

const (
	// onePercentZ allows ten times the usual false alarms, for a geomean whose limit is far beyond its noise.
	onePercentZ = 2.576
	// longTail widens the threshold of one file: now and then a large block finds no hole. A mean has no such tail.
	longTail = 1.5
)

// A memoryNoise gives the standard deviations of changes in peak memory or allocations, in percent.
type memoryNoise struct {
	floors
	byInput      map[string][]float64 // the changes in the layout runs
	mostScatter  float64
	layoutCounts int
}

// newMemoryNoise reports false for any other metric.
func newMemoryNoise(metric measure.Metric, runs []measure.LayoutRun) (memoryNoise, bool) {
	own, ok := memoryFloors[metric.Name]
	if !ok {
		return memoryNoise{}, false
	}
	m := memoryNoise{floors: own, byInput: map[string][]float64{}, mostScatter: 3 * own.file}
	var changes []float64
	for _, run := range broadLayoutRuns(runs) {
		m.layoutCounts += len(run.Counts)
		for _, count := range run.Counts {
			if c := NewChange(metric.Of(count.Measured[0]), metric.Of(count.Measured[1])); c.Percent != nil {
				m.byInput[count.Input.Hash] = append(m.byInput[count.Input.Hash], *c.Percent)
				changes = append(changes, *c.Percent)
			}
		}
	}
	// Layout runs raise the floor only for a corpus that they show to be noisier, by two standard errors.
	m.file = max(m.file, rms(changes)/(1+2/math.Sqrt(2*float64(max(len(changes), 1)))))
	return m, true
}

// ownStddev is the part of a file's standard deviation that is independent of other files.
func (m memoryNoise) ownStddev(value int64) float64 {
	return math.Hypot(m.file, 100*m.fixed/float64(max(value, 1)))
}

// loneStddev is ownStddev for a figure that is not averaged with others.
func (m memoryNoise) loneStddev(value int64) float64 {
	return max(longTail*m.ownStddev(value), min(100*m.tail/float64(max(value, 1)), 1))
}

func (m memoryNoise) fileStddev(hash string, value int64) float64 {
	return max(math.Hypot(m.common, m.loneStddev(value)), rms(m.byInput[hash]))
}

// thresholds returns those of each benchmark and, last, of the geomean. A benchmark is taken to be as noisy as one
// file, which a peak is, and a sum is at most.
func (m memoryNoise) thresholds(benchmarks measure.Sums) (all []Threshold) {
	add := func(z, ownStddev float64) {
		stddev := math.Hypot(m.common, ownStddev)
		all = append(all, Threshold{z: z, exact: stddev, netFloor: stddev})
	}
	var variance, count float64
	for _, value := range benchmarks {
		add(zScore(len(benchmarks)), m.loneStddev(value))
		if value > 0 {
			variance += square(m.ownStddev(value))
			count++
		}
	}
	add(m.geomeanZ, math.Sqrt(variance)/max(count, 1))
	return all
}

// scatter is the geomean's threshold by how far the benchmarks disagree, which shows a tail that the layout runs
// missed. It is bounded, since a real change in a few benchmarks makes them disagree too.
func (m memoryNoise) scatter(benchmarks []Benchmark) float64 {
	var changes []float64
	mean := 0.0
	for _, b := range benchmarks {
		if b.Percent != nil {
			changes = append(changes, *b.Percent)
			mean += *b.Percent
		}
	}
	n := float64(len(changes))
	for i := range changes {
		changes[i] -= mean / n
	}
	return min(m.geomeanZ*rms(changes)/math.Sqrt(max(n-1, 1)), m.mostScatter)
}

func (m memoryNoise) ofFile(file File, _ float64, files int) Threshold {
	return Threshold{z: zScore(files), exact: m.fileStddev(file.hash, OrZero(file.From))}
}

func (m memoryNoise) ofTotals(benchmarks []Benchmark, _ []fileCosts) []Threshold {
	sums := make(measure.Sums, len(benchmarks))
	for i, b := range benchmarks {
		if b.Percent != nil {
			sums[i] = *b.From
		}
	}
	all := m.thresholds(sums)
	if geomean, scatter := &all[len(benchmarks)], m.scatter(benchmarks); scatter > geomean.Exact() {
		*geomean = Threshold{z: 1, exact: scatter}
	}
	return all
}

func (m memoryNoise) source() Noise { return Noise{LayoutCounts: m.layoutCounts} }
