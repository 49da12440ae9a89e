package measure

import (
	"cmp"
	"maps"
	"slices"
)

// A CallTree holds the exact cost of every call stack of one run.
//
// Recursion is folded. A call to a function that is already on the stack makes a Recursive node, which hangs below
// the last node of that stack that is not Recursive. So the path to a node has every function of its stacks, though
// not every call. A node's true caller is always the function of its Site.
type CallTree struct {
	Functions []Symbol
	Sites     []Site
	Nodes     []CallNode // each after its parent
	// Lines divide the Self of nodes among sites, where the code has line tables.
	Lines []LineCost
}

// A CallNode is one function, as called from one site at the end of one stack. Its indexes are into its CallTree.
type CallNode struct {
	Parent    int32 // NoParent for the first function of a thread
	Function  int32
	Site      int32 // NoSite where Parent is NoParent
	Recursive bool
	Calls     uint64 // zero for code that was entered elsewhere than at a function's start
	Self      uint64
}

const NoSite = -1

// MostStacks is how many inputs of a pair can have call trees, which are large.
const MostStacks = 4

// A Site is a place in a function. All of a function's code without line tables is one site, which has no Frames.
type Site struct {
	Function int32
	Frames   []SourceLine // the innermost inlined function first, and the function itself last
	Runs     uint64       // of its most frequent instruction; zero without Frames
}

// A SourceLine is a line of one function's source.
type SourceLine struct {
	File     string `json:"file"` // as the line table has it, joined to its folder and cleaned
	Line     int    `json:"line"`
	Function string `json:"function,omitempty"` // demangled if it can be; empty for the function that holds the code
}

// A LineCost is the instructions that a node executed at one site of its function.
type LineCost struct {
	Node, Site   int32
	Instructions uint64
}

// Totals returns the cost of each node together with all that is below it.
func (t *CallTree) Totals() []uint64 {
	totals := make([]uint64, len(t.Nodes))
	for i, node := range slices.Backward(t.Nodes) {
		totals[i] += node.Self
		if node.Parent != NoParent {
			totals[node.Parent] += totals[i]
		}
	}
	return totals
}

// Inclusive returns, for each of Functions, the instructions that ran while it was on the stack.
func (t *CallTree) Inclusive() []uint64 {
	inclusive := make([]uint64, len(t.Functions))
	for i, total := range t.Totals() {
		if node := t.Nodes[i]; !node.Recursive {
			inclusive[node.Function] += total
		}
	}
	return inclusive
}

// UnnamedCosts divides the self cost of each function without a symbol among the nearest named functions above it.
func (t *CallTree) UnnamedCosts() map[string]CostByCaller {
	costs := map[string]CostByCaller{}
	named := func(function int32) bool { return !t.Functions[function].Unnamed() && !t.Functions[function].Stubs() }
	nearest := make([]string, len(t.Nodes)) // at or above each node
	for i, node := range t.Nodes {
		symbol := t.Functions[node.Function]
		switch {
		case named(node.Function):
			nearest[i] = symbol.Name
		case node.Parent == NoParent:
		case named(t.Sites[node.Site].Function):
			nearest[i] = t.Functions[t.Sites[node.Site].Function].Name
		default:
			nearest[i] = nearest[node.Parent]
		}
		if symbol.Unnamed() && nearest[i] != "" {
			if costs[symbol.Name] == nil {
				costs[symbol.Name] = CostByCaller{}
			}
			costs[symbol.Name][nearest[i]] += int64(node.Self)
		}
	}
	return costs
}

// A CostByCaller divides a cost, or a rise in it, by the callers' names.
type CostByCaller map[string]int64

// Main returns the few callers that have much of the cost, the largest first.
func (c CostByCaller) Main() []string {
	const most, smallest = 3, 10 // the latter as a part of the sum
	var sum int64
	for _, cost := range c {
		sum += max(cost, 0)
	}
	callers := slices.DeleteFunc(slices.Sorted(maps.Keys(c)), func(name string) bool { return smallest*c[name] <= sum })
	slices.SortStableFunc(callers, func(a, b string) int { return cmp.Compare(c[b], c[a]) })
	return callers[:min(len(callers), most)]
}
