package trend

import (
	"math"
	"slices"
)

// A signal is one benchmark, or the geomean, over a segment. Each step is a log ratio, or NaN if it is unknown.
//
// The steps and their thresholds are net of layout, where that is known.
type signal struct {
	benchmark              string  // empty for the geomean
	limit                  float64 // in percent, as the thresholds are
	steps                  []float64
	thresholds             []float64
	exact, exactThresholds []float64
}

func newSignal(benchmark string, limit float64, points int) signal {
	values := func() []float64 { return make([]float64, points) }
	return signal{benchmark, limit, values(), values(), values(), values()}
}

// threshold is that of the sum of the steps after from, up to to, without those that are left out.
//
// Layout noise belongs to a build and not to a step, so it does not accumulate: two commits that are far apart have
// the exact threshold of two neighbours, with one more variance for each step left out. What is left in net steps may.
func (s signal) threshold(from, to int, leftOut []bool) float64 {
	variances, accumulated := 1.0, 0.0
	for i := from + 1; i <= to; i++ {
		if leftOut != nil && leftOut[i] {
			variances++
		}
		accumulated = math.Hypot(accumulated, s.thresholds[i])
	}
	return min(accumulated, s.exactThresholds[to]*math.Sqrt(variances))
}

// sum adds the known steps after from, up to to, without those that are left out.
func sum(steps []float64, from, to int, leftOut []bool) (total float64) {
	for i := from + 1; i <= to; i++ {
		if isKnown(steps[i]) && (leftOut == nil || !leftOut[i]) {
			total += steps[i]
		}
	}
	return total
}

func isKnown(step float64) bool { return !math.IsNaN(step) }

func percent(step float64) float64 { return 100 * math.Expm1(step) }

func (s signal) significant(i int) bool { return math.Abs(percent(s.steps[i])) > s.thresholds[i] }

// matters is the rule by which a comparison is a regression or an improvement.
func (s signal) matters(i int) bool {
	size := math.Abs(percent(s.steps[i]))
	return size >= s.limit && size > s.thresholds[i]
}

// levels returns the cumulative sums of the steps, without those that are left out.
func (s signal) levels(leftOut func(int) bool) []float64 {
	levels := make([]float64, len(s.steps))
	for i := 1; i < len(levels); i++ {
		levels[i] = levels[i-1]
		if isKnown(s.steps[i]) && (leftOut == nil || !leftOut(i)) {
			levels[i] += s.steps[i]
		}
	}
	return levels
}

// A median over window commits is robust against a build or two with an odd layout.
const (
	window    = 5
	minPoints = 3
)

func median(values []float64) float64 {
	var buffer [window]float64
	sorted := append(buffer[:0], values...)
	slices.Sort(sorted)
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

// searchFactor raises a threshold to allow for multiple comparisons.
const searchFactor = 1.5

// minLimitFraction is the fraction of a limit below which no step is a change point.
const minLimitFraction = 0.25

// persists reports whether a step is well above the noise, and shifts the median of the commits around it.
func (s signal) persists(levels []float64, i int) bool {
	if size := math.Abs(percent(s.steps[i])); !(size > max(searchFactor*s.thresholds[i], minLimitFraction*s.limit)) {
		return false
	}
	before, after := levels[max(0, i-window):i], levels[i:min(len(levels), i+window)]
	if len(before) < minPoints || len(after) < minPoints {
		return false
	}
	return math.Copysign(1, s.steps[i])*percent(median(after)-median(before)) > s.thresholds[i]
}

// A drift is a rise or a fall from one point to a later one.
type drift struct {
	start, end int
	size       float64
	signal     signal // in which it was found
}

func (s drift) overlaps(other drift) bool {
	return s.start < other.end && other.start < s.end && (s.size > 0) == (other.size > 0)
}

// exactly returns the signal with nothing taken out for layout.
func (s signal) exactly() signal {
	s.steps, s.thresholds = s.exact, s.exactThresholds
	return s
}

// overexcused reports that some steps together put more down to layout than it can do, since it does not accumulate.
func (s signal) overexcused(from, to int, leftOut []bool) bool {
	excused := sum(s.exact, from, to, leftOut) - sum(s.steps, from, to, leftOut)
	return math.Abs(percent(excused)) > s.exactly().threshold(from, to, leftOut)
}

// netAndExactDrifts also finds a creep in functions that layout moves, of which each step alone is excused.
func (s signal) netAndExactDrifts(changePoints []bool) []drift {
	found := s.drifts(changePoints)
	if slices.EqualFunc(s.steps, s.exact, func(a, b float64) bool { return a == b || !isKnown(a) }) {
		return found
	}
	for _, exact := range s.exactly().drifts(changePoints) {
		if s.overexcused(exact.start, exact.end, changePoints) {
			found = append(slices.DeleteFunc(found, exact.overlaps), exact)
		}
	}
	return found
}

// drifts finds each rise and fall that matters and takes several steps, once the change points
// are removed. A drift ends where the smoothed level turns back by as much as would matter.
func (s signal) drifts(changePoints []bool) (found []drift) {
	levels := s.levels(func(i int) bool { return changePoints[i] })
	smooth := make([]float64, len(levels))
	for i := range levels {
		radius := min(window/2, i, len(levels)-1-i)
		smooth[i] = median(levels[i-radius : i+radius+1])
	}
	minSize := func(i int) float64 { return max(s.limit, searchFactor*s.thresholds[i]) / 100 }
	add := func(start, end int) {
		// Trim the plateau at each end, in which the extreme may lie anywhere.
		slack := s.thresholds[end] / 100 / 2
		from, to := start, end
		for i := start; i < end; i++ {
			if math.Abs(smooth[i]-smooth[start]) <= slack {
				from = i
			}
		}
		for i := end; i > from; i-- {
			if math.Abs(smooth[i]-smooth[end]) <= slack {
				to = i
			}
		}
		noise := searchFactor * s.threshold(from, to, changePoints) / 100
		if size := levels[to] - levels[from]; to-from >= minPoints && math.Abs(size) > noise {
			found = append(found, drift{from, to, size, s})
		}
	}
	low, high, direction := 0, 0, 0
	for i, level := range smooth {
		if level < smooth[low] && direction <= 0 {
			low = i
		}
		if level > smooth[high] && direction >= 0 {
			high = i
		}
		switch {
		case direction <= 0 && level-smooth[low] > minSize(i):
			if direction < 0 {
				add(high, low)
			}
			high, direction = i, 1
		case direction >= 0 && smooth[high]-level > minSize(i):
			if direction > 0 {
				add(low, high)
			}
			low, direction = i, -1
		}
	}
	if direction != 0 {
		add(min(low, high), max(low, high))
	}
	return found
}
