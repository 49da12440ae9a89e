package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"testing"

	"tracker/measure"
)

// withPeaks is a side whose files have these peaks in MB, or none for 0, and all the same count.
func withPeaks(count int64, peaks ...float64) *measure.Side {
	s := side(count, count, count)
	for i, peak := range peaks {
		if peak > 0 {
			m := s.Sets[0].ByInput[fmt.Sprint(i)]
			m.PeakMemory, m.Allocations = new(int64(peak*1e6)), new(int64(1e5))
			s.Sets[0].ByInput[fmt.Sprint(i)] = m
		}
	}
	return s
}

func gatedResults(t *testing.T, results *measure.Results, rules Rules) *Comparison {
	t.Helper()
	c, err := New(results, rules)
	if err != nil {
		t.Fatal(err)
	}
	c.DecideGate(rules, Addendum{})
	return c
}

func memoryFindingsOf(c *Comparison) (names []string) {
	for _, f := range c.Findings {
		if f.OfMemory() {
			names = append(names, cmp.Or(f.File, string(f.Subject)))
		}
	}
	return names
}

func TestPeakMemoryIsJudgedByItsOwnLimits(t *testing.T) {
	for _, c := range []struct {
		to      []float64
		limits  Overrides
		want    []string
		verdict Verdict
	}{
		{[]float64{50, 200, 100}, Overrides{}, nil, Unchanged},
		{[]float64{50, 203, 101.5}, Overrides{}, nil, Unchanged},
		{[]float64{50, 205, 102.5}, Overrides{}, []string{"geomean"}, Regression},
		{[]float64{50, 190, 95}, Overrides{}, []string{"geomean"}, Improvement},
		{[]float64{61, 200, 100}, Overrides{}, []string{"a/0"}, Regression},
		{[]float64{59, 200, 100}, Overrides{}, nil, Unchanged},
		{[]float64{50, 215, 93}, Overrides{}, nil, Unchanged},
		{[]float64{50, 205, 102.5}, Overrides{MemoryGeomean: new(3.0)}, nil, Unchanged},
		{[]float64{61, 200, 100}, Overrides{MemoryFile: new(25.0)}, nil, Unchanged},
		{[]float64{59, 200, 100}, Overrides{MemoryFileBytes: new(int64(1e6))}, []string{"a/0"}, Regression},
		{[]float64{50, 200.2, 100.1}, Overrides{MemoryGeomean: new(0.0)}, nil, Unchanged},
	} {
		for _, metric := range []measure.Metric{measure.Instructions, measure.PeakMemory} {
			results := rangeOf(withPeaks(1e9, 50, 200, 100), withPeaks(1e9, c.to...))
			results.Metric = metric
			got := gatedResults(t, results, Rules{Overrides: c.limits})
			names, step := memoryFindingsOf(got), got.Commits[1].Pipelines[0]
			if !slices.Equal(names, c.want) || len(got.Findings) != len(names) || got.Verdict != c.verdict ||
				step.Verdict != c.verdict || (got.Gate.Result == Failed) != (c.verdict == Regression) {
				t.Errorf("%v by %s: %s, with %+v", c.to, metric.Name, got.Verdict, got.Findings)
			}
		}
	}
}

func TestABenchmarksPeakIsItsLargestFiles(t *testing.T) {
	a := compared(withPeaks(1e9, 50, 200, 100), withPeaks(1e9, 300, 200, 100)).Benchmarks[0]
	if *a.PeakMemory.From != 200e6 || *a.PeakMemory.To != 300e6 || *a.Allocations.To != 2e5 {
		t.Errorf("got %+v", a.Memory)
	}
}

func TestAPageOrTwoInATinyProgramIsNoise(t *testing.T) {
	if c := gatedResults(t, resultsOf(withPeaks(1e9, 0.2, 0.2, 0.2), withPeaks(1e9, 0.209, 0.209, 0.209)), Rules{}); c.Verdict != Unchanged {
		t.Errorf("got %+v", c.Findings)
	}
}

func TestAnAcceptanceCoversOneMetric(t *testing.T) {
	const memory = "peak-memory"
	results := resultsOf(withPeaks(1e9, 50, 200, 100), withPeaks(1.01e9, 50, 260, 100))
	ofCounts := Acceptance{Reason: "counts", UpTo: new(50.0)}
	for _, c := range []struct {
		accept []Acceptance
		want   GateResult
	}{
		{[]Acceptance{ofCounts}, Failed},
		{[]Acceptance{{Reason: "memory", UpTo: new(50.0), Metric: memory}}, Failed},
		{[]Acceptance{ofCounts, {Reason: "memory", UpTo: new(50.0), Metric: memory}}, Passed},
		{[]Acceptance{ofCounts, {Reason: "memory", UpTo: new(20.0), Metric: memory}}, Failed},
		{[]Acceptance{ofCounts, {Reason: "memory", UpTo: new(35.0), Metric: memory, File: "a/1"}}, Passed},
		{[]Acceptance{ofCounts, {Reason: "memory", UpTo: new(35.0), Metric: memory, Benchmark: "a"}}, Passed},
		{[]Acceptance{ofCounts, {Reason: "memory", UpTo: new(35.0), Metric: memory, File: "a/0"}}, Failed},
		{[]Acceptance{ofCounts, {Reason: "counts", UpTo: new(35.0), File: "a/1"}}, Failed},
	} {
		if got := gatedResults(t, results, Rules{Accept: c.accept}); got.Gate.Result != c.want {
			t.Errorf("%+v: %s, with %+v", c.accept, got.Gate.Result, got.Findings)
		}
	}
	for _, a := range []Acceptance{{Reason: "r", UpTo: new(1.0), Metric: "memory"}, {Reason: "r", File: "a/0", Metric: memory}} {
		if (Rules{Accept: []Acceptance{a}}).Check() == nil {
			t.Errorf("%+v was taken", a)
		}
	}
}

func TestAMemoryFindingNeverHasTheCauseOfTheInstructions(t *testing.T) {
	from, to := withPeaks(1e9, 50, 200, 100), withPeaks(1.1e9, 70, 260, 130)
	results := resultsOf(from, to)
	results.Pairs[0].Passes = map[string][2][]measure.PassCost{}
	for _, in := range inputs {
		results.Pairs[0].Passes[in.Hash] = [2][]measure.PassCost{{{Name: "DSE", Instructions: 1e8}}, {{Name: "DSE", Instructions: 2e8}}}
	}
	c := gatedResults(t, results, Rules{})
	for _, f := range c.Findings {
		if (f.Cause.Pass == nil) != f.OfMemory() {
			t.Errorf("got %+v", f)
		}
	}
	if c.Findings[0].OfMemory() || len(memoryFindingsOf(c)) != 4 {
		t.Errorf("got %+v", c.Findings)
	}
}

func TestAMissingPeakIsNoChange(t *testing.T) {
	for lacking, from := range map[int][]float64{3: {0, 0, 0}, 1: {50, 0, 100}} {
		c := gatedResults(t, resultsOf(withPeaks(1e9, from...), withPeaks(1e9, 50, 200, 100)), Rules{})
		warning := fmt.Sprintf(": peak memory leaves out %d of 3 files, which lack it on one side or both.", lacking)
		if c.Verdict != Unchanged || !slices.Contains(c.Warnings, warning) {
			t.Errorf("%s, with the warnings %q", c.Verdict, c.Warnings)
		}
	}
}

func TestLayoutRunsRaiseTheNoiseOfMemory(t *testing.T) {
	results := resultsOf(withPeaks(1e9, 50, 200, 100), withPeaks(1e9, 50, 206, 103))
	for layout := range 8 {
		var run measure.LayoutRun
		for _, in := range inputs {
			moved := measure.Measurement{PeakMemory: new(int64(1e8 + 3e6*math.Pow(-1, float64(layout))))}
			run.Counts = append(run.Counts, measure.LayoutCount{
				Input: in, Usual: 1e9, Moved: 1e9, Measured: [2]measure.Measurement{{PeakMemory: new(int64(1e8))}, moved},
			})
		}
		results.Pairs[0].LayoutRuns = append(results.Pairs[0].LayoutRuns, run)
	}
	if c := gatedResults(t, results, Rules{}); c.Verdict != Unchanged {
		t.Errorf("got %+v", c.Findings)
	}
}

func TestSamplesNeededAreTheFewestThatCanBeSignificant(t *testing.T) {
	apart := func(samples, rows int) bool {
		var v values
		for i := range samples {
			v[0], v[1] = append(v[0], float64(100+i)), append(v[1], float64(200+i))
		}
		c := v.change(metric(t, "wall-time"))
		c.setSignificance(0, rows)
		return c.Significant
	}
	for _, rows := range []int{1, 8, 23, 24, 32, 632, 10000} {
		if n := SamplesNeeded(rows); !apart(n, rows) || apart(n-1, rows) {
			t.Errorf("%d rows: %d samples", rows, n)
		}
	}
}

func TestASmallChangeOfMemoryIsRealOnlyIfTheBenchmarksAgree(t *testing.T) {
	for peak, want := range map[[2]float64]bool{{201.6, 100.8}: true, {203.2, 100}: false} {
		p := compared(withPeaks(1e9, 50, 200, 100), withPeaks(1e9, 50, peak[0], peak[1]))
		if p.PeakMemory.Significant != want {
			t.Errorf("%v: got %+v with the noise %v", peak, p.PeakMemory, *p.PeakMemory.Noise)
		}
	}
}
