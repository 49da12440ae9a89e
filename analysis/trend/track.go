package trend

import (
	"math"
	"slices"

	"tracker/analysis/compare"
	"tracker/measure"
)

// A track is the work on one pipeline. It writes to its own step of each commit, and nothing else that is shared.
type track struct {
	history *measure.History
	limits  compare.Overrides
	index   int
	commits []*CommitResult

	summary              Pipeline
	changePoints, drifts []*Shift
	breaks               []*Break
}

// A stretch is the points between two breaks. It has a series for each benchmark, and last for the geomean.
type stretch struct {
	*track
	points []measure.TrackPoint
	series []series
}

func (t *track) judge() {
	points := t.history.Tracks[t.index].Points
	newest := points[len(points)-1].Series
	t.summary = Pipeline{Name: newest.Pipeline, Corpus: newest.Corpus, Counter: newest.CounterName}
	var total, noise float64
	for start, end := 0, 0; start < len(points); start = end {
		for end = start + 1; end < len(points) && points[end].Series == points[start].Series; {
			end++
		}
		s := t.newStretch(points[start:end])
		s.describeSteps()
		s.findChangePoints()
		s.findDrifts()
		if start > 0 {
			t.addBreak(points[start-1], s.points)
		}
		if geomean := s.geomean(); slices.ContainsFunc(geomean.steps, isKnown) {
			total, noise = total+geomean.levels(nil)[end-start-1], math.Hypot(noise, geomean.thresholds[end-start-1])
			t.summary.Percent, t.summary.Significant = new(percent(total)), math.Abs(percent(total)) > noise
		}
	}
}

func (t *track) addBreak(before measure.TrackPoint, after []measure.TrackPoint) {
	first := after[0]
	if first.Bridge {
		first = after[1]
	}
	t.step(first).Break = first.Series.Differences(before.Series)
	t.breaks = append(t.breaks, &Break{t.event(before, first), t.step(first).Break})
}

func (t *track) step(p measure.TrackPoint) *Step { return &t.commits[p.At].Pipelines[t.index] }

func (t *track) event(from, to measure.TrackPoint) Event {
	old, c := t.commits[from.At], t.commits[to.At]
	return Event{t.summary.Name, to.Series.Corpus, c.Name, c.Commit, c.Subject, old.Commit, old.Name, t.distance(from, to), to.At}
}

func (t *track) distance(from, to measure.TrackPoint) int {
	return t.history.Commits[from.At].Depth - t.history.Commits[to.At].Depth
}

func (s stretch) geomean() series { return s.series[len(s.series)-1] }

func (t *track) newStretch(points []measure.TrackPoint) stretch {
	s, limits := stretch{track: t, points: points}, t.limits.Over(points[0].Series.Limits)
	for _, name := range points[0].Series.Benchmarks {
		s.series = append(s.series, series{name, limits.Benchmark, make([]float64, len(points)), make([]float64, len(points))})
	}
	s.series = append(s.series, series{"", limits.Geomean, make([]float64, len(points)), make([]float64, len(points))})
	for i, p := range points {
		for b, step := range p.Steps() {
			s.series[b].steps[i] = step
		}
	}
	s.setThresholds()
	return s
}

// setThresholds gives each block of commits the noise of the steps nearest to it.
func (s stretch) setThresholds() {
	var usable []int
	for i := 1; i < len(s.points); i++ {
		if old, p := s.points[i-1], s.points[i]; s.distance(old, p) == 1 && old.KeyID != p.KeyID && old.Failed == p.Failed {
			usable = append(usable, i)
		}
	}
	past, thresholds := make([][]float64, len(s.series)), compare.Thresholds(s.history.Metric, s.points[0].Series)
	for start := 0; start < len(s.points); start += measure.NoiseSteps {
		first, _ := slices.BinarySearch(usable, start)
		first = max(0, min(first, len(usable)-measure.NoiseSteps))
		for b, own := range s.series {
			past[b] = past[b][:0]
			for _, i := range usable[first:min(len(usable), first+measure.NoiseSteps)] {
				if isKnown(own.steps[i]) {
					past[b] = append(past[b], percent(own.steps[i]))
				}
			}
		}
		for b, threshold := range thresholds(past) {
			for i := start; i < min(len(s.points), start+measure.NoiseSteps); i++ {
				s.series[b].thresholds[i] = threshold
			}
		}
	}
}

func (s stretch) describeSteps() {
	geomean := s.geomean()
	for i, p := range s.points {
		if p.Bridge {
			continue
		}
		step := s.step(p)
		if step.FilesFailed = new(len(p.Failed.List())); p.Failed == "" {
			step.Geomean = p.Sums.Geomean()
		}
		if i > 0 {
			step.From, step.FailuresChanged = &s.commits[s.points[i-1].At].Commit, p.Failed != s.points[i-1].Failed
		}
		if isKnown(geomean.steps[i]) {
			step.GeomeanPercent, step.Noise, step.Significant = new(percent(geomean.steps[i])), &geomean.thresholds[i], geomean.significant(i)
		}
	}
}

// findChangePoints marks the steps that matter, then the smaller significant ones that last.
func (s stretch) findChangePoints() {
	moved, geomean := make([]*series, len(s.points)), &s.series[len(s.series)-1]
	for i := range s.points {
		for b := range s.series {
			if own := &s.series[b]; own.matters(i) && (moved[i] == nil || own == geomean || math.Abs(own.steps[i]) > math.Abs(moved[i].steps[i])) {
				moved[i] = own
			}
		}
	}
	levels := geomean.levels(func(i int) bool { return moved[i] != nil })
	for i, p := range s.points {
		// A size has no noise, and moves a little with most commits.
		if moved[i] == nil && s.history.Metric.Noise > 0 && geomean.lasts(levels, i) {
			moved[i] = geomean
		}
		if own := moved[i]; own != nil {
			s.step(p).ChangePoint = true
			s.changePoints = append(s.changePoints, &Shift{Event: s.event(s.points[i-1], p), Benchmark: own.benchmark, Percent: percent(own.steps[i])})
		}
	}
}

// findDrifts names a benchmark's drift only where the geomean's does not cover it.
func (s stretch) findDrifts() {
	marked := make([]bool, len(s.points))
	for i, p := range s.points {
		marked[i] = i > 0 && s.step(p).ChangePoint
	}
	var overall []swing
	for _, own := range slices.Backward(s.series) {
		for _, found := range own.swings(marked) {
			if own.benchmark == "" {
				overall = append(overall, found)
			} else if slices.ContainsFunc(overall, found.overlaps) {
				continue
			}
			s.drifts = append(s.drifts, &Shift{Event: s.event(s.points[found.start], s.points[found.end]), Benchmark: own.benchmark, Percent: percent(found.size)})
		}
	}
}
