// Package flame merges call trees by the names of their functions, which two builds share, and cuts them down to
// what a viewer can load: a flame graph, samples for pprof, or a call graph. Arrays hold the old side, then the new.
package flame

import "tracker/measure"

// A table numbers distinct values in the order in which they come.
type table[Value comparable] struct {
	values  []Value
	numbers map[Value]int32
}

func (t *table[Value]) number(value Value) int32 {
	if t.numbers == nil {
		t.numbers = map[Value]int32{}
	}
	return measure.Intern(t.numbers, &t.values, value, value)
}

// numberNames gives each function of t its number in names, so that overloads share one.
func numberNames(t *measure.CallTree, names *table[string]) []int32 {
	numbers := make([]int32, len(t.Functions))
	for i, function := range t.Functions {
		numbers[i] = names.number(function.Name)
	}
	return numbers
}

// A trie holds two figures for each stack of numbered frames. A stack comes after its parent.
type trie struct {
	table[stack]
	self [][2]int64
}

type stack struct{ parent, frame int32 }

// root is the empty stack.
const root = 0

func newTrie() *trie {
	t := &trie{}
	t.push(measure.NoParent, 0)
	return t
}

func (t *trie) push(parent, frame int32) int32 {
	number := t.number(stack{parent, frame})
	if int(number) == len(t.self) {
		t.self = append(t.self, [2]int64{})
	}
	return number
}

// totals sums a measure of each stack's own figures over it and all that is below it.
func (t *trie) totals(of func([2]int64) int64) []int64 {
	totals := make([]int64, len(t.self))
	for i := len(totals) - 1; i > root; i-- {
		totals[i] += of(t.self[i])
		totals[t.values[i].parent] += totals[i]
	}
	totals[root] += of(t.self[root])
	return totals
}

func first(figures [2]int64) int64    { return figures[0] }
func second(figures [2]int64) int64   { return figures[1] }
func distance(figures [2]int64) int64 { return max(figures[0]-figures[1], figures[1]-figures[0]) }
