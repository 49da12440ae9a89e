package flame

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"tracker/analysis/flame/flametest"
	"tracker/measure"
)

type costs = map[string]uint64

func pairOf(from, to costs) [2]*measure.CallTree {
	return [2]*measure.CallTree{flametest.Tree(from), flametest.Tree(to)}
}

// randomStacks has much recursion, among so few functions.
func randomStacks(seed uint64) (stacks costs, total int64) {
	random := rand.New(rand.NewPCG(seed, 0))
	stacks = costs{}
	for range 3000 {
		stack := "main@1"
		for range random.IntN(9) {
			stack += fmt.Sprintf("|f%d@%d", random.IntN(8), random.IntN(3))
		}
		cost := uint64(1) << random.IntN(20)
		stacks[stack] += cost
		total += int64(cost)
	}
	return stacks, total
}

func TestGraphSumsFilesByName(t *testing.T) {
	got := Graph([][2]*measure.CallTree{
		pairOf(costs{"main@1|a#1": 10, "main@2|a#2": 20, "main|gone": 5}, costs{"main@7|a": 70}),
		pairOf(costs{"main": 1}, costs{"main": 1, "main|a|b": 2}),
	}, 100)
	want := []Frame{
		{"", -1, [2]int64{36, 73}}, {"main", 0, [2]int64{36, 73}}, {"a", 1, [2]int64{30, 72}},
		{"gone", 1, [2]int64{5, 0}}, {"b", 2, [2]int64{0, 2}},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestGraphKeepsASmallChangeAndTheTotals(t *testing.T) {
	from, total := randomStacks(1)
	to := maps.Clone(from)
	to["main@1|f1|f2|added"] = uint64(total / 5000)
	frames := Graph([][2]*measure.CallTree{pairOf(from, to)}, 10)
	if len(frames) != 10 || frames[0].Total != [2]int64{total, total + total/5000} || frames[4].Name != "added" {
		t.Errorf("got %v", frames)
	}
	for i, frame := range frames {
		if frame.Parent >= i {
			t.Errorf("frame %d has the parent %d", i, frame.Parent)
		}
	}
}

// described writes stacks as flametest reads them.
func described(all Samples) map[string][2]int64 {
	stacks := map[string][2]int64{}
	for _, sample := range all.Stacks {
		var frames []string
		for _, location := range slices.Backward(sample.LeafFirst) {
			line := all.Locations[location][0]
			frames = append(frames, strings.TrimSuffix(fmt.Sprint(line.Function, "@", line.Line), "@0"))
		}
		stacks[strings.Join(frames, "|")] = sample.Figures
	}
	return stacks
}

func TestSamplesGiveRecursionItsTrueCallers(t *testing.T) {
	stacks := costs{"main@1|a@2|b@3|c@4|a@5|b@6|leaf@7": 9, "main@1|a@2|b@3|c@4|a": 4, "main@8": 1}
	got := described(RunSamples(flametest.Tree(stacks), 100))
	for stack, want := range stacks {
		if got[stack][0] != int64(want) {
			t.Errorf("%s does not cost %d in %v", stack, want, got)
		}
	}
}

func TestChangeSamplesLeaveOutWhatIsEqual(t *testing.T) {
	got := described(ChangeSamples(pairOf(costs{"m|a": 5, "m|b": 5}, costs{"m|a": 5, "m|b": 7, "m|c": 1}), 100))
	if want := (map[string][2]int64{"m|b": {5, 7}, "m|c": {0, 1}}); !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestThinningKeepsEverySelfCost(t *testing.T) {
	stacks, _ := randomStacks(2)
	tree := flametest.Tree(stacks)
	byLeaf := func(all Samples) map[int32][2]int64 {
		sums := map[int32][2]int64{}
		for _, s := range all.Stacks {
			sum := sums[s.LeafFirst[0]]
			sums[s.LeafFirst[0]] = [2]int64{sum[0] + s.Figures[0], sum[1] + s.Figures[1]}
		}
		return sums
	}
	whole := RunSamples(tree, 1e6)
	for _, limit := range []int{0, 500} {
		thinned := RunSamples(tree, limit)
		if len(thinned.Stacks) > limit+2*len(thinned.Locations) || !maps.Equal(byLeaf(thinned), byLeaf(whole)) {
			t.Errorf("for %d, got %d stacks, with %v", limit, len(thinned.Stacks), byLeaf(thinned))
		}
	}
}

func TestCallsAddUpToInclusiveCosts(t *testing.T) {
	stacks, total := randomStacks(3)
	stacks["main|spin#1|spin#2"] = 40
	tree := flametest.Tree(stacks)
	var graph CallGraph
	graph.Add(tree, 1)
	received, spent := map[Function]int64{{"main", "main.cpp", false}: total + 40}, map[Function]int64{}
	for _, cost := range graph.Costs() {
		spent[cost.Function] += cost.Instructions[1]
		if cost.Callee != nil {
			received[*cost.Callee] += cost.Instructions[1]
		}
	}
	if !maps.Equal(received, spent) || received[Function{Name: "spin"}] != 40 {
		t.Errorf("functions received %v and spent %v", received, spent)
	}
	for i, want := range tree.Inclusive() {
		name := tree.Functions[i].Name
		if got := received[Function{name, "main.cpp", false}]; name != "spin" && got != int64(want) {
			t.Errorf("%s costs %d, want %d", name, got, want)
		}
	}
}
