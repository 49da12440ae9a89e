//go:build linux && amd64

package heap_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"tracker/counter"
	"tracker/measure"
)

const mebibyte = 1 << 20

// holders sums a profile by the innermost of the program's own functions.
func holders(t *testing.T, p *measure.HeapProfile) map[string]float64 {
	source, err := os.ReadFile("testdata/holders.cpp")
	if err != nil {
		t.Fatal(err)
	}
	lines, held := strings.Split(string(source), "\n"), map[string]float64{}
	for i, node := range p.Held.Nodes {
		for site := range p.Held.Callers(int32(i)) {
			name := p.Held.Functions[site.Function].Name
			if node.Self == 0 || !strings.Contains(string(source), "FUNCTION("+name+",") {
				continue
			}
			held[name] += float64(node.Self) / mebibyte
			if line := site.Frames[len(site.Frames)-1].Line; !strings.HasPrefix(lines[line-1], "FUNCTION("+name) {
				t.Errorf("%s allocates at line %d", name, line)
			}
			break
		}
	}
	return held
}

func TestWhatIsHeldAtThePeak(t *testing.T) {
	type mebibytes = map[string]float64
	holdersObject := compile(t, "-g1", "-c", "holders.cpp")
	dynamic, static := compile(t, holdersObject), compile(t, holdersObject, "-static")
	own := compile(t, holdersObject, "allocator.cpp")
	blocks := mebibytes{"reserved": 1, "zeroed": 2, "aligned": 1, "tailCaller": 1, "grown": 3, "small": 4}
	c := newCounter(t)
	for _, test := range []struct {
		program, scenario, running string
		want                       mebibytes
	}{
		{dynamic, "blocks", "small", blocks},
		{static, "blocks", "small", blocks},
		{dynamic, "kernel", "small", mebibytes{"mapped": 3, "remapped": 2, "discarded": 1, "moved": 1, "small": 4}},
		{dynamic, "brief", "brief", mebibytes{"zeroed": 2, "brief": 8}},
		{own, "brief", "small", mebibytes{"zeroed": 2, "small": 4}},
		{dynamic, "late", "late", mebibytes{"reserved": 32}},
		{dynamic, "threads", "", mebibytes{"small": 4, "zeroed": 2}},
		{dynamic, "child", "brief", mebibytes{"brief": 8}},
		{dynamic, "kept pages", "paged", mebibytes{"paged": 1}},
	} {
		plain := count(t, c, counter.Command{}, test.program, test.scenario)
		result := count(t, c, counter.Command{Heap: true}, test.program, test.scenario)
		if result.Instructions != plain.Instructions && test.scenario != "threads" {
			t.Errorf("%s: got %d instructions, want %d", test.scenario, result.Instructions, plain.Instructions)
		}
		got := holders(t, result.Heap)
		for name := range test.want {
			got[name] += 0
		}
		for name, held := range got {
			if want := test.want[name]; max(held-want, want-held) > 0.02 {
				t.Errorf("%s: %s holds %.3f MiB, want %g", test.scenario, name, held, want)
			}
		}
		isWanted := func(f measure.Symbol) bool { return f.Name == test.running }
		if test.running != "" && !slices.ContainsFunc(result.Heap.Running, isWanted) {
			t.Errorf("%s: the peak is in %v, want %s", test.scenario, result.Heap.Running, test.running)
		}
	}
}
