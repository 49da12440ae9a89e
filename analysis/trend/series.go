package trend

import (
	"math"
	"slices"
)

// A series is one benchmark, or the geomean, between two breaks. Each step is
// the logarithm of a ratio, so that steps add up, or NaN if it is not known.
//
// Layout noise belongs to a build and not to a step, so it does not pile up:
// two commits that are far apart have the same threshold as two neighbours.
type series struct {
	benchmark  string
	limit      float64 // in percent, as the thresholds are
	steps      []float64
	thresholds []float64
}

func isKnown(step float64) bool { return !math.IsNaN(step) }

func percent(step float64) float64 { return 100 * math.Expm1(step) }

func (s series) significant(i int) bool { return math.Abs(percent(s.steps[i])) > s.thresholds[i] }

// matters is the rule by which a comparison is a regression or an improvement.
func (s series) matters(i int) bool {
	size := math.Abs(percent(s.steps[i]))
	return size >= s.limit && size > s.thresholds[i]
}

// levels adds up the steps, but for those that are left out.
func (s series) levels(leftOut func(int) bool) []float64 {
	levels := make([]float64, len(s.steps))
	for i := 1; i < len(levels); i++ {
		if levels[i] = levels[i-1]; isKnown(s.steps[i]) && (leftOut == nil || !leftOut(i)) {
			levels[i] += s.steps[i]
		}
	}
	return levels
}

// A median over so many commits is not moved by a build or two with an odd layout.
const (
	window       = 5
	fewestInView = 3
)

func median(values []float64) float64 {
	var buffer [window]float64
	sorted := append(buffer[:0], values...)
	slices.Sort(sorted)
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

// searchFactor widens a threshold for the largest of many differences.
const searchFactor = 1.5

// smallShare is the part of a limit below which no step is a change point.
const smallShare = 0.25

// lasts reports whether a step is clear of the noise, and the commits from it on stay apart from those before it.
func (s series) lasts(levels []float64, i int) bool {
	if size := math.Abs(percent(s.steps[i])); !(size > max(searchFactor*s.thresholds[i], smallShare*s.limit)) {
		return false
	}
	before, after := levels[max(0, i-window):i], levels[i:min(len(levels), i+window)]
	if len(before) < fewestInView || len(after) < fewestInView {
		return false
	}
	return math.Copysign(1, s.steps[i])*percent(median(after)-median(before)) > s.thresholds[i]
}

// A swing is a rise or a fall from one point to a later one.
type swing struct {
	start, end int
	size       float64
}

func (s swing) overlaps(other swing) bool {
	return s.start < other.end && other.start < s.end && (s.size > 0) == (other.size > 0)
}

// swings finds each rise and fall that matters and takes several steps, apart from the
// change points. One ends where the level turns back by as much as would matter.
func (s series) swings(changePoints []bool) (found []swing) {
	levels := s.levels(func(i int) bool { return changePoints[i] })
	smooth := make([]float64, len(levels))
	for i := range levels {
		reach := min(window/2, i, len(levels)-1-i)
		smooth[i] = median(levels[i-reach : i+reach+1])
	}
	least := func(i int) float64 { return max(s.limit, searchFactor*s.thresholds[i]) / 100 }
	add := func(start, end int) {
		// The extremes of two flat parts may lie anywhere in them.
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
		// Each change point that is taken out takes its own noise along, and that does pile up.
		noises := 1.0
		for _, takenOut := range changePoints[from+1 : to+1] {
			if takenOut {
				noises++
			}
		}
		noise := searchFactor * s.thresholds[end] / 100 * math.Sqrt(noises)
		if size := levels[to] - levels[from]; to-from >= fewestInView && math.Abs(size) > noise {
			found = append(found, swing{from, to, size})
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
		case direction <= 0 && level-smooth[low] > least(i):
			if direction < 0 {
				add(high, low)
			}
			high, direction = i, 1
		case direction >= 0 && smooth[high]-level > least(i):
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
