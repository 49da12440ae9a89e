package bench

import (
	"cmp"
	"slices"

	"tracker/measure"
)

// usualCostPerByte is about what optimizing a byte of bitcode takes, in instructions.
const usualCostPerByte = 10_000

// longestFirst orders tasks so that the jobs end together.
func longestFirst(tasks []Task) []Task {
	slices.SortStableFunc(tasks, func(a, b Task) int {
		return cmp.Or(cmp.Compare(b.Cost, a.Cost), cmp.Compare(b.Input.Size, a.Input.Size))
	})
	return tasks
}

// guessCosts returns what each input of a set is likely to cost: as much as on the other side or on
// a recent toolchain, or else in proportion to its size.
func (p *planner) guessCosts(set *resultSet) (func(measure.Input) float64, error) {
	counts, err := p.Data.RecentCounts(set.Key)
	if err != nil {
		return nil, err
	}
	for _, peer := range p.peers(set) {
		for _, in := range peer.Succeeded() {
			counts[in.Hash] = peer.Cost(in)
		}
	}
	var cost, bytes float64
	for _, in := range set.Inputs {
		if count, known := counts[in.Hash]; known {
			cost, bytes = cost+count, bytes+float64(in.Size)
		}
	}
	perByte := float64(usualCostPerByte)
	if bytes > 0 {
		perByte = cost / bytes
	}
	return func(in measure.Input) float64 { return cmp.Or(counts[in.Hash], perByte*float64(in.Size)) }, nil
}
