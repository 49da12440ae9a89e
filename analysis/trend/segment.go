package trend

import (
	"math"
	"slices"

	"tracker/analysis/compare"
	"tracker/measure"
)

// An analyzer works on one track. Analyzers run concurrently, so each writes only its own Step of a commit.
type analyzer struct {
	history *measure.History
	limits  compare.Overrides
	index   int
	commits []*CommitResult

	summary              Pipeline
	changePoints, drifts []*Shift
	breaks               []*Break
	fileFailures         []*FileFailure
}

// A segment is the points between two breaks. It has a signal for each benchmark and, last, for the geomean.
type segment struct {
	*analyzer
	start   int // in the track's points
	points  []measure.TrackPoint
	signals []signal
}

func (a *analyzer) analyze() {
	track := a.history.Tracks[a.index]
	points := track.Points
	newest := points[len(points)-1].Series
	a.summary = Pipeline{Name: newest.Pipeline, Corpus: newest.Corpus, Counter: newest.CounterName}
	a.findFileFailures(points)
	var exact, net, noise float64
	start := 0
	for last := range points {
		if last+1 < len(points) && points[last+1].Series == points[last].Series {
			continue
		}
		s := a.newSegment(start, points[start:last+1])
		s.describeSteps()
		s.findChangePoints()
		s.findMissedChangePoints(s.own(track.Returns))
		s.findDrifts()
		if start > 0 {
			a.addBreak(points[start-1], s.points)
		}
		for _, whole := range s.own(track.Wholes) {
			ownExact, ownNet, threshold := s.overall(whole)
			if !isKnown(ownExact) {
				continue
			}
			exact, net, noise = exact+ownExact, net+ownNet, math.Hypot(noise, threshold)
			a.summary.Percent, a.summary.Net = new(percent(exact)), a.net(net, noise)
			a.summary.Significant = math.Abs(percent(net)) > noise
		}
		start = last + 1
	}
}

// net returns nil for a metric that has no net change.
func (a *analyzer) net(logRatio, threshold float64) *compare.Net {
	if !a.history.Metric.Is(measure.Instructions) {
		return nil
	}
	return &compare.Net{Percent: percent(logRatio), Noise: threshold}
}

func (a *analyzer) addBreak(before measure.TrackPoint, after []measure.TrackPoint) {
	first := after[0]
	if first.Bridge {
		first = after[1]
	} else {
		a.summary.StepsLeftOut++
	}
	a.step(first).Break = first.Series.Differences(before.Series)
	a.breaks = append(a.breaks, &Break{a.event(before, first), a.step(first).Break})
}

func (a *analyzer) step(p measure.TrackPoint) *Step { return &a.commits[p.At].Pipelines[a.index] }

func (a *analyzer) event(from, to measure.TrackPoint) Event {
	old, c := a.commits[from.At], a.commits[to.At]
	return Event{
		Pipeline: a.summary.Name, Corpus: to.Series.Corpus, Name: c.Name, Commit: c.Commit, Subject: c.Subject,
		From: old.Commit, FromName: old.Name, Commits: a.distance(from, to), At: to.At,
	}
}

func (a *analyzer) distance(from, to measure.TrackPoint) int {
	return a.history.Commits[from.At].Depth - a.history.Commits[to.At].Depth
}

func (s segment) geomean() signal { return s.signals[len(s.signals)-1] }

func (a *analyzer) newSegment(start int, points []measure.TrackPoint) segment {
	s := segment{analyzer: a, start: start, points: points}
	addSignal := func(name string, limit float64) {
		s.signals = append(s.signals, newSignal(name, limit, len(points)))
	}
	benchmarkLimit, geomeanLimit := a.limits.Over(points[0].Series.Limits).OfSums(a.history.Metric.Name)
	for _, name := range points[0].Series.Benchmarks {
		addSignal(name, benchmarkLimit)
	}
	addSignal("", geomeanLimit)
	for i, p := range points {
		for b, step := range p.Steps() {
			s.signals[b].exact[i] = step
		}
	}
	s.setThresholds()
	return s
}

// setThresholds gives each block of commits the noise of the steps nearest to it.
func (s segment) setThresholds() {
	var usable []int
	for i := 1; i < len(s.points); i++ {
		old, p := s.points[i-1], s.points[i]
		if s.distance(old, p) == 1 && old.KeyID != p.KeyID && old.Failed == p.Failed {
			usable = append(usable, i)
		}
	}
	past := make([][]float64, len(s.signals))
	thresholds := compare.Thresholds(s.history.Metric, s.points[0].Series, s.points[0].Sums)
	for start := 0; start < len(s.points); start += measure.NoiseSteps {
		first, _ := slices.BinarySearch(usable, start)
		first = max(0, min(first, len(usable)-measure.NoiseSteps))
		for b, own := range s.signals {
			past[b] = past[b][:0]
			for _, i := range usable[first:min(len(usable), first+measure.NoiseSteps)] {
				if isKnown(own.exact[i]) {
					past[b] = append(past[b], percent(own.exact[i]))
				}
			}
		}
		block := thresholds(past)
		for i := start; i < min(len(s.points), start+measure.NoiseSteps); i++ {
			s.setNet(i, block)
		}
	}
}

// setNet takes layout out of one step, as a comparison of its two commits would.
func (s segment) setNet(i int, thresholds []compare.Threshold) {
	effects := s.points[i].Effects
	if !thresholds[len(thresholds)-1].Trusts(effects.Geomean()) {
		effects = nil
	}
	for b, threshold := range thresholds {
		own := s.signals[b]
		own.steps[i], own.thresholds[i], own.exactThresholds[i] = own.exact[i], threshold.Exact(), threshold.Exact()
		if effects != nil {
			net := threshold.Net(percent(own.exact[i]), effects[b])
			own.steps[i], own.thresholds[i] = math.Log1p(net.Percent/100), net.Noise
		}
	}
}

func (s segment) describeSteps() {
	geomean := s.geomean()
	for i, p := range s.points {
		if p.Bridge {
			continue
		}
		step := s.step(p)
		step.FilesFailed = new(len(p.Failed.List()))
		if p.Failed == "" {
			step.Geomean = p.Sums.Geomean()
		}
		if i > 0 {
			step.From = &s.commits[s.points[i-1].At].Commit
			step.FailuresChanged = p.Failed != s.points[i-1].Failed
		}
		if isKnown(geomean.steps[i]) {
			step.GeomeanPercent = new(percent(geomean.exact[i]))
			step.GeomeanNet = s.net(geomean.steps[i], geomean.thresholds[i])
			step.Noise, step.Significant = &geomean.exactThresholds[i], geomean.significant(i)
		}
	}
}

// findChangePoints marks the steps that matter, then the smaller significant ones that persist.
func (s segment) findChangePoints() {
	geomean := &s.signals[len(s.signals)-1]
	moved := make([]*signal, len(s.points)) // the geomean if it matters, or else the benchmark that moved most
	for i := range s.points {
		for b := range s.signals {
			own := &s.signals[b]
			if own.matters(i) &&
				(moved[i] == nil || own == geomean || math.Abs(own.steps[i]) > math.Abs(moved[i].steps[i])) {
				moved[i] = own
			}
		}
	}
	levels := geomean.levels(func(i int) bool { return moved[i] != nil })
	for i, p := range s.points {
		// A size has no noise, and moves a little with most commits.
		if moved[i] == nil && s.history.Metric.Noise > 0 && geomean.persists(levels, i) {
			moved[i] = geomean
		}
		if own := moved[i]; own != nil {
			s.step(p).ChangePoint, s.step(p).Moved = true, s.movedBenchmarks(i)
			s.changePoints = append(s.changePoints, &Shift{Move: s.move(*own, i-1, i, nil)})
		}
	}
}

func (s segment) movedBenchmarks(i int) map[string]float64 {
	moved := map[string]float64{}
	for _, own := range s.signals[:len(s.signals)-1] {
		if own.significant(i) {
			moved[own.benchmark] = percent(own.steps[i])
		}
	}
	return moved
}

// findDrifts names a benchmark's drift only where the geomean's does not cover it.
func (s segment) findDrifts() {
	marked := make([]bool, len(s.points))
	for i, p := range s.points {
		marked[i] = i > 0 && s.step(p).ChangePoint
	}
	var overall []drift
	for _, own := range slices.Backward(s.signals) {
		for _, found := range own.netAndExactDrifts(marked) {
			if own.benchmark == "" {
				overall = append(overall, found)
			} else if slices.ContainsFunc(overall, found.overlaps) {
				continue
			}
			shift := &Shift{Move: s.move(found.signal, found.start, found.end, marked)}
			for i := found.start + 1; i <= found.end; i++ {
				if !marked[i] && own.significant(i) && own.steps[i]*found.size > 0 {
					shift.Steps = append(shift.Steps, s.move(own, i-1, i, nil))
				}
			}
			s.drifts = append(s.drifts, shift)
		}
	}
}

func (s segment) move(own signal, from, to int, leftOut []bool) Move {
	return Move{
		Event: s.event(s.points[from], s.points[to]), Benchmark: own.benchmark,
		Percent: percent(sum(own.exact, from, to, leftOut)),
		Net:     s.net(sum(own.steps, from, to, leftOut), own.threshold(from, to, leftOut)),
	}
}
