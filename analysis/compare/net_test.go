package compare

import (
	"math"
	"slices"
	"testing"

	"tracker/measure"
)

// withEffect compares two sides of which every file moves by a percentage, with one effect on every figure.
func withEffect(t *testing.T, percent float64, effect measure.LayoutEffect) *Comparison {
	count := int64(1e10 * (1 + percent/100))
	results := resultsOf(side(1e10, 1e10, 1e10), side(count, count, count))
	p := results.Pairs[0]
	p.Effects = slices.Repeat(measure.LayoutEffects{effect}, 3)
	p.FileEffects = map[string]measure.LayoutEffect{"0": effect, "1": effect, "2": effect}
	c, err := New(results, Rules{})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestSignificanceAndVerdictsRestOnTheNetChange(t *testing.T) {
	for name, c := range map[string]struct {
		exact       float64
		effect      measure.LayoutEffect
		net         float64
		significant bool
		verdict     Verdict
	}{
		"all layout":                   {0.2, measure.LayoutEffect{Explained: 0.002 / 1.002}, 0, false, Unchanged},
		"real, against layout":         {-0.02, measure.LayoutEffect{Explained: -0.0007}, 0.05, true, Unchanged},
		"a finding when net":           {0.05, measure.LayoutEffect{Explained: -0.001}, 0.15, true, Regression},
		"a rare layout":                {0.05, measure.LayoutEffect{Excess: 0.0005}, 0.05, false, Unchanged},
		"more than layout can do":      {2, measure.LayoutEffect{Explained: 0.02}, 2, true, Regression},
		"an excess in both directions": {0.08, measure.LayoutEffect{Explained: 0.0013, Excess: 0.005}, 0.08, false, Unchanged},
		"more than a rare one":         {0.4, measure.LayoutEffect{Excess: 0.004}, 0.4, true, Regression},
		"noisy code changed":           {0.05, measure.LayoutEffect{Changed: 0.0003}, 0.05, false, Unchanged},
		"nothing known":                {0.05, measure.NoEffect, 0.05, false, Unchanged},
	} {
		comparison := withEffect(t, c.exact, c.effect)
		p := comparison.Pipelines[0]
		for _, got := range []Change{p.Geomean(), p.Benchmarks[0].Change, p.Benchmarks[0].Files[0].Change} {
			if math.Abs(*got.Percent-c.exact) > 1e-6 || math.Abs(got.Net.Percent-c.net) > 1e-3 {
				t.Errorf("%s: exact %v (noise %v), net %+v", name, *got.Percent, *got.Noise, got.Net)
			}
		}
		if p.Significant != c.significant || comparison.Verdict != c.verdict {
			t.Errorf("%s: significant is %v, and the verdict %s: %+v", name, p.Significant, comparison.Verdict, p.GeomeanNet)
		}
	}
}

func TestOneFileMayClusterButManyDoNot(t *testing.T) {
	p := pairOf(side(1e10, 1e12, 1e12), side(1.02e10, 1e12, 1e12))
	p.Effects = make(measure.LayoutEffects, 3)
	p.FileEffects = map[string]measure.LayoutEffect{"0": {Excess: 0.02}}
	if file := p.figures(measure.Instructions).Benchmarks[0].Files[0]; file.Significant {
		t.Errorf("one file has %+v", file.Net)
	}
	if all := withEffect(t, 2, measure.LayoutEffect{Excess: 0.02}).Pipelines[0]; !all.Significant {
		t.Errorf("the geomean has %+v", all.GeomeanNet)
	}
}

func TestWithoutAnEffectTheNetChangeIsTheExactOne(t *testing.T) {
	p := compared(side(1e9, 2e9, 3e9), side(1.01e9, 2e9, 3e9))
	if want := (Net{Percent: *p.GeomeanPercent, Noise: *p.GeomeanNoise}); *p.GeomeanNet != want {
		t.Errorf("got %+v, want %+v", p.GeomeanNet, want)
	}
}

func TestCausesLeaveOutWhatLayoutExplains(t *testing.T) {
	tree := func(lookup, work uint64) *measure.CallTree {
		return &measure.CallTree{
			Functions: []measure.Symbol{{Name: "main", Code: 1}, {Name: "lookup", Code: 2}, {Name: "work", Code: 3}},
			Sites:     []measure.Site{{Function: 0}},
			Nodes: []measure.CallNode{
				{Parent: measure.NoParent, Site: measure.NoSite, Calls: 1, Self: 8e9},
				{Function: 1, Calls: 1000, Self: lookup},
				{Function: 2, Calls: 1000, Self: work},
			},
		}
	}
	// Layout adds 0.4% in lookup, and the change 0.1% in work.
	trees := [2]*measure.CallTree{tree(1e9, 1e9), tree(1.04e9, 1.01e9)}
	p, effect := pairOf(side(1e10, 1e10, 1e10), side(1.005e10, 1.005e10, 1.005e10)), measure.LayoutEffect{Explained: 0.004}
	p.Sensitivity = measure.Sensitivity{
		trees[0].Functions[0]: {}, trees[0].Functions[1]: {Loops: measure.Variance{Common: 1e-4}}, trees[0].Functions[2]: {},
	}
	p.Effects = make(measure.LayoutEffects, 3)
	p.FileEffects = map[string]measure.LayoutEffect{"0": effect, "1": effect, "2": effect}
	p.Stacks = map[string][2]*measure.CallTree{"0": trees, "1": trees, "2": trees}
	causes := p.compare(measure.Instructions).StackCauses
	if len(causes) != 1 || causes[0].Function != "work" || causes[0].Share < 99 {
		t.Errorf("got %+v, want only work, with all of the net change", causes)
	}
}
