package stackdiff

import (
	"cmp"
	"maps"
	"slices"

	"tracker/measure"
)

// A tree is a call tree with what a walk from its roots needs.
type tree struct {
	*measure.CallTree
	totals     []uint64
	ran        map[string]bool // by a function's name
	children   lists           // of nodes, the last first, by the number of their parent plus one
	lines      lists           // of indexes into Lines, by node
	hasChanged []bool          // a node, or one below it, is of a function whose code changed
	hasEdited  []bool          // the same, unless it is known to have run no line of the patch
}

func newTree(t *measure.CallTree) *tree {
	indexed := &tree{CallTree: t, totals: t.Totals(), ran: make(map[string]bool, len(t.Functions))}
	for _, f := range t.Functions {
		indexed.ran[f.Name] = true
	}
	indexed.children = listsBy(len(t.Nodes)+1, len(t.Nodes), func(i int) int32 { return t.Nodes[i].Parent + 1 })
	for parent := range int32(len(t.Nodes) + 1) {
		slices.Reverse(indexed.children.at(parent))
	}
	indexed.lines = listsBy(len(t.Nodes), len(t.Lines), func(i int) int32 { return t.Lines[i].Node })
	return indexed
}

func (t *tree) childrenOf(node int32) []int32 { return t.children.at(node + 1) }
func (t *tree) roots() []int32                { return t.childrenOf(measure.NoParent) }

// lists hold a list of indexes for each key, end to end, since a tree can have millions of them.
type lists struct{ starts, indexes []int32 }

// listsBy divides the indexes of some items by their keys, and keeps them in order.
func listsBy(keys, items int, keyOf func(item int) int32) lists {
	l := lists{make([]int32, keys+1), make([]int32, items)}
	for i := range items {
		l.starts[keyOf(i)]++
	}
	for key := range keys {
		l.starts[key+1] += l.starts[key]
	}
	for i := items - 1; i >= 0; i-- {
		start := &l.starts[keyOf(i)]
		*start--
		l.indexes[*start] = int32(i)
	}
	return l
}

func (l lists) at(key int32) []int32 { return l.indexes[l.starts[key]:l.starts[key+1]] }

// leadsTo says for each node whether it, or one below it, is of one of some functions.
func (t *tree) leadsTo(functions map[string]bool) []bool {
	isOne := make([]bool, len(t.Functions))
	for i, f := range t.Functions {
		isOne[i] = functions[f.Name] && !f.Unnamed()
	}
	leads := make([]bool, len(t.Nodes))
	for i, node := range slices.Backward(t.Nodes) {
		leads[i] = leads[i] || isOne[node.Function]
		if leads[i] && node.Parent != measure.NoParent {
			leads[node.Parent] = true
		}
	}
	return leads
}

func (t *tree) symbol(node int32) measure.Symbol { return t.Functions[t.Nodes[node].Function] }

func (t *tree) total() (instructions int64) {
	for _, root := range t.roots() {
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
	nodes                 [2][]int32
	callers               [2]string // on each side, the named function that makes the calls
	calls, total          sided
	hasChanged, hasEdited bool
}

type groupKey struct {
	name      string
	recursion string // the caller of a recursive call; see measure.CallTree
}

func (g *group) caller() string { return cmp.Or(g.recursion, g.callers[1], g.callers[0]) }

func (g *group) add(t *tree, side int, node int32) {
	g.nodes[side] = append(g.nodes[side], node)
	g.calls[side] += int64(t.Nodes[node].Calls)
	g.total[side] += int64(t.totals[node])
	g.hasChanged = g.hasChanged || t.hasChanged[node]
	g.hasEdited = g.hasEdited || t.hasEdited[node]
}

// absorb takes over the nodes of a function that has another name.
func (g *group) absorb(other *group) {
	for side, nodes := range other.nodes {
		g.nodes[side] = append(g.nodes[side], nodes...)
		g.callers[side] = cmp.Or(g.callers[side], other.callers[side])
		g.calls[side] += other.calls[side]
		g.total[side] += other.total[side]
	}
	g.hasChanged = g.hasChanged || other.hasChanged
	g.hasEdited = g.hasEdited || other.hasEdited
}

// A body is what a group's function does: its own instructions, and its calls.
type body struct {
	trees       [2]*tree
	own         [2][]int32 // the nodes whose self cost counts as the function's
	calls, self sided
	selfOf      map[string]int64 // the change in self, by the named function that it is in
	callees     []*group
	byKey       map[groupKey]*group
}

// inline makes a group a part of the body.
func (b *body) inline(g *group) {
	for side, nodes := range g.nodes {
		for _, node := range nodes {
			b.addOwn(side, node, b.trees[side].symbol(node).Name)
		}
	}
}

func (b *body) addOwn(side int, node int32, function string) {
	t := b.trees[side]
	self := int64(t.Nodes[node].Self)
	b.own[side] = append(b.own[side], node)
	b.self[side] += self
	if b.selfOf == nil {
		b.selfOf = map[string]int64{}
	}
	b.selfOf[function] += [2]int64{-self, self}[side]
	b.addCallees(side, t.childrenOf(node), function)
}

// addCallees counts code without a name as its caller's, since two builds cannot be matched in it.
func (b *body) addCallees(side int, nodes []int32, caller string) {
	t := b.trees[side]
	for _, node := range nodes {
		symbol := t.symbol(node)
		if symbol.Unnamed() || symbol.Stubs() {
			b.addOwn(side, node, caller)
			continue
		}
		key := groupKey{name: symbol.Name}
		if n := t.Nodes[node]; n.Recursive {
			key.recursion = t.Functions[t.Sites[n.Site].Function].Name
		}
		g := b.byKey[key]
		if g == nil {
			g = &group{groupKey: key}
			b.byKey[key] = g
			b.callees = append(b.callees, g)
		}
		if 2*int64(t.totals[node]) > g.total[side] {
			g.callers[side] = caller
		}
		g.add(t, side, node)
	}
}

// selfOwner returns the function that has most of the change in the body's self cost.
func (b *body) selfOwner(function string) string {
	if _, has := b.selfOf[function]; has && len(b.selfOf) == 1 {
		return function
	}
	for _, name := range slices.Sorted(maps.Keys(b.selfOf)) {
		ahead := b.selfOf[name] - b.selfOf[function]
		if sameSign(ahead, b.self.change()) {
			function = name
		}
	}
	return function
}
