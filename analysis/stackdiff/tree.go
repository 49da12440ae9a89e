package stackdiff

import "tracker/measure"

// A tree is a call tree with what a walk from its roots needs.
type tree struct {
	*measure.CallTree
	totals     []uint64
	roots      []int32
	children   [][]int32
	lines      map[int32][]measure.LineCost // by node
	hasChanged []bool                       // a node, or one below it, is of a function whose code changed
}

func newTree(t *measure.CallTree, changed map[string]bool) *tree {
	indexed := &tree{
		CallTree: t, totals: t.Totals(), children: make([][]int32, len(t.Nodes)),
		lines: map[int32][]measure.LineCost{}, hasChanged: make([]bool, len(t.Nodes)),
	}
	isChanged := make([]bool, len(t.Functions))
	for i, f := range t.Functions {
		isChanged[i] = changed[f.Name] && !f.Unnamed()
	}
	for i := int32(len(t.Nodes)) - 1; i >= 0; i-- {
		node := t.Nodes[i]
		indexed.hasChanged[i] = indexed.hasChanged[i] || isChanged[node.Function]
		if node.Parent == measure.NoParent {
			indexed.roots = append(indexed.roots, i)
			continue
		}
		indexed.children[node.Parent] = append(indexed.children[node.Parent], i)
		indexed.hasChanged[node.Parent] = indexed.hasChanged[node.Parent] || indexed.hasChanged[i]
	}
	for _, line := range t.Lines {
		indexed.lines[line.Node] = append(indexed.lines[line.Node], line)
	}
	return indexed
}

func (t *tree) symbol(node int32) measure.Symbol { return t.Functions[t.Nodes[node].Function] }

func (t *tree) total() (instructions int64) {
	for _, root := range t.roots {
		instructions += int64(t.totals[root])
	}
	return instructions
}

// A sided value holds the old side's, then the new side's.
type sided [2]int64

func (s sided) change() int64  { return s[1] - s[0] }
func (s sided) oneSided() bool { return s[0] == 0 || s[1] == 0 }

// A group is the nodes of both sides that have the same names along their stacks.
type group struct {
	groupKey
	nodes        [2][]int32
	calls, total sided
	hasChanged   bool
}

type groupKey struct {
	name   string
	caller string // of a recursive call; see measure.CallTree
}

// A body is what a group's function does: its own instructions, and its calls.
type body struct {
	trees   [2]*tree
	own     [2][]int32 // the nodes whose self cost counts as the function's
	self    sided
	callees []*group
	byKey   map[groupKey]*group
}

// inline makes some nodes a part of the body.
func (b *body) inline(nodes [2][]int32) {
	for side, t := range b.trees {
		for _, node := range nodes[side] {
			b.addOwn(side, node, t.children[node])
		}
	}
}

func (b *body) addOwn(side int, node int32, children []int32) {
	b.own[side] = append(b.own[side], node)
	b.self[side] += int64(b.trees[side].Nodes[node].Self)
	b.addCallees(side, children)
}

// addCallees counts code without a name as its caller's, since two builds cannot be matched in it.
func (b *body) addCallees(side int, nodes []int32) {
	t := b.trees[side]
	for _, node := range nodes {
		symbol := t.symbol(node)
		if symbol.Unnamed() || symbol.Stubs() {
			b.addOwn(side, node, t.children[node])
			continue
		}
		key := groupKey{name: symbol.Name}
		if n := t.Nodes[node]; n.Recursive {
			key.caller = t.Functions[t.Sites[n.Site].Function].Name
		}
		g := b.byKey[key]
		if g == nil {
			g = &group{groupKey: key}
			b.byKey[key] = g
			b.callees = append(b.callees, g)
		}
		g.nodes[side] = append(g.nodes[side], node)
		g.calls[side] += int64(t.Nodes[node].Calls)
		g.total[side] += int64(t.totals[node])
		g.hasChanged = g.hasChanged || t.hasChanged[node]
	}
}

// inlineReplaced inlines each callee that only one side has, if the rest of the body makes up for half of it. That
// callee was most likely renamed, inlined or split off, and what it calls can then be matched.
func (b *body) inlineReplaced() {
	const deepest = 8
	for range deepest {
		var gained sided // by each side, over the other
		gain := func(change int64) {
			gained[0] += max(-change, 0)
			gained[1] += max(change, 0)
		}
		gain(b.self.change())
		for _, g := range b.callees {
			if g.total.oneSided() || g.calls.change() != 0 {
				gain(g.total.change())
			}
		}
		var kept, replaced []*group
		for _, g := range b.callees {
			if g.total[0] == 0 && 2*gained[0] >= g.total[1] || g.total[1] == 0 && 2*gained[1] >= g.total[0] {
				replaced = append(replaced, g)
				delete(b.byKey, g.groupKey)
			} else {
				kept = append(kept, g)
			}
		}
		if replaced == nil {
			return
		}
		b.callees = kept
		for _, g := range replaced {
			b.inline(g.nodes)
		}
	}
}
