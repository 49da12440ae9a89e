package compare

import (
	"strings"
	"testing"

	"tracker/measure"
)

func TestAdviceOnNamesComesOnceAndOnlyIfItWouldHelp(t *testing.T) {
	const name = "(no symbol) in libLLVM, called by run"
	for _, test := range []struct {
		instructions uint64
		changed      string
		want         int
	}{{400, name, 1}, {20, name, 0}, {400, "run", 0}} {
		profile := measure.Profile{
			{Function: measure.Function{Symbol: measure.Symbol{Name: "run", Code: 1}, Instructions: 600}},
			{Function: measure.Function{Symbol: measure.Symbol{Name: name, Code: 2}, Instructions: test.instructions}},
		}
		p := Pipeline{measured: new(measure.Pair)}
		p.Functions = []Function{{Name: test.changed, Change: Change{Significant: true}}}
		p.measured.Profiles = map[string][2]measure.Profile{"b": {profile, profile}}
		got := (&Comparison{Pipelines: []Pipeline{p, p}}).unnamedWarnings()
		if len(got) != test.want || len(got) > 0 && !strings.Contains(got[0], "40% of the instructions") {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}

func TestAnotherDescriptionIsNoChange(t *testing.T) {
	row := func(name string, instructions uint64) measure.FunctionCost {
		symbol := measure.Symbol{Name: "(no symbol) in opt, called by " + name, Code: instructions}
		return measure.FunctionCost{Function: measure.Function{Symbol: symbol, Instructions: instructions, Calls: 1}}
	}
	from := measure.Profile{row("run", 1000), row("a", 100), row("b", 200)}
	to := measure.Profile{row("run", 1000), row("c", 280), row("added", 900)}
	for _, f := range FunctionsOfFile(from, to) {
		if f.Significant != strings.HasSuffix(f.Name, "added") {
			t.Errorf("got %+v", f)
		}
	}
}
