package trend

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"tracker/analysis/compare"
	"tracker/measure"
)

func newSeries(counter string) *measure.Series {
	c := &measure.Series{Benchmarks: []string{"a", "b", "c", "d", "e", "f", "g", "h", "i", "j"}, Limits: measure.DefaultLimits}
	c.Pipeline, c.Counter, c.Counts = "O3", counter, make([][]int64, len(c.Benchmarks))
	for file := range 300 {
		c.Counts[file/30] = append(c.Counts[file/30], 300e6+int64(file))
	}
	return c
}

// A shape gives the true cost of a benchmark at a commit, in percent above a base.
type shape func(commit, benchmark int) float64

// noisy adds the noise of rebuilding to a shape: σ 0.02% a step in the geomean, and more in a benchmark.
func noisy(seed uint64, commits int, cost shape) *measure.History {
	random, series := rand.New(rand.NewPCG(seed, 0)), newSeries("one")
	h := &measure.History{Metric: measure.Instructions, Tracks: []measure.Track{{Name: "O3"}}}
	var before measure.Sums
	for i := range commits {
		h.Commits = append(h.Commits, measure.HistoryCommit{LineCommit: measure.LineCommit{Commit: measure.Commit{Hash: fmt.Sprintf("%040d", i)}, Depth: commits - i}})
		var sums measure.Sums
		layout := 0.013 * random.NormFloat64()
		for b := range series.Benchmarks {
			sums = append(sums, int64(1e8*(100+cost(i, b)+layout+0.02*random.NormFloat64())))
		}
		h.Tracks[0].Points = append(h.Tracks[0].Points, measure.TrackPoint{Point: measure.Point{KeyID: int64(i), Sums: sums}, At: i, Series: series, From: before, To: sums})
		before = sums
	}
	h.Tracks[0].Wholes = []measure.Range{rangeOf(h, 0, commits-1)}
	return h
}

func rangeOf(h *measure.History, first, last int) measure.Range {
	points := h.Tracks[0].Points
	return measure.Range{First: first, Last: last, From: points[first].Sums, To: points[last].Sums}
}

func ramp(commit, from, to int, size float64) float64 {
	return size * min(1, max(0, float64(commit-from)/float64(to-from)))
}

type found struct {
	from, to  int
	benchmark string
	percent   float64
}

func matches(shifts []*Shift, wanted []found, slack int) bool {
	return slices.EqualFunc(shifts, wanted, func(s *Shift, want found) bool {
		near := func(a, b int) bool { return max(a-b, b-a) <= slack }
		return near(s.At-s.Commits, want.from) && near(s.At, want.to) && s.Benchmark == want.benchmark && math.Abs(s.Percent-want.percent) < 0.13
	})
}

func TestShapesAreFoundThroughNoise(t *testing.T) {
	for _, c := range []struct {
		name                 string
		commits              int
		cost                 shape
		changePoints, drifts []found
	}{
		{"nothing", 1000, func(int, int) float64 { return 0 }, nil, nil},
		{"one commit", 1, func(int, int) float64 { return 0 }, nil, nil},
		{"a step in a short history", 13, func(i, _ int) float64 { return ramp(i, 10, 11, 0.4) }, []found{{10, 11, "", 0.4}}, nil},
		{"a step at the tip", 50, func(i, _ int) float64 { return ramp(i, 48, 49, -0.3) }, []found{{48, 49, "", -0.3}}, nil},
		{"a revert", 50, func(i, _ int) float64 { return ramp(i, 19, 20, 1) - ramp(i, 20, 21, 1) }, []found{{19, 20, "", 1}, {20, 21, "", -1}}, nil},
		{"two benchmarks that cancel", 50, func(i, b int) float64 { return ramp(i, 19, 20, map[int]float64{1: 1, 2: -0.8}[b]) }, []found{{19, 20, "b", 1}}, nil},
		{"a drift", 300, func(i, _ int) float64 { return ramp(i, 100, 160, 0.6) }, nil, []found{{100, 160, "", 0.6}}},
		{"a drift and back", 300, func(i, _ int) float64 { return ramp(i, 50, 100, 0.5) - ramp(i, 200, 250, 0.5) }, nil, []found{{50, 100, "", 0.5}, {200, 250, "", -0.5}}},
		{"a step within a drift", 200, func(i, _ int) float64 { return ramp(i, 50, 110, 0.6) + ramp(i, 79, 80, 2) }, []found{{79, 80, "", 2}}, []found{{50, 110, "", 0.6}}},
		{"two benchmarks that drift apart", 200, func(i, b int) float64 { return ramp(i, 50, 110, map[int]float64{3: 0.9, 4: -0.4}[b]) }, nil, []found{{50, 110, "d", 0.9}}},
	} {
		const seeds = 50
		missed := 0
		for seed := range uint64(seeds) {
			if trend := New(noisy(seed, c.commits, c.cost), compare.Overrides{}); !matches(trend.ChangePoints, c.changePoints, 0) || !matches(trend.Drifts, c.drifts, 15) {
				missed++
				for _, s := range slices.Concat(trend.ChangePoints, trend.Drifts) {
					t.Logf("%s, seed %d: %d to %d %s %+.2f%%", c.name, seed, s.At-s.Commits, s.At, s.Benchmark, s.Percent)
				}
			}
		}
		if missed > 1 {
			t.Errorf("%s: wrong with %d of %d seeds", c.name, missed, seeds)
		}
	}
}

func TestManyChangePointsLeaveNoDrift(t *testing.T) {
	for seed := range uint64(20) {
		trend := New(noisy(seed, 2000, func(i, _ int) float64 { return float64(i/20%2) * 0.4 }), compare.Overrides{})
		if len(trend.ChangePoints) != 99 || len(trend.Drifts) > 0 {
			t.Errorf("seed %d gives %d change points and %d drifts", seed, len(trend.ChangePoints), len(trend.Drifts))
		}
	}
}

func TestASmallStepCountsOnlyIfItLasts(t *testing.T) {
	limits := compare.Overrides{Geomean: new(0.5), Benchmark: new(1.0)}
	lasting := New(noisy(1, 60, func(i, _ int) float64 { return ramp(i, 29, 30, 0.2) }), limits)
	spike := New(noisy(1, 60, func(i, _ int) float64 { return ramp(i, 29, 30, 0.2) - ramp(i, 30, 31, 0.2) }), limits)
	if !matches(lasting.ChangePoints, []found{{29, 30, "", 0.2}}, 0) || len(spike.ChangePoints) > 0 || !spike.Commits[30].Pipelines[0].Significant {
		t.Errorf("the lasting step gives %d change points, and the spike %d", len(lasting.ChangePoints), len(spike.ChangePoints))
	}
}

func TestABreakIsNoChange(t *testing.T) {
	h, other := noisy(1, 40, func(i, _ int) float64 { return ramp(i, 19, 20, 30) }), newSeries("other")
	points := h.Tracks[0].Points
	for i := 20; i < len(points); i++ {
		points[i].Series = other
	}
	points[20].From = nil
	h.Tracks[0].Wholes = []measure.Range{rangeOf(h, 0, 19), rangeOf(h, 20, 39)}
	trend := New(h, compare.Overrides{})
	step := trend.Commits[20].Pipelines[0]
	if len(trend.ChangePoints)+len(trend.Drifts) > 0 || step.GeomeanPercent != nil || step.From != nil || trend.Pipelines[0].Significant {
		t.Errorf("the break looks like a change: %+v", trend)
	}
	if len(trend.Breaks) != 1 || trend.Breaks[0].At != 20 || !slices.Equal(step.Break, []string{"counter"}) || !trend.Commits[20].Interesting {
		t.Errorf("the break is not marked: %+v", step)
	}
}

func TestACreepThatEachStepExcusesIsADrift(t *testing.T) {
	h := noisy(1, 40, func(i, _ int) float64 { return ramp(i, 10, 30, 0.6) })
	for i := 1; i < len(h.Commits); i++ {
		p := &h.Tracks[0].Points[i]
		for _, step := range p.Steps() {
			p.Effects = append(p.Effects, measure.LayoutEffect{Explained: float32(-math.Expm1(-step))})
		}
	}
	got := New(h, compare.Overrides{})
	if len(got.Drifts) != 1 || got.Drifts[0].Size() < 0.4 || !got.Pipelines[0].Significant {
		t.Errorf("got the drifts %+v, and %+v", got.Drifts, got.Pipelines[0])
	}
}
