package stacks

import (
	"slices"

	"tracker/measure"
)

// A NodeID stands for one stack of a Tree.
type NodeID int32

// A Tree sums the stacks of one run's threads. Only one of them may use it at a time.
//
// To look up each call as it comes would wait for memory twice. So each gets a provisional node, and settle looks up
// many at once.
type Tree struct {
	table   *Table
	nodes   []node
	settled int      // how many of the nodes; the rest are provisional
	runs    []uint64 // by place

	// slots is a hash table of the settled nodes, with linear probing. It is at most half full.
	slots  []NodeID // plus one
	ids    []NodeID // the result of settle
	loaded uint32   // keeps the compiler from dropping loads that only fill the CPU's cache
	full   bool
	sparse bool
}

// maxNodes keeps a tree within about 1 GB.
const maxNodes = 8 << 20

type nodeKey struct {
	parent   NodeID
	site     siteID
	function functionID // or lineOfParent
}

// lineOfParent marks a node that holds the share of one site in its parent's self cost.
const lineOfParent = -1

type node struct {
	nodeKey
	marks       uint32 // recursiveMark, and below it the hash, so that two nodes fit in a cache line
	calls, self uint64
}

const recursiveMark = 1 << 31

func (t *Table) NewTree() *Tree { return &Tree{table: t, slots: make([]NodeID, 1<<10)} }

// NewSparseTree returns a tree that counts nothing, and has only the stacks that Stack.Node was asked for.
func (t *Table) NewSparseTree() *Tree {
	tree := t.NewTree()
	tree.sparse = true
	return tree
}

// add appends a provisional node.
func (t *Tree) add(key nodeKey) *node {
	t.nodes = append(t.nodes, node{})
	n := &t.nodes[len(t.nodes)-1]
	n.parent, n.site, n.function = key.parent, key.site, key.function
	return n
}

// hash is of the whole stack, and so does not depend on whether the parent is provisional.
func (t *Tree) hash(key nodeKey) uint32 {
	var parent uint32
	if key.parent != measure.NoParent {
		parent = t.nodes[key.parent].marks &^ recursiveMark
	}
	sum := uint64(parent)*0x9e3779b97f4a7c15 + uint64(key.site)*0xc2b2ae3d27d4eb4f +
		uint64(key.function)*0x165667b19e3779f9
	return uint32(sum >> 33)
}

// settle merges the provisional nodes into the others, and returns the ID that each has become.
func (t *Tree) settle() []NodeID {
	first, provisional := NodeID(t.settled), t.nodes[t.settled:]
	ids, mask := slices.Grow(t.ids[:0], len(provisional))[:len(provisional)], uint32(len(t.slots)-1)
	for i := range provisional {
		n := &provisional[i]
		n.marks |= t.hash(n.nodeKey)
		ids[i] = t.slots[n.marks&mask]
	}
	var loaded uint32
	for _, id := range ids {
		loaded += t.nodes[id-min(id, 1)].marks
	}
	t.nodes, t.ids, t.loaded = t.nodes[:first], ids, loaded
	for i := range provisional {
		n := &provisional[i]
		if n.parent >= first {
			n.parent = ids[n.parent-first]
		}
		ids[i] = t.merge(n)
	}
	if room := cap(t.nodes) - len(t.nodes); room < 2*len(provisional) {
		t.nodes = slices.Grow(t.nodes, len(t.nodes)+2*len(provisional)) // append would leave far more garbage
	}
	return ids
}

// merge adds a node to the settled one that has its key, or else appends it.
func (t *Tree) merge(n *node) NodeID {
	for i := n.marks; ; i++ {
		id := t.slots[i&uint32(len(t.slots)-1)] - 1
		if id < 0 {
			return t.insert(n)
		}
		if known := &t.nodes[id]; known.parent == n.parent && known.site == n.site && known.function == n.function {
			known.marks = n.marks
			known.calls += n.calls
			known.self += n.self
			return id
		}
	}
}

func (t *Tree) insert(n *node) NodeID {
	if len(t.nodes) == maxNodes {
		t.full = true
		return 0
	}
	id := len(t.nodes)
	t.nodes, t.settled = append(t.nodes, *n), id+1
	unlisted := id
	if 2*len(t.nodes) > len(t.slots) {
		t.slots, unlisted = make([]NodeID, 2*len(t.slots)), 0
	}
	for mask := uint32(len(t.slots) - 1); unlisted <= id; unlisted++ {
		i := t.nodes[unlisted].marks
		for t.slots[i&mask] != 0 {
			i++
		}
		t.slots[i&mask] = NodeID(unlisted + 1)
	}
	return NodeID(id)
}

func (t *Tree) chargeLine(id NodeID, step *Step, instructions uint32) {
	t.add(nodeKey{id, step.site, lineOfParent}).self = uint64(instructions)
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
	lines := 0
	for i := range t.nodes {
		if t.nodes[i].function == lineOfParent {
			lines++
		}
	}
	result := &measure.CallTree{}
	result.Nodes, result.Lines = slices.Grow(result.Nodes, len(t.nodes)-lines), slices.Grow(result.Lines, lines)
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
			Parent: parent, Function: function(n.function), Site: site(n.site),
			Recursive: n.marks&recursiveMark != 0, Calls: n.calls, Self: n.self,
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
