package flame

import (
	"cmp"
	"slices"

	"tracker/measure"
)

// unfold returns the node that called each node, and an order in which callers come first.
//
// The caller is the parent, except in recursion: there it is another Recursive node below the same parent, of the
// function that the Site names. The tree does not say which if there are several, so it is taken to be the costliest
// of the nearest. Every call on the resulting stacks did happen. A node with no such sibling keeps its parent.
func unfold(t *measure.CallTree) (callers, order []int32) {
	callers = make([]int32, len(t.Nodes))
	recursive := map[int32][]int32{}
	for i, node := range t.Nodes {
		callers[i] = node.Parent
		if node.Recursive {
			recursive[node.Parent] = append(recursive[node.Parent], int32(i))
		}
	}
	totals := t.Totals()
	order = make([]int32, 0, len(t.Nodes))
	reached := map[int32]int32{} // a node for each function
	for i, node := range t.Nodes {
		if node.Recursive {
			continue
		}
		order = append(order, int32(i))
		pending := recursive[int32(i)]
		if pending == nil {
			continue
		}
		slices.SortStableFunc(pending, func(a, b int32) int { return cmp.Compare(totals[b], totals[a]) })
		clear(reached)
		reached[node.Function] = int32(i)
		for before := 0; before != len(pending); {
			before = len(pending)
			pending = slices.DeleteFunc(pending, func(child int32) bool {
				caller, found := reached[t.Sites[t.Nodes[child].Site].Function]
				if !found {
					return false
				}
				callers[child], order = caller, append(order, child)
				if _, known := reached[t.Nodes[child].Function]; !known {
					reached[t.Nodes[child].Function] = child
				}
				return true
			})
		}
		order = append(order, pending...)
	}
	return callers, order
}

// eachSelfCost divides the Self of every node among sites. What has no line is at measure.NoSite.
func eachSelfCost(t *measure.CallTree, visit func(node, site int32, instructions int64)) {
	placed := make([]uint64, len(t.Nodes))
	for _, line := range t.Lines {
		placed[line.Node] += line.Instructions
		visit(line.Node, line.Site, int64(line.Instructions))
	}
	for i, node := range t.Nodes {
		if node.Self > placed[i] {
			visit(int32(i), measure.NoSite, int64(node.Self-placed[i]))
		}
	}
}
