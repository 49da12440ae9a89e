//go:build linux && amd64

package translate

import (
	"maps"
	"slices"
	"testing"

	"tracker/counter"
	"tracker/counter/symbols"
	"tracker/measure"
)

func checkSelfCosts(t *testing.T, tree *measure.CallTree, want map[measure.Symbol]measure.Function) {
	t.Helper()
	self := make([]uint64, len(tree.Functions))
	for _, node := range tree.Nodes {
		self[node.Function] += node.Self
	}
	if len(self) != len(want) {
		t.Errorf("the stacks have %d functions, want %d", len(self), len(want))
	}
	for i, symbol := range tree.Functions {
		if self[i] != want[symbol].Instructions {
			t.Errorf("the stacks give %s %d instructions, want %d", symbol.Name, self[i], want[symbol].Instructions)
		}
	}
}

// steppedInclusive keeps no stack: a function is active from its entry until the stack pointer
// is above where it was then.
type steppedInclusive struct {
	entered   map[string]uint64
	inclusive map[string]uint64
	sp        uint64 // before the instruction
}

func (s *steppedInclusive) visit(t *task, extent symbols.Extent) {
	if _, active := s.entered[extent.Name]; extent.Entry && !active {
		s.entered[extent.Name] = s.sp
	}
	for name := range s.entered {
		s.inclusive[name]++
	}
	s.sp = t.regs.Rsp
	maps.DeleteFunc(s.entered, func(_ string, sp uint64) bool { return s.sp > sp })
}

func inclusiveByName(tree *measure.CallTree) map[string]uint64 {
	byName := map[string]uint64{}
	for i, cost := range tree.Inclusive() {
		byName[tree.Functions[i].Name] += cost
	}
	return byName
}

// callsByCaller counts the calls of a function.
func callsByCaller(tree *measure.CallTree, callee string) map[string]uint64 {
	calls := map[string]uint64{}
	for _, node := range tree.Nodes {
		if tree.Functions[node.Function].Name == callee {
			calls[tree.Functions[tree.Sites[node.Site].Function].Name] += node.Calls
		}
	}
	return calls
}

func TestInclusiveCostsEqualSingleStepping(t *testing.T) {
	program := compile(t, "stacks.cpp", "-static-pie")
	reference := &steppedInclusive{entered: map[string]uint64{}, inclusive: map[string]uint64{}}
	profileByStepping(t, v2, reference.visit, program)
	c := translating(t, eager)
	for range 2 { // the second run is reoptimized
		got := inclusiveByName(countAs(t, c, counter.Command{Stacks: true}, program).stacks)
		// longjmp and the unwinder move the stack pointer a few instructions before they jump.
		for name, slack := range map[string]uint64{
			"main": 0, "leaf": 0, "fibonacci": 0, "ping": 0, "pong": 0, "catcher": 0, "lander": 0, "raiser": 0,
			"sorter": 0, "order": 0, "thrower": 4, "jumper": 4,
		} {
			if want := reference.inclusive[name]; want == 0 || got[name] < want || got[name] > want+slack {
				t.Errorf("%s has %d instructions with its callees, want %d", name, got[name], want)
			}
		}
	}
}

func TestCallsAreByCallerThroughStubsAndPointers(t *testing.T) {
	program, c := compile(t, "stacks.cpp", "-Wl,-z,lazy"), translating(t, eager)
	// This many calls fill the log several times.
	got := countAs(t, c, counter.Command{Stacks: true}, program, "24")
	if plain := count(t, c, program, "24"); got.outcome != plain {
		t.Errorf("got %+v with stacks, and %+v without", got.outcome, plain)
	}
	var sum uint64
	for _, node := range got.stacks.Nodes {
		sum += node.Self
	}
	if sum != got.Instructions {
		t.Errorf("the stacks add up to %d of %d instructions", sum, got.Instructions)
	}
	for callee, want := range map[string]map[string]uint64{
		"fibonacci": {"main": 1, "fibonacci": 150048},
		"ping":      {"main": 1, "pong": 4},
		"pong":      {"ping": 5},
		"qsort":     {"sorter": 1},
		"thrower":   {"catcher": 1, "thrower": 3},
	} {
		if calls := callsByCaller(got.stacks, callee); !maps.Equal(calls, want) {
			t.Errorf("%s is called by %v, want %v", callee, calls, want)
		}
	}
	// Nothing is left on the stack by the exception, longjmp or the signal.
	for _, node := range got.stacks.Nodes {
		name := got.stacks.Functions[node.Function].Name
		if !slices.Contains([]string{"lander", "raiser", "sorter"}, name) {
			continue
		}
		if parent := got.stacks.Functions[got.stacks.Nodes[node.Parent].Function].Name; parent != "main" {
			t.Errorf("%s is below %s, want main", name, parent)
		}
	}
}
