package stackdiff

import (
	"slices"
)

// match pairs up the callees that the two sides know by different names, and sees through those that only one
// side has between the body and the same work.
func (b *body) match() {
	for b.inlineWrapper() || b.mergeRenamed() {
	}
}

// onlySide returns the side that has a group, if the other does not.
func (g *group) onlySide() (side int, only bool) {
	if g.total[0] == 0 {
		side = 1
	}
	return side, g.total.oneSided()
}

func (b *body) remove(g *group) {
	delete(b.byKey, g.groupKey)
	b.callees = slices.DeleteFunc(b.callees, func(other *group) bool { return other == g })
}

// inlineWrapper inlines the largest callee that one side lacks, if that side does half of its work in the body itself.
func (b *body) inlineWrapper() bool {
	var best *group
	for _, g := range b.callees {
		side, only := g.onlySide()
		if !only || best != nil && best.total[0]+best.total[1] >= g.total[side] {
			continue
		}
		var self int64
		for _, node := range g.nodes[side] {
			self += int64(b.trees[side].Nodes[node].Self)
		}
		self = min(self, max(b.self[1-side]-b.self[side], 0))
		const deepest = 3
		if 2*(self+b.missedBelow(side, g.nodes[side], deepest)) >= g.total[side] {
			best = g
		}
	}
	if best != nil {
		b.remove(best)
		b.inline(best)
	}
	return best != nil
}

// missedBelow returns the cost below some nodes of the functions that the body calls more on the other side.
func (b *body) missedBelow(side int, nodes []int32, depth int) (cost int64) {
	t := b.trees[side]
	for _, node := range nodes {
		for _, child := range t.childrenOf(node) {
			total := int64(t.totals[child])
			g := b.byKey[groupKey{name: t.symbol(child).Name}]
			switch {
			case g != nil && g.total[side] == 0:
				cost += total
			case g != nil && g.calls[side] < g.calls[1-side]:
				cost += min(total, max(g.total[1-side]-g.total[side], 0))
			case depth > 1:
				cost += b.missedBelow(side, []int32{child}, depth-1)
			}
		}
	}
	return cost
}

// mergeRenamed joins two callees that are one function, under the name that the new side has.
func (b *body) mergeRenamed() bool {
	for _, g := range b.callees {
		side, only := g.onlySide()
		if !only || b.trees[1-side].ran[g.name] {
			continue
		}
		var twin *group
		for _, other := range b.callees {
			nearer := twin == nil ||
				magnitude(other.total[1-side]-g.total[side]) < magnitude(twin.total[1-side]-g.total[side])
			if nearer && b.isRenamed(side, g, other) {
				twin = other
			}
		}
		if twin == nil {
			continue
		}
		if side == 1 && twin.total[1] == 0 {
			g, twin = twin, g
		}
		b.remove(g)
		twin.absorb(g)
		return true
	}
	return false
}

// isRenamed reports whether g, which ran on one side only, is the other side's function other.
func (b *body) isRenamed(side int, g, other *group) bool {
	if other.calls[1-side] <= other.calls[side] {
		return false
	}
	// The linker folds functions that have the same code, and keeps one name.
	code := b.trees[side].symbol(g.nodes[side][0]).Code
	if code != 0 && code == b.trees[1-side].symbol(other.nodes[1-side][0]).Code {
		return true
	}
	if b.trees[side].ran[other.name] {
		return false
	}
	both := &body{trees: b.trees, byKey: map[groupKey]*group{}}
	both.inline(g)
	both.inline(other)
	var shared int64
	for _, callee := range both.callees {
		shared += min(callee.total[0], callee.total[1])
	}
	// The new function must do half of what the old one did. Its own work counts only if it is called as often.
	if g.calls[side] == other.calls[1-side] {
		shared += min(both.self[0], 2*both.self[1])
	}
	return 2*shared >= g.total[0]+other.total[0]
}

// onlyRenamed returns the new names of the functions that have kept their code.
func onlyRenamed(trees [2]*tree) map[string]bool {
	gone, renamed := map[uint64]bool{}, map[string]bool{}
	for _, f := range trees[0].Functions {
		gone[f.Code] = gone[f.Code] || f.Code != 0 && !trees[1].ran[f.Name]
	}
	for _, f := range trees[1].Functions {
		renamed[f.Name] = gone[f.Code] && !trees[0].ran[f.Name]
	}
	return renamed
}
