package stacks

import "tracker/measure"

// A NodeID stands for one stack of a Tree.
type NodeID int32

// A Tree sums the stacks of one run's threads. Only one of them may use it at a time.
type Tree struct {
	table *Table
	nodes []node
	runs  []uint64 // by place

	ids    map[nodeKey]NodeID
	recent [1 << recentBits]recentNode // saves most lookups in ids
	full   bool
	sparse bool
}

const (
	recentBits = 15
	// maxNodes keeps a tree within about 1 GB.
	maxNodes = 8 << 20
)

type nodeKey struct {
	parent   NodeID
	site     siteID
	function functionID // or lineOfParent
}

// lineOfParent marks a node that holds the share of one site in its parent's self cost.
const lineOfParent = -1

type node struct {
	nodeKey
	recursive   bool
	calls, self uint64
}

type recentNode struct {
	nodeKey
	idPlusOne NodeID
}

func (t *Table) NewTree() *Tree { return &Tree{table: t, ids: map[nodeKey]NodeID{}} }

// NewSparseTree returns a tree that counts nothing, and has only the stacks that Stack.Node was asked for.
func (t *Table) NewSparseTree() *Tree {
	return &Tree{table: t, ids: map[nodeKey]NodeID{}, sparse: true}
}

func (t *Tree) find(key nodeKey) NodeID {
	hash := uint32(key.parent)*0x9e3779b1 + uint32(key.site)*0x85ebca6b + uint32(key.function)*0xc2b2ae35
	recent := &t.recent[hash>>(32-recentBits)]
	if recent.nodeKey == key && recent.idPlusOne != 0 {
		return recent.idPlusOne - 1
	}
	t.full = t.full || len(t.nodes) == maxNodes
	if t.full {
		return 0
	}
	id := measure.Intern(t.ids, &t.nodes, key, node{nodeKey: key})
	*recent = recentNode{key, id + 1}
	return id
}

func (t *Tree) enter(key nodeKey, recursive, isCall bool) NodeID {
	id := t.find(key)
	n := &t.nodes[id]
	n.recursive = recursive
	if isCall {
		n.calls++
	}
	return id
}

func (t *Tree) charge(id NodeID, step *Step, instructions uint32) {
	t.nodes[id].self += uint64(instructions)
	if step.place == 0 {
		return
	}
	line := t.find(nodeKey{id, step.site, lineOfParent})
	t.nodes[line].self += uint64(instructions)
	for int(step.place) >= len(t.runs) {
		t.runs = append(t.runs, 0)
	}
	if instructions == step.Instructions {
		t.runs[step.place]++
	}
}

// Result returns the tree with only the functions and the sites that ran, or nil if there were too many stacks.
func (t *Tree) Result() *measure.CallTree {
	if t.full {
		return nil
	}
	t.table.mu.Lock()
	defer t.table.mu.Unlock()
	result := &measure.CallTree{}
	functionIndexes, siteIndexes := map[functionID]int32{}, map[siteID]int32{measure.NoSite: measure.NoSite}
	function := func(id functionID) int32 {
		return measure.Intern(functionIndexes, &result.Functions, id, t.table.functions[id])
	}
	site := func(id siteID) int32 {
		if index, known := siteIndexes[id]; known {
			return index
		}
		s := t.table.sites[id]
		s.Function = function(functionID(s.Function))
		return measure.Intern(siteIndexes, &result.Sites, id, s)
	}
	nodeIndexes := make([]int32, len(t.nodes))
	for id, n := range t.nodes {
		parent := int32(measure.NoParent)
		if n.parent != measure.NoParent {
			parent = nodeIndexes[n.parent]
		}
		if n.function == lineOfParent {
			result.Lines = append(result.Lines, measure.LineCost{Node: parent, Site: site(n.site), Instructions: n.self})
			continue
		}
		nodeIndexes[id] = int32(len(result.Nodes))
		result.Nodes = append(result.Nodes, measure.CallNode{
			Parent: parent, Function: function(n.function), Site: site(n.site), Recursive: n.recursive,
			Calls: n.calls, Self: n.self,
		})
	}
	for place, runs := range t.runs {
		if runs > 0 {
			index := site(t.table.placeSites[place])
			result.Sites[index].Runs = max(result.Sites[index].Runs, runs)
		}
	}
	return result
}
