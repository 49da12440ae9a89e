package compare

import (
	"math/rand/v2"
	"slices"
	"testing"

	"tracker/measure"
)

func gated(t *testing.T, rules Rules, diagnostics measure.Diagnostics, from, to *measure.Side) *Comparison {
	t.Helper()
	results := resultsOf(from, to)
	results.Pairs[0].Diagnostics = diagnostics
	c, err := New(results, rules)
	if err != nil {
		t.Fatal(err)
	}
	c.DecideGate(rules, Addendum{})
	return c
}

var usualRules = Rules{}

func TestVerdicts(t *testing.T) {
	for name, test := range map[string]struct {
		from, to *measure.Side
		verdict  Verdict
		gate     GateResult
		first    Subject
	}{
		"noise":               {side(1e9, 1e9, 1e9), side(1.0005e9, 1.0005e9, 1.0005e9), Unchanged, Passed, ""},
		"all slower":          {side(1e9, 1e9, 1e9), side(1.004e9, 1.004e9, 1.004e9), Regression, Failed, OfGeomean},
		"all faster":          {side(1e9, 1e9, 1e9), side(0.996e9, 0.996e9, 0.996e9), Improvement, Passed, OfGeomean},
		"each its own way":    {side(1e9, 1e9, 1e9), side(1.01e9, 1.01e9, 0.99e9), Mixed, Failed, OfBenchmark},
		"one small file":      {side(1e12, 1e8, 1e9), side(1e12, 1.6e8, 1e9), Regression, Failed, OfFile},
		"one tiny file":       {side(1e12, 1e6, 1e9), side(1e12, 1.6e6, 1e9), Unchanged, Passed, ""},
		"a new crash":         {side(1e9, 1e9, 1e9), side(1e9, crashed, 1e9), Regression, Failed, OfFailure},
		"a crash is mended":   {side(1e9, crashed, 1e9), side(1e9, 1e9, 1e9), Improvement, Passed, OfFailure},
		"an old crash":        {side(1e9, crashed, 1e9), side(1e9, crashed, 1e9), Unchanged, Passed, ""},
		"mostly old crashes":  {side(1e9, crashed, crashed), side(1e9, crashed, crashed), Unchanged, Undecided, ""},
		"nothing is measured": {side(crashed, crashed, crashed), side(crashed, crashed, crashed), Unknown, Undecided, ""},
		"nothing to compare":  {side(crashed, crashed, crashed), side(1e9, 1e9, 1e9), Improvement, Undecided, OfFailure},
	} {
		c := gated(t, usualRules, measure.Diagnostics{}, test.from, test.to)
		var first Subject
		if len(c.Findings) > 0 {
			first = c.Findings[0].Subject
		}
		if c.Verdict != test.verdict || c.Gate.Result != test.gate || first != test.first {
			t.Errorf("%s: %s, %s, first a finding of %q", name, c.Verdict, c.Gate.Result, first)
		}
	}
}

func TestAKillFromOutsideIsNoFindingAndNoPass(t *testing.T) {
	to := side(1e9, 1e9, 1e9)
	to.Sets[0].ByInput["1"] = measure.Measurement{Status: measure.Crash, Transient: true}
	if c := gated(t, usualRules, measure.Diagnostics{}, side(1e9, 1e9, 1e9), to); len(c.Findings) > 0 || c.Gate.Result != Undecided {
		t.Errorf("%+v, %+v", c.Findings, c.Gate)
	}
}

func TestAnAcceptanceCoversOnlyWhatItNames(t *testing.T) {
	for _, test := range []struct {
		accept Acceptance
		to     *measure.Side
		gate   GateResult
	}{
		{Acceptance{UpTo: new(70.0), File: "a/1"}, side(1e12, 1.6e8, 1e9), Passed},
		{Acceptance{UpTo: new(70.0), Benchmark: "a"}, side(1e12, 1.6e8, 1e9), Passed},
		{Acceptance{UpTo: new(1e5), File: "a/1"}, side(1e12, 5e10, 1e9), Passed},
		{Acceptance{UpTo: new(1e5), File: "a/1"}, side(1.02e12, 5e10, 1e9), Failed},
		{Acceptance{UpTo: new(4.0), Benchmark: "b"}, side(1e12, 1e8, 1.03e9), Passed},
		{Acceptance{UpTo: new(50.0), File: "a/1"}, side(1e12, 1.6e8, 1e9), Failed},
		{Acceptance{UpTo: new(70.0), Benchmark: "b"}, side(1e12, 1.6e8, 1e9), Failed},
		{Acceptance{UpTo: new(70.0), Pipeline: "other"}, side(1e12, 1.6e8, 1e9), Failed},
		{Acceptance{UpTo: new(70.0)}, side(1e12, crashed, 1e9), Failed},
	} {
		test.accept.Reason = "why"
		if c := gated(t, Rules{Accept: []Acceptance{test.accept}}, measure.Diagnostics{}, side(1e12, 1e8, 1e9), test.to); c.Gate.Result != test.gate {
			t.Errorf("%+v: the gate %s", test.accept, c.Gate.Result)
		}
	}
}

func TestAHangThatTurnsIntoACrashIsANewCrash(t *testing.T) {
	from := side(1e9, 1e9, 1e9)
	from.Sets[0].ByInput["1"] = measure.Measurement{Status: measure.Timeout}
	if c := gated(t, usualRules, measure.Diagnostics{}, from, side(1e9, crashed, 1e9)); c.Gate.Result != Failed {
		t.Errorf("the gate %s", c.Gate.Result)
	}
}

func TestNeitherCopiesOfAFileNorLayoutRunsOfOneMoveAThreshold(t *testing.T) {
	if one, copies := weightsOf(fileCosts{"a": {1e9}}), weightsOf(fileCosts{"a": {1e9, 1e9}}, fileCosts{"a": {1e9}}); one != copies {
		t.Errorf("%v, and for its copies %v", one, copies)
	}
	sample := measure.LayoutRun{Counts: slices.Repeat([]measure.LayoutCount{{Usual: 1e9, Moved: 1.0001e9}}, 9)}
	single := measure.LayoutRun{Counts: []measure.LayoutCount{{Usual: 1e7, Moved: 1.01e7}}}
	if m := newNoiseModel(measure.Diagnostics{LayoutRuns: []measure.LayoutRun{sample, single, single}}); m.layoutFile > 0.011 {
		t.Errorf("%+v", m)
	}
}

func pastWith(deviation float64) (e measure.Diagnostics) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 60 {
		e.History = append(e.History, measure.HistoryStep{Geomean: deviation * random.NormFloat64()})
	}
	e.History[7].Geomean, e.History[30].Geomean = 3, -9 // real changes
	return e
}

func TestHistoryReplacesTheFloorAndLayoutRunsBoundIt(t *testing.T) {
	significant := func(e measure.Diagnostics, to int64) bool {
		return gated(t, usualRules, e, side(1e9, 1e9, 1e9), side(to, to, to)).Pipelines[0].Significant
	}
	quiet, noisy := pastWith(0.005), pastWith(0.1)
	if significant(measure.Diagnostics{}, 1.0005e9) || !significant(quiet, 1.0005e9) {
		t.Error("a quiet history should resolve what the floor cannot")
	}
	if !significant(measure.Diagnostics{}, 1.003e9) || significant(noisy, 1.003e9) {
		t.Error("a noisy history should raise the threshold")
	}
	if !significant(pastWith(3), 1.006e9) {
		t.Error("a history of real changes was taken for noise")
	}
	quiet.LayoutRuns = []measure.LayoutRun{{Counts: []measure.LayoutCount{{Usual: 1e9, Moved: 1.001e9}, {Usual: 1e9, Moved: 0.999e9}}}}
	if significant(quiet, 1.0005e9) {
		t.Error("no threshold may be below what moved addresses alone do")
	}
}

func TestAFunctionCountsIfItsCodeOrItsCallsChanged(t *testing.T) {
	var profiles [2]measure.Profile
	add := func(name string, codes, instructions, calls [2]uint64) {
		for side := range profiles {
			f := measure.Function{Symbol: measure.Symbol{Name: name, Code: codes[side]}, Instructions: instructions[side], Calls: calls[side]}
			profiles[side] = append(profiles[side], measure.FunctionCost{Function: f, Files: 1})
		}
	}
	type two = [2]uint64
	add("rest", two{1, 1}, two{9e8, 9e8}, two{9, 9})
	add("probes more", two{2, 2}, two{2e7, 2.08e7}, two{1000, 1000})
	add("edited", two{3, 4}, two{1e6, 1.5e6}, two{10, 10})
	add("called more", two{5, 5}, two{1e6, 1.4e6}, two{1000, 1400})
	add("barely edited", two{6, 7}, two{1e6, 1.001e6}, two{10, 10})
	add("quadratic", two{8, 8}, two{1e6, 5e7}, two{10, 10})
	for side, name := range []string{"old name", "new name"} {
		profiles[side] = append(profiles[side], measure.FunctionCost{Function: measure.Function{Symbol: measure.Symbol{Name: name, Code: 99}, Instructions: 1e8, Calls: 1}})
	}
	diagnostics := measure.Diagnostics{Profiles: map[string][2]measure.Profile{"a": profiles}, ChangedFunctions: &[]measure.Symbol{{Name: "edited", Code: 4}, {Name: "idle", Code: 9}}}
	diagnostics.Profiles["b"] = [2]measure.Profile{}
	p := gated(t, usualRules, diagnostics, side(3e8, 3e8, 3e8), side(3e8, 3e8, 3e8)).Pipelines[0]
	for i, name := range []string{"quadratic", "edited", "called more", "probes more", "barely edited"} {
		if f := p.Functions[i]; f.Name != name || f.Significant != (i < 3) {
			t.Errorf("row %d is %s, significant: %v", i, f.Name, f.Significant)
		}
	}
	if r := p.ChangeCoverage; r.Changed != 2 || len(r.Ran) != 1 || r.Ran[0] != (CoveredFunction{"edited", 1}) || r.NotRun[0] != "idle" {
		t.Errorf("change coverage: %+v", r)
	}
}

func TestWorkThatMovedToANewFunctionIsNoCause(t *testing.T) {
	row := func(name string, from, to float64) Function {
		return Function{Name: name, Change: costChange([2]float64{from, to}, 1)}
	}
	rows := []Function{row("whole", 1000, 100), row("split off", 0, 890), row("slower", 100, 300)}
	if cause := CauseOf(Change{Percent: new(1.0)}, nil, rows); cause.Function.Name != "slower" {
		t.Errorf("the cause is %s", cause.Function.Name)
	}
}

func TestAPassWhoseWorkMovedToANewOneIsNoCause(t *testing.T) {
	row := func(name string, from, to int64) Pass {
		return Pass{Name: name, Change: Change{From: &from, To: &to, Significant: true}}
	}
	rows := []Pass{row("new", 0, 900), row("emptied", 1000, 100), row("faster", 3000, 1500)}
	if cause := CauseOf(Change{Percent: new(-1.0)}, rows, nil); cause.Pass.Name != "faster" {
		t.Errorf("the cause is %s", cause.Pass.Name)
	}
}

func TestDebugInfoOfAnotherVersionIsNotBlamedOnThePasses(t *testing.T) {
	for version, blame := range map[string]Blame{"LLVM version 22.1.0": ByPasses, "LLVM version 24.0.0": NotRerun} {
		object := func(hash, version string) *measure.ResultSet {
			set := side(1e9).Sets[0]
			set.Pipeline.AddsDebugInfo, set.Toolchain.Version = true, version
			set.ByInput["0"] = measure.Measurement{OutputHash: &hash, SizeText: new(int64(8)), SizeData: new(int64(0))}
			return set
		}
		p := newPair(measure.Pair{From: object("old", "LLVM version 22.1.0"), To: object("new", version)})
		p.OutputChecks = map[string]*measure.OutputCheck{"0": {OutputHashes: [2]string{"old", "new"}}}
		file := File{hash: "0", OutputChanged: new(true)}
		p.blameOutput(&file)
		if file.Output.Blame != blame {
			t.Errorf("%s: got %s, want %s", version, file.Output.Blame, blame)
		}
	}
}

func TestAChangedOutputIsBlamedOnlyOnceChecked(t *testing.T) {
	to := side(1e9, 1e9, 1e9)
	m := to.Sets[0].ByInput["0"]
	m.OutputHash = new("other")
	to.Sets[0].ByInput["0"] = m
	for blame, check := range map[Blame]*measure.OutputCheck{
		NotRerun:  nil,
		Unstable:  {OutputHashes: [2]string{"third", "other"}, Diff: &measure.Diff{Text: "-"}},
		ByPrinter: {OutputHashes: [2]string{"same", "other"}, Diff: &measure.Diff{Same: true}},
		ByPasses:  {OutputHashes: [2]string{"same", "other"}, Diff: &measure.Diff{Text: "-"}},
	} {
		p := gated(t, usualRules, measure.Diagnostics{OutputChecks: map[string]*measure.OutputCheck{"0": check}}, side(1e9, 1e9, 1e9), to).Pipelines[0]
		if p.Blamed(blame) != 1 {
			t.Errorf("want %s, got %+v", blame, p.Changed[0].Output)
		}
	}
}
