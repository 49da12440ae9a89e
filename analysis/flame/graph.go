package flame

import (
	"cmp"
	"slices"

	"tracker/measure"
)

// A Frame is a box of a flame graph.
type Frame struct {
	Name   string
	Parent int      // an earlier frame, or measure.NoParent for the first, which has no name and holds everything
	Total  [2]int64 // with all that it called, whether or not that has frames
}

// changeWeight is how much more a share of the change counts than the same share of the cost. The change is what
// the reader came for.
const changeWeight = 4

// Graph sums pairs of trees, and returns at most limit frames. Those with the largest share of the cost or of the
// change come first, so any start of the list is a flame graph too.
func Graph(pairs [][2]*measure.CallTree, limit int) []Frame {
	var names table[string]
	names.number("")
	merged := newTrie()
	for _, pair := range pairs {
		for side, t := range pair {
			frames, stacks := numberNames(t, &names), make([]int32, len(t.Nodes))
			for i, node := range t.Nodes {
				parent := int32(root)
				if node.Parent != measure.NoParent {
					parent = stacks[node.Parent]
				}
				stacks[i] = merged.push(parent, frames[node.Function])
				merged.self[stacks[i]][side] += int64(node.Self)
			}
		}
	}

	// A rise and a fall do not cancel in moved, so no frame ranks above its parent.
	from, to, moved := merged.totals(first), merged.totals(second), merged.totals(distance)
	share := func(totals []int64, i int32) float64 { return float64(totals[i]) / float64(max(totals[root], 1)) }
	type ranked struct {
		stack int32
		rank  float64
	}
	order := make([]ranked, len(moved))
	for i := range int32(len(order)) {
		order[i] = ranked{i, max(share(to, i), changeWeight*share(moved, i))}
	}
	slices.SortFunc(order, func(a, b ranked) int {
		return cmp.Or(cmp.Compare(b.rank, a.rank), cmp.Compare(a.stack, b.stack))
	})

	frames := make([]Frame, min(limit, len(order)))
	places := map[int32]int{measure.NoParent: measure.NoParent}
	for place := range frames {
		i := order[place].stack
		places[i] = place
		s := merged.values[i]
		frames[place] = Frame{names.values[s.frame], places[s.parent], [2]int64{from[i], to[i]}}
	}
	return frames
}
