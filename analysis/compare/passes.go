package compare

import (
	"cmp"
	"slices"

	"tracker/measure"
)

// What a pass must gain or lose to be significant: both of these, in percent
// of its own cost and of the whole. docs/verdicts.md has the measurements.
const (
	ownPassFloor   = 1.0
	wholePassFloor = 0.01
)

// comparePasses sums the traces of files whose counts on the old side add up to
// total, and that have these squared weights in all.
func comparePasses(total, squaredWeights float64, traces ...[2][]measure.PassCost) []Pass {
	type key struct {
		name     string
		analysis bool
	}
	costs := map[key][2]float64{}
	for _, trace := range traces {
		for side, passes := range trace {
			for _, pass := range passes {
				sum := costs[key{pass.Name, pass.Analysis}]
				sum[side] += float64(pass.Instructions)
				costs[key{pass.Name, pass.Analysis}] = sum
			}
		}
	}
	widen := mix{weights: squaredWeights}.widening()
	passes := []Pass{}
	for k, cost := range costs {
		threshold := widen * max(ownPassFloor*cost[0], wholePassFloor*total) / 100
		passes = append(passes, Pass{Name: k.name, Analysis: k.analysis, Change: judged(cost, threshold), Impact: 100 * (cost[1] - cost[0]) / total})
	}
	slices.SortFunc(passes, func(a, b Pass) int { return cmp.Or(byImportance(a.Change, b.Change), cmp.Compare(a.Name, b.Name)) })
	return passes
}

// PassesOfFile judges the passes of one file whose old side cost so many instructions.
func PassesOfFile(cost int64, from, to []measure.PassCost) []Pass {
	return comparePasses(float64(cost), 1, [2][]measure.PassCost{from, to})
}
