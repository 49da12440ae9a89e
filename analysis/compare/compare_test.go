package compare

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"tracker/measure"
)

// inputs has two files in benchmark a, and one in b.
var inputs = []measure.Input{
	{Benchmark: "a", Name: "0", Hash: "0"}, {Benchmark: "a", Name: "1", Hash: "1"}, {Benchmark: "b", Name: "2", Hash: "2"},
}

const crashed = 0

func side(counts ...int64) *measure.Side {
	set := &measure.ResultSet{Inputs: slices.Clone(inputs), ByInput: map[string]measure.Measurement{}}
	set.Toolchain.HasStatistics, set.Corpus.Limits = true, measure.DefaultLimits
	for i, count := range counts {
		m := measure.Measurement{Status: measure.Crash}
		if count != crashed {
			m = measure.Measurement{Status: measure.OK, Instructions: &count, IRAfter: &count, OutputSize: &count, OutputHash: new("same"),
				Statistics: map[string]int64{"p.NumThings": count, "p.MaxDepth": count, fmt.Sprint("p.Only", count): 1}}
		}
		set.ByInput[fmt.Sprint(i)] = m
	}
	return &measure.Side{Sets: []*measure.ResultSet{set}}
}

func pairOf(from, to *measure.Side) pair {
	return newPair(measure.Pair{From: from.Sets[0], To: to.Sets[0]})
}

func resultsOf(sides ...*measure.Side) *measure.Results {
	results := &measure.Results{Metric: measure.Instructions, Sides: sides}
	from, to := results.MeasuredEnds()
	results.Pairs = []*measure.Pair{pairOf(from, to).Pair}
	return results
}

func rangeOf(sides ...*measure.Side) *measure.Results {
	results := resultsOf(sides...)
	results.Each = true
	return results
}

func compared(from, to *measure.Side) Pipeline {
	return pairOf(from, to).compare(measure.Instructions)
}

func TestTheGeomeanIsOverBenchmarkSums(t *testing.T) {
	p := compared(side(10, 90, 400), side(310, 90, 400))
	if *p.GeomeanFrom != 200 || *p.GeomeanTo != 400 || math.Abs(*p.GeomeanPercent-100) > 1e-9 {
		t.Errorf("geomean %d to %d, %v%%", *p.GeomeanFrom, *p.GeomeanTo, *p.GeomeanPercent)
	}
	if len(p.Moved) != 1 || p.Moved[0].Path() != "a/0" || *p.OutputsChanged != 0 {
		t.Errorf("moved %+v, %d outputs changed", p.Moved, *p.OutputsChanged)
	}
}

func TestAFailureLeavesBothSums(t *testing.T) {
	p := compared(side(10, 90, crashed), side(crashed, 99, 400))
	if a := p.Benchmarks[0]; *a.From != 90 || *a.To != 99 || p.Benchmarks[1].Change != (Change{}) {
		t.Errorf("benchmarks: %+v", p.Benchmarks)
	}
	if math.Abs(*p.GeomeanPercent-10) > 1e-9 || len(p.Failed) != 2 {
		t.Errorf("geomean %v%%, %d failed", *p.GeomeanPercent, len(p.Failed))
	}
}

func TestStatisticsAreSummedButForMaxima(t *testing.T) {
	from, to := side(1, 2, 3), side(1, 2, 4)
	got := map[string][2]int64{}
	for _, s := range slices.DeleteFunc(compared(from, to).Statistics, func(s Statistic) bool { return !s.Significant }) {
		got[s.Name] = [2]int64{*s.From, *s.To}
	}
	if want := map[string][2]int64{"p.NumThings": {6, 7}, "p.MaxDepth": {3, 4}, "p.Only3": {1, 0}, "p.Only4": {0, 1}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	for input, m := range from.Sets[0].ByInput {
		if compared(from, to).StatisticsMissing {
			t.Error("statistics are missing, though a file has some")
		}
		m.Statistics = nil
		from.Sets[0].ByInput[input] = m
	}
	if !compared(from, to).StatisticsMissing {
		t.Error("a side that printed no statistics was not noticed")
	}
	from.Sets[0].Toolchain.HasStatistics = false
	if compared(from, to).Statistics != nil {
		t.Error("a build without statistics was compared as zeros")
	}
}

func TestSwappingTheSidesInvertsTheGeomean(t *testing.T) {
	counts := rapid.SliceOfN(rapid.OneOf(rapid.Just[int64](crashed), rapid.Int64Range(1e7, 1e11)), 3, 3)
	rapid.Check(t, func(t *rapid.T) {
		a, b := side(counts.Draw(t, "a")...), side(counts.Draw(t, "b")...)
		forth, back := compared(a, b), compared(b, a)
		if forth.FilesCompared == 0 {
			if forth.Geomean() != (Change{}) || forth.OutputsChanged != nil {
				t.Fatalf("figures from no files: %+v", forth)
			}
		} else if product := (1 + *forth.GeomeanPercent/100) * (1 + *back.GeomeanPercent/100); math.Abs(product-1) > 1e-9 {
			t.Fatalf("there and back is %v", product)
		}
	})
}

func TestARangeWhoseEndFailedIsComparedUpToItsLastGoodCommit(t *testing.T) {
	failed := &measure.Side{Problem: errors.New("it did not build"), BuildLog: "the.log"}
	c, err := New(rangeOf(side(1, 1, 2), failed, side(2, 2, 4), failed), Rules{})
	if err != nil {
		t.Fatal(err)
	}
	if step := c.Commits[2].Pipelines[0]; math.Abs(*step.GeomeanPercent-100) > 1e-9 || c.Commits[3].Log != "the.log" || *c.Pipelines[0].GeomeanTo != 4 {
		t.Errorf("got %+v", c)
	}
	if _, err := New(rangeOf(side(1, 1, 2), failed), Rules{}); err == nil {
		t.Error("one commit made a comparison")
	}
}

func metric(t *testing.T, name string) measure.Metric {
	s, err := measure.MetricNamed(name)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestSamplesAreSummedByRoundAndTested(t *testing.T) {
	rounds := map[string][]measure.Round{}
	for _, jitter := range []int64{0, 3, 1, 4, 2} {
		old, slower := measure.Sample{WallTime: 100 + jitter, TaskClock: 50 + jitter, MaxRSS: 7}, measure.Sample{WallTime: 200 + jitter, TaskClock: 54 - jitter, MaxRSS: 9}
		rounds["0"], rounds["1"] = append(rounds["0"], measure.Round{old, slower}), append(rounds["1"], measure.Round{old, old})
	}
	rounds["2"] = rounds["1"][:2]
	p := newPair(measure.Pair{From: side(1, 1, 1).Sets[0], To: side(1, 1, 1).Sets[0], Rounds: rounds}).compare(metric(t, "wall-time"))
	if a := p.Benchmarks[0]; *a.From != 204 || *a.To != 304 || !a.Test.Significant || a.Test.Samples != 5 || a.Files[1].Test.Significant {
		t.Errorf("got %+v", a)
	}
	if p.Benchmarks[1].Change != (Change{}) || p.Unsampled != 1 || *p.GeomeanTo != 304 {
		t.Errorf("a file that lacks rounds was counted: %+v", p)
	}
	if clock, memory := p.Native[1], p.Native[2]; clock.Test.Significant || *memory.From != 7 || *memory.To != 9 {
		t.Errorf("task-clock %+v, max-rss %+v", clock, memory)
	}
}

func TestAProgramsSizeIsThatOfItsLink(t *testing.T) {
	from, to := side(10, 90, 400), side(20, 99, 400)
	from.Sets[0].Inputs[1].IsLink = true
	if a := pairOf(from, to).compare(metric(t, "size-file")).Benchmarks[0]; *a.From != 90 || *a.To != 99 {
		t.Errorf("got %+v", a)
	}
	if p := pairOf(from, to).compare(metric(t, "size-text")); p.Geomean() != (Change{}) || p.FilesCompared != 3 {
		t.Errorf("sizes that were not measured gave %+v", p)
	}
}
