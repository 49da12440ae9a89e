package reduce

import (
	"testing"

	"pgregory.net/rapid"

	"tracker/measure"
	"tracker/pipeline/toolchain/llvmtest"
)

func costing(from, to int64) Candidate {
	return Candidate{FromStatus: measure.OK, ToStatus: measure.OK, From: &from, To: &to, Ratio: new(float64(to) / float64(from))}
}

func failing(status measure.Status, message string) Candidate {
	return Candidate{FromStatus: measure.OK, ToStatus: status, messages: [2]string{"", message}}
}

func (t *test) accepts(c Candidate) bool {
	holds := t.holds(c)
	if holds {
		t.follow(c)
	}
	return holds
}

func TestACutMustKeepTheSameRegression(t *testing.T) {
	const assertion = "opt: DSE.cpp:7: f(): Assertion `a' failed.\n1.\tRunning pass \"dse\" on function \"%s\"\nkilled by SIGABRT"
	crash, hang := failing(measure.Crash, assertion), failing(measure.Timeout, "")
	for name, c := range map[string]struct {
		original Candidate
		ratio    float64
		kept     []Candidate
		refused  []Candidate
	}{
		"tiny counts are noise":         {costing(100e6, 150e6), 0, nil, []Candidate{costing(1000, 90000)}},
		"a lesser slowdown is another":  {costing(900e6, 990e6), 0, []Candidate{costing(90e6, 135e6)}, []Candidate{costing(50e6, 60e6)}},
		"twice the cost is enough":      {costing(100e6, 1100e6), 0, []Candidate{costing(10e6, 20e6)}, []Candidate{costing(10e6, 19e6), crash, hang}},
		"a ratio that is given is kept": {costing(100e6, 1100e6), 5, []Candidate{costing(1e6, 90e6), costing(1e6, 5e6)}, []Candidate{costing(1e6, 4e6)}},
		"another crash is not this one": {crash, 0, []Candidate{failing(measure.Crash, "opt(+0x1)\n"+assertion)}, []Candidate{failing(measure.Crash, "killed by SIGSEGV"), hang}},
		"the old side must still end":   {hang, 0, []Candidate{hang}, []Candidate{{FromStatus: measure.Timeout, ToStatus: measure.Timeout}, crash, costing(1e6, 9e9)}},
	} {
		test, err := newTest(c.original, measure.Instructions, c.ratio, DefaultExtra)
		llvmtest.Must(t, err)
		for i, candidate := range append(c.kept, c.refused...) {
			if got := test.accepts(candidate); got != (i < len(c.kept)) {
				t.Errorf("%s: candidate %d got %v", name, i, got)
			}
		}
	}
}

// llvm-reduce ends if its current module is turned down.
func TestTheLastCutThatWasKeptStillPasses(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		current := costing(100e6, 110e6)
		test, _ := newTest(current, measure.Instructions, 0, DefaultExtra)
		for range 20 {
			cost := rapid.Int64Range(1, 200e6)
			if c := costing(cost.Draw(t, "from"), cost.Draw(t, "to")); test.accepts(c) {
				current = c
			}
			if !test.holds(current) {
				t.Fatalf("%v no longer passes %+v", *current.Ratio, test)
			}
		}
	})
}
