package reports

import (
	"testing"

	"tracker/analysis/compare"
)

func TestACauseStatesItsShareOrItsSpread(t *testing.T) {
	emission := &compare.Pass{Name: "Object emission", Phase: true, Impact: 37}
	traced := &compare.Pass{Name: "NewPass", Impact: 2, Partial: true}
	for want, cause := range map[string]compare.Cause{
		"the phase Object emission (90% of the change); " +
			"80% of the change is spread over 12 functions": {
			Pass: emission, PassShare: &compare.Share{Percent: 90}, Spread: &compare.Spread{Functions: 12},
		},
		"the pass NewPass (60% of the change, net of OldPass, on the files traced)": {
			Pass: traced, PassShare: &compare.Share{Percent: 60, NetOf: "OldPass"},
		},
	} {
		if got := causeClause(cause, "total").plain(sentenceWidth); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
