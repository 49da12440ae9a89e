package compare

import (
	"fmt"
	"math"
	"testing"

	"tracker/measure"
)

func ran(name string, code, instructions, calls uint64) measure.FunctionCost {
	symbol := measure.Symbol{Name: name, Code: code}
	return measure.FunctionCost{Function: measure.Function{Symbol: symbol, Instructions: instructions, Calls: calls}}
}

// causeOfRise is the cause of benchmark b, whose one file rises by 100 M instructions.
func causeOfRise(t *testing.T, from, to measure.Profile) Cause {
	diagnostics := measure.Diagnostics{Profiles: map[string][2]measure.Profile{"b": {from, to}}}
	c := gated(t, usualRules, diagnostics, side(1e9, 1e9, 1e9), side(1e9, 1e9, 1.1e9))
	return c.Pipelines[0].Benchmarks[1].Cause
}

func TestAFunctionThatExplainsLittleIsNoCause(t *testing.T) {
	for functions, want := range map[uint64]int{2: 0, 10: 8, 100: 80} {
		var from, to measure.Profile
		for i := range functions {
			from = append(from, ran(fmt.Sprint("f", i), 1, 1e9/functions, 100))
			to = append(to, ran(fmt.Sprint("f", i), 1, 1.1e9/functions, 110))
		}
		switch cause := causeOfRise(t, from, to); {
		case want == 0 && (cause.Spread != nil || cause.FunctionShare.Percent != 50):
			t.Errorf("one of two functions has %+v", cause.FunctionShare)
		case want > 0 && (cause.Function != nil || cause.Spread.Functions != want):
			t.Errorf("%d functions gave %+v and %+v", functions, cause.Function, cause.Spread)
		}
	}
}

func TestAFunctionIsNettedAgainstItsReplacement(t *testing.T) {
	cause := causeOfRise(t,
		measure.Profile{ran("before", 1, 400e6, 7), ran("rest", 2, 600e6, 1)},
		measure.Profile{ran("after", 3, 500e6, 9), ran("rest", 2, 600e6, 1)})
	if cause.Function.Name != "after" || *cause.FunctionShare != (Share{100, "before"}) {
		t.Errorf("got %+v, %+v", cause.Function, cause.FunctionShare)
	}
	// A cheaper replacement does not hide what did rise.
	cause = causeOfRise(t,
		measure.Profile{ran("before", 1, 400e6, 7), ran("rest", 2, 600e6, 1)},
		measure.Profile{ran("after", 3, 300e6, 9), ran("rest", 2, 800e6, 2)})
	if cause.Function.Name != "rest" || *cause.FunctionShare != (Share{Percent: 200}) {
		t.Errorf("got %+v, %+v", cause.Function, cause.FunctionShare)
	}
}

func TestARenamedFunctionIsKnownByItsCallsThoughItsCostChanged(t *testing.T) {
	f := causeOfRise(t,
		measure.Profile{ran("before", 1, 100e6, 4711), ran("rest", 2, 900e6, 1)},
		measure.Profile{ran("after", 3, 200e6, 4711), ran("rest", 2, 900e6, 1)}).Function
	if f.Name != "after" || f.FormerName != "before" || *f.From != 100e6 {
		t.Errorf("got %+v", f)
	}
}

func TestABenchmarksPassIsNotThatOfOneOutlyingFile(t *testing.T) {
	// Of a hundred files that cost 1000, each of the untraced ones rises by 10.
	causeWith := func(rises ...int64) Cause {
		var traced, whole fileSet
		for _, rise := range rises {
			file := tracedFile{1000, float64(rise), [2][]measure.PassCost{
				{{Name: "APass", Instructions: 100}}, {{Name: "APass", Instructions: 100 + rise}},
			}}
			traced, whole = traced.with(file), whole.with(file)
		}
		for len(whole.files) < 100 {
			whole = whole.with(tracedFile{cost: 1000, change: 10})
		}
		return traced.passCause(Change{Percent: new(1.0)}, whole)
	}
	for name, test := range map[string]struct {
		rises []int64
		named bool
	}{
		"an outlier":                 {[]int64{100}, false},
		"an outlier and a bystander": {[]int64{100, 0}, false},
		"a typical file":             {[]int64{12}, true},
		"two files that agree":       {[]int64{100, 50}, true},
		"a file with half the rise":  {[]int64{1000}, true},
	} {
		if cause := causeWith(test.rises...); (cause.Pass != nil) != test.named {
			t.Errorf("%s: got %+v", name, cause.Pass)
		}
	}
}

func TestAGeomeanThatTheSumContradictsStillHasACause(t *testing.T) {
	diagnostics := measure.Diagnostics{Profiles: map[string][2]measure.Profile{
		"a": {{ran("cheaper", 1, 200e9, 1)}, {ran("cheaper", 2, 199e9, 1)}},
		"b": {{ran("dearer", 3, 1e9, 1)}, {ran("dearer", 4, 1.5e9, 1)}},
	}}
	cause := gated(t, usualRules, diagnostics, side(1e11, 1e11, 1e9), side(1e11, 99e9, 1.5e9)).Pipelines[0].Cause
	if cause.Function.Name != "dearer" || math.Abs(cause.FunctionShare.Percent-100) > 1e-9 {
		t.Errorf("got %+v, %+v", cause.Function, cause.FunctionShare)
	}
}

func TestANewTimerInAFrontEndThatGotCheaperIsNoCause(t *testing.T) {
	const parse = measure.FrontendPrefix + "ParseDeclarationOrFunctionDefinition"
	diagnostics := measure.Diagnostics{Passes: map[string][2][]measure.PassCost{"2": {
		{{Name: measure.Frontend, Instructions: 980e6}, {Name: measure.ObjectEmission, Instructions: 20e6}},
		{
			{Name: measure.Frontend, Instructions: 10e6}, {Name: measure.ObjectEmission, Instructions: 420e6},
			{Name: parse, Instructions: 770e6, Within: map[string]int64{measure.Frontend: 770e6}},
		},
	}}}
	p := gated(t, usualRules, diagnostics, side(1e9, 1e9, 1e9), side(1e9, 1e9, 1.2e9)).Pipelines[0]
	if p.Cause.Pass.Name != measure.ObjectEmission || *p.Cause.PassShare != (Share{Percent: 200}) {
		t.Errorf("got %+v, %+v", p.Cause.Pass, p.Cause.PassShare)
	}
	if len(p.Passes) != 2 || *p.Passes[1].To != 780e6 || len(p.NettedPhases) != 1 || p.NettedPhases[0] != parse {
		t.Errorf("got %+v, net of %v", p.Passes, p.NettedPhases)
	}
}

func TestAFileThatLosesDefinitionsGivesTheSumsNoCause(t *testing.T) {
	from, to := side(1e9, 1e9, 1e9), side(0.5e9, 1e9, 0.9e9)
	inputs := from.Sets[0].Inputs
	for i, set := range []*measure.ResultSet{from.Sets[0], to.Sets[0]} {
		m := set.ByInput[inputs[0].Hash]
		m.Definitions = new(int64(2 - i))
		set.ByInput[inputs[0].Hash] = m
	}
	falls := func(pass string, by int64) [2][]measure.PassCost {
		return [2][]measure.PassCost{{{Name: pass, Instructions: 6e8}}, {{Name: pass, Instructions: 6e8 - by}}}
	}
	passes := map[string][2][]measure.PassCost{
		inputs[0].Hash: falls("IdlePass", 5e8), inputs[1].Hash: falls("FasterPass", 0), inputs[2].Hash: falls("FasterPass", 1e8),
	}
	p := gated(t, usualRules, measure.Diagnostics{Passes: passes}, from, to).Pipelines[0]
	if len(p.Passes) != 1 || p.Cause.Pass == nil || p.Cause.Pass.Name != "FasterPass" || p.Cause.Pass.Partial {
		t.Errorf("got the passes %+v and the cause %+v", p.Passes, p.Cause.Pass)
	}
}
