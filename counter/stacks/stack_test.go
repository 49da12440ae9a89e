package stacks

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"tracker/measure"
)

// TestTreeEqualsSumsByPath runs random calls, settles at random moments, and compares with a map of whole stacks.
func TestTreeEqualsSumsByPath(t *testing.T) {
	type cost struct{ calls, self, inLines uint64 }
	const functions, depth, steps = 12, 7, 20000
	for seed := range uint64(4) {
		random, table := rand.New(rand.NewPCG(seed, 0)), NewTable()
		tree, want := table.NewTree(), map[string]cost{}
		stack, path, called := tree.NewStack(), []string{"main"}, true
		for range steps {
			name, line := path[len(path)-1], []measure.SourceLine{{Line: 1}}
			step := table.Step(measure.Symbol{Name: name}, line, 0)
			step.Instructions, step.Entry = 1+random.Uint32N(9), called
			c := want[fmt.Sprint(path)]
			c.self += uint64(step.Instructions)
			c.inLines = c.self
			if called {
				c.calls++
			}
			want[fmt.Sprint(path)] = c
			stack.SP, called = uint64(1<<20-16*len(path)), false
			callee := fmt.Sprint(random.IntN(functions))
			if random.IntN(2) == 0 && len(path) > 1 {
				step.Exit, path = Return, path[:len(path)-1]
			} else if len(path) < depth && !slices.Contains(path, callee) {
				step.Exit, path, called = Call, append(path, callee), true
			}
			stack.Run(&step, int32(step.Instructions))
			if random.IntN(1<<(3*seed)) == 0 {
				stack.Settle()
			}
		}
		stack.Settle()

		result, got := tree.Result(), map[string]cost{}
		paths, inLines := make([][]string, len(result.Nodes)), map[int32]uint64{}
		for _, line := range result.Lines {
			inLines[line.Node] += line.Instructions
		}
		for i, n := range result.Nodes {
			if n.Parent != measure.NoParent {
				paths[i] = slices.Clone(paths[n.Parent])
			}
			paths[i] = append(paths[i], result.Functions[n.Function].Name)
			got[fmt.Sprint(paths[i])] = cost{n.Calls, n.Self, inLines[int32(i)]}
		}
		if !maps.Equal(got, want) || len(result.Nodes) != len(want) || len(result.Lines) != len(want) {
			t.Errorf("seed %d: got %d nodes and %d lines, want %d of each, with the same costs",
				seed, len(result.Nodes), len(result.Lines), len(want))
		}
	}
}
