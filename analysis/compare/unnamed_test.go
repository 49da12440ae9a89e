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
