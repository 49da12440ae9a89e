package stacks

import "tracker/measure"

// Node returns the stack as a node of its tree. It must not be empty.
func (s *Stack) Node() NodeID {
	depth := len(s.frames)
	for depth > 0 && s.frames[depth-1].node == unplaced {
		depth--
	}
	for ; depth < len(s.frames); depth++ {
		s.place(depth, false)
	}
	s.Settle()
	return s.top().node
}

// A Path is the functions of a stack. Unlike a node, it keeps their order in a recursion.
type Path []functionID

// AppendTo adds the stack's functions to a path.
func (s *Stack) AppendTo(path Path) Path {
	for i := range s.frames {
		path = append(path, s.frames[i].function)
	}
	return path
}

// Symbols returns the functions of a path, innermost first.
func (t *Tree) Symbols(path Path) []measure.Symbol {
	t.table.mu.Lock()
	defer t.table.mu.Unlock()
	symbols := make([]measure.Symbol, len(path))
	for i, id := range path {
		symbols[len(path)-1-i] = t.table.functions[id]
	}
	return symbols
}

// A Weight is the Self and the Calls to give a node.
type Weight struct{ Self, Calls uint64 }

// Weighted is like Result, but has only the stacks with a weight. The weights are by NodeID.
func (t *Tree) Weighted(weights []Weight) *measure.CallTree {
	if t.full {
		return nil
	}
	kept := t.table.NewTree()
	var keep func(id NodeID) NodeID
	keep = func(id NodeID) NodeID {
		n := node{nodeKey: t.nodes[id].nodeKey, marks: t.nodes[id].marks}
		if n.parent != measure.NoParent {
			n.parent = keep(n.parent)
		}
		n.marks = kept.hash(n.nodeKey) | n.marks&recursiveMark
		return kept.merge(&n)
	}
	for id, weight := range weights {
		if weight.Self > 0 {
			id := keep(NodeID(id))
			kept.nodes[id].self, kept.nodes[id].calls = weight.Self, weight.Calls
		}
	}
	return kept.Result()
}
