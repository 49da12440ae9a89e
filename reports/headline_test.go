package reports

import (
	"strings"
	"testing"

	"tracker/analysis/compare"
)

func TestACauseStatesItsShareOrItsSpread(t *testing.T) {
	emission := &compare.Pass{Name: "Object emission", Phase: true, Impact: 37}
	traced := &compare.Pass{Name: "NewPass", Impact: 2, Partial: true}
	lookup := &compare.Function{Name: "do_lookup_x", Change: compare.Change{From: new(int64(1e6)), To: new(int64(2e6))}}
	for want, cause := range map[string]compare.Cause{
		"the phase Object emission (90% of the change); " +
			"80% of the change is spread over 12 functions": {
			Pass: emission, PassShare: &compare.Share{Percent: 90}, Spread: &compare.Spread{Functions: 12},
		},
		"the pass NewPass (60% of the change, net of OldPass, on the files traced)": {
			Pass: traced, PassShare: &compare.Share{Percent: 60, NetOf: "OldPass"},
		},
		"the code do_lookup_x (70% of the change; part of the dynamic loader, which starts the tool)": {
			Function: lookup, FunctionShare: &compare.Share{Percent: 70},
		},
	} {
		if got := causeClause(cause, "total").plain(sentenceWidth); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAChangeBeyondTheLimitButWithinNoiseSaysSo(t *testing.T) {
	for change, saysSo := range map[float64]bool{0.05: false, 0.4: true} {
		most := compare.Pipeline{Name: "O3", GeomeanPercent: &change, GeomeanNoise: new(0.5)}
		c := &compare.Comparison{Metric: "instructions", Pipelines: []compare.Pipeline{most}}
		c.Limits.Geomean = 0.1
		if got := withoutFindings(c, &most).plain(sentenceWidth); strings.Contains(got, "too noisy") != saysSo {
			t.Errorf("%+g%% gives %q", change, got)
		}
	}
}

func TestAQuotationIsSetOffAsOne(t *testing.T) {
	got := autoQuote(`accepted as "worth it" here`).render(verbatim, func(name string) string { return "[" + name + "]" })
	if want := `accepted as ["worth it"] here`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
