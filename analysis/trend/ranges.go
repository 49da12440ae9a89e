package trend

import (
	"cmp"
	"math"
	"slices"

	"tracker/measure"
)

// own returns the ranges that lie in the segment, with their ends counted from its start.
func (s segment) own(ranges []measure.Range) (own []measure.Range) {
	for _, r := range ranges {
		r.First, r.Last = r.First-s.start, r.Last-s.start
		if r.First >= 0 && r.Last < len(s.points) {
			own = append(own, r)
		}
	}
	return own
}

// overall returns the geomean's exact and net log ratios over a range, and the threshold of the net one.
// The steps tell what layout explains only if they add up to the range, and so are over the same files.
func (s segment) overall(r measure.Range) (exact, net, threshold float64) {
	const rounding = 1e-9
	geomean, from, to := s.geomean(), r.First, r.Last
	exact = r.Steps()[len(s.signals)-1]
	excused := sum(geomean.exact, from, to, nil) - sum(geomean.steps, from, to, nil)
	if exact == 0 || math.Abs(exact-sum(geomean.exact, from, to, nil)) > rounding || geomean.overexcused(from, to, nil) {
		geomean, excused = geomean.exactly(), 0
	}
	return exact, exact - excused, geomean.threshold(from, to, nil)
}

// findMissedChangePoints finds the changes that no step has, since they are in files that failed at the time.
func (s segment) findMissedChangePoints(returns []measure.Range) {
	for _, r := range returns {
		direct := r.Steps()
		var moved []int
		for b, own := range s.signals {
			least := max(own.limit, own.exactThresholds[r.Last])
			missed := direct[b] - sum(own.exact, r.First, r.Last, nil)
			if missed*direct[b] > 0 && min(math.Abs(percent(missed)), math.Abs(percent(direct[b]))) > least {
				moved = append(moved, b)
			}
		}
		if moved == nil {
			continue
		}
		most := len(s.signals) - 1
		if !slices.Contains(moved, most) {
			most = slices.MaxFunc(moved, func(a, b int) int { return cmp.Compare(math.Abs(direct[a]), math.Abs(direct[b])) })
		}
		step := s.step(s.points[r.Last])
		step.ChangePoint, step.Moved = true, s.movedBenchmarks(r.Last)
		for _, b := range moved {
			if name := s.signals[b].benchmark; name != "" {
				step.Moved[name] = percent(direct[b])
			}
		}
		s.changePoints = append(s.changePoints, &Shift{Move: Move{
			Event: s.event(s.points[r.First], s.points[r.Last]), Benchmark: s.signals[most].benchmark,
			Percent: percent(direct[most]), Net: s.net(direct[most], s.signals[most].exactThresholds[r.Last]),
		}})
	}
}
