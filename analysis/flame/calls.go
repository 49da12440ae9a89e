package flame

import (
	"slices"

	"tracker/measure"
)

// A CallGraph sums trees by function and line, and forgets the stacks. Its zero value is empty.
type CallGraph struct {
	names   table[Function] // without Recursive
	files   table[string]
	entries table[entry]
	costs   []Cost
}

// A Function is all the functions of one name. Their calls from within themselves are a Function apart, so that the
// calls to the other add up to its inclusive cost, with recursion counted once.
type Function struct {
	Name, File string
	Recursive  bool
}

// A Cost is what a function spent on one line: by itself or, if there is a Callee, in calls to that.
type Cost struct {
	Function            Function
	File                string // empty without line tables
	Line                int
	Callee              *Function
	Instructions, Calls [2]int64
}

// These are Function and Cost with numbers for strings, which are too slow to hash for every node.
type (
	vertex struct {
		name      int32
		recursive bool
	}
	place struct{ file, line int32 }
	entry struct {
		function, callee vertex
		place
		isCall bool
	}
)

// Add sums t into one side. Functions of one name are apart only if their files differ.
func (g *CallGraph) Add(t *measure.CallTree, side int) {
	names := g.numberFunctions(t)
	places := g.placeSites(t)
	callers, order := unfold(t)
	vertices := verticesOf(t, names)
	eachSelfCost(t, func(node, site int32, instructions int64) {
		e := entry{function: vertices[node]}
		if site != measure.NoSite {
			e.place = places[site]
		}
		g.cost(e).Instructions[side] += instructions
	})
	totals := make([]int64, len(t.Nodes))
	for _, i := range slices.Backward(order) {
		node, caller := t.Nodes[i], callers[i]
		totals[i] += int64(node.Self)
		if caller == measure.NoParent {
			continue
		}
		totals[caller] += totals[i]
		from := vertices[caller]
		if name := names[t.Sites[node.Site].Function]; name != from.name {
			from = vertex{name, true}
		}
		cost := g.cost(entry{from, vertices[i], places[node.Site], true})
		cost.Instructions[side] += totals[i]
		cost.Calls[side] += int64(node.Calls)
	}
}

func (g *CallGraph) numberFunctions(t *measure.CallTree) []int32 {
	files := make([]string, len(t.Functions))
	for _, site := range t.Sites {
		if len(site.Frames) > 0 && files[site.Function] == "" {
			files[site.Function] = site.Frames[len(site.Frames)-1].File
		}
	}
	numbers := make([]int32, len(t.Functions))
	for i, f := range t.Functions {
		numbers[i] = g.names.number(Function{Name: f.Name, File: files[i]})
	}
	return numbers
}

// placeSites takes the innermost line that is in the function's own file, so that code inlined from a header is
// charged to the line that uses it.
func (g *CallGraph) placeSites(t *measure.CallTree) []place {
	g.files.number("")
	places := make([]place, len(t.Sites))
	for i, site := range t.Sites {
		if len(site.Frames) > 0 {
			file := site.Frames[len(site.Frames)-1].File
			innermost := slices.IndexFunc(site.Frames, func(f measure.SourceLine) bool { return f.File == file })
			places[i] = place{g.files.number(file), int32(site.Frames[innermost].Line)}
		}
	}
	return places
}

// verticesOf also takes a call from one overload to another as recursion, since they share a name.
func verticesOf(t *measure.CallTree, names []int32) []vertex {
	overloads := map[int32]int{}
	for _, name := range names {
		overloads[name]++
	}
	vertices := make([]vertex, len(t.Nodes))
	for i, node := range t.Nodes {
		v := vertex{names[node.Function], node.Recursive}
		if overloads[v.name] > 1 {
			for at := node.Parent; at != measure.NoParent && !v.recursive; at = t.Nodes[at].Parent {
				v.recursive = vertices[at].name == v.name
			}
		}
		vertices[i] = v
	}
	return vertices
}

func (g *CallGraph) cost(e entry) *Cost {
	number := g.entries.number(e)
	if int(number) == len(g.costs) {
		g.costs = append(g.costs, Cost{})
	}
	return &g.costs[number]
}

// Costs returns every cost, with those of one function together.
func (g *CallGraph) Costs() []Cost {
	function := func(v vertex) Function {
		f := g.names.values[v.name]
		f.Recursive = v.recursive
		return f
	}
	var functions table[vertex]
	groups := map[int32][]Cost{}
	for i, e := range g.entries.values {
		cost := g.costs[i]
		cost.Function, cost.File, cost.Line = function(e.function), g.files.values[e.file], int(e.line)
		if e.isCall {
			cost.Callee = new(function(e.callee))
		}
		number := functions.number(e.function)
		groups[number] = append(groups[number], cost)
	}
	costs := make([]Cost, 0, len(g.costs))
	for number := range int32(len(groups)) {
		costs = append(costs, groups[number]...)
	}
	return costs
}
