package layout

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"tracker/measure"
)

// The functions of a made-up compiler, in the order of a profile.
const (
	steady  = iota // layout never moves it
	static         // layout moves it by the same 2% on every file
	hashing        // layout moves it by 4% on each file independently
)

var (
	costs = [...]float64{steady: 98e6, static: 1e6, hashing: 1e6}
	total = 100e6
)

// build returns the profiles of some files in a random layout. edit changes a function of each.
func build(random *rand.Rand, files int, edit func(int, *measure.FunctionCost)) (profiles []measure.Profile) {
	common := random.NormFloat64()
	for range files {
		factors := [...]float64{steady: 1, static: 1 + 0.02*common, hashing: 1 + 0.04*random.NormFloat64()}
		profile := make(measure.Profile, len(costs))
		for i, cost := range costs {
			symbol := measure.Symbol{Name: fmt.Sprint(i), Code: 1}
			profile[i].Function = measure.Function{Symbol: symbol, Instructions: uint64(cost * factors[i]), Calls: 1000}
			profile[i].Files = 1
			if edit != nil {
				edit(i, &profile[i])
			}
		}
		profiles = append(profiles, profile)
	}
	return profiles
}

func learn(random *rand.Rand, layouts int) measure.Sensitivity {
	const files = 12
	usual := build(random, layouts*files, nil)
	var fit Fit
	for own := range slices.Chunk(usual, files) {
		fit.StartLayout()
		for i, moved := range build(random, files, nil) {
			fit.Add([2]measure.Profile{own[i], moved})
		}
	}
	return fit.Result()
}

// compare returns the ratio of two builds' costs on 400 files, and the effect on it.
func compare(random *rand.Rand, s measure.Sensitivity, edit func(int, *measure.FunctionCost)) (float64, measure.LayoutEffect) {
	const files = 400
	var sum Sum
	var totals [2]float64
	for side, profiles := range [][]measure.Profile{build(random, files, nil), build(random, files, edit)} {
		sum.Profiles[side] = slices.Clone(profiles[0])
		for _, profile := range profiles[1:] {
			for i, f := range profile {
				own := &sum.Profiles[side][i]
				own.Instructions += f.Instructions
				own.Calls += f.Calls
				own.Files++
			}
		}
		for _, f := range sum.Profiles[side] {
			totals[side] += float64(f.Instructions)
		}
	}
	sum.Costs = slices.Repeat([]float64{totals[1] / files}, files)
	return totals[1] / totals[0], Effects(s, sum).Geomean()
}

// adds returns an edit that costs a percentage of the whole in one function.
func adds(function int, percent float64, more func(*measure.FunctionCost)) func(int, *measure.FunctionCost) {
	return func(i int, f *measure.FunctionCost) {
		if i == function {
			f.Instructions += uint64(total * percent / 100)
			if more != nil {
				more(f)
			}
		}
	}
}

func TestLayoutIsExcusedAndRealChangesAreNot(t *testing.T) {
	for name, c := range map[string]struct {
		edit        func(int, *measure.FunctionCost)
		want, slack float64
	}{
		"nothing":                        {nil, 0, 0.001},
		"a longer loop in steady code":   {adds(steady, 0.02, nil), 0.02, 0.001},
		"more calls of a noisy function": {adds(static, 0.02, func(f *measure.FunctionCost) { f.Calls += 20 }), 0.02, 0.002},
		// That is 20% of the function, which layout could do to one file but not to 400.
		"a worse hash": {adds(hashing, 0.2, nil), 0.2, 0.08},
	} {
		for seed := range uint64(20) {
			random := rand.New(rand.NewPCG(seed, 0))
			ratio, effect := compare(random, learn(random, 8), c.edit)
			if net := 100 * (effect.Net(ratio) - 1); math.Abs(net-c.want) > c.slack {
				t.Errorf("%s, seed %d: the net change is %.4f%%, want %v%%", name, seed, net, c.want)
			}
		}
	}
}

func TestChangedCodeIsNotExcusedButAddsItsNoise(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	_, effect := compare(random, learn(random, 8), adds(static, 0, func(f *measure.FunctionCost) { f.Code++ }))
	if math.Abs(float64(effect.Explained)) > 1e-4 || effect.Changed < 1e-4 || math.Abs(float64(effect.Unknown)-0.01) > 0.001 {
		t.Errorf("got %+v, want only the hashing function excused, and 1%% of the cost unknown", effect)
	}
}

func TestAFunctionThatRanInNoLayoutIsInDoubt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	sensitivity := learn(random, 8)
	delete(sensitivity, measure.Symbol{Name: fmt.Sprint(static), Code: 1})
	ratio, effect := compare(random, sensitivity, nil)
	if net := effect.Net(ratio) - 1; net == 0 || math.Abs(net-float64(effect.Unmeasured)) > 1e-7 {
		t.Errorf("got %+v, want all of the net change %v to be unmeasured", effect, net)
	}
}

func TestLittleInCommonGivesNoEffect(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	if _, effect := compare(random, learn(random, 8), adds(steady, 0, func(f *measure.FunctionCost) { f.Code++ })); effect != measure.NoEffect {
		t.Errorf("got %+v", effect)
	}
	if sensitivity := learn(random, LeastLayouts-1); sensitivity != nil {
		t.Errorf("too few layouts gave %v", sensitivity)
	}
}

func TestFunctionsArePairedInAnyOrder(t *testing.T) {
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 0))
		var profiles [2]measure.Profile
		want := map[measure.Symbol][2]float64{}
		for side := range profiles {
			for _, i := range random.Perm(8)[:random.IntN(9)] {
				f := measure.Function{Symbol: measure.Symbol{Code: uint64(i)}, Instructions: 1 + random.Uint64N(100)}
				profiles[side] = append(profiles[side], measure.FunctionCost{Function: f})
				both := want[f.Symbol]
				both[side] = float64(f.Instructions)
				want[f.Symbol] = both
			}
		}
		got := changes(profiles)
		if len(got) != len(want) || slices.ContainsFunc(got, func(c change) bool { return c.instructions != want[c.Symbol] }) {
			t.Errorf("seed %d: got %v, want %v", seed, got, want)
		}
	}
}
