package compare

import (
	"maps"
	"slices"
	"testing"

	"tracker/measure"
)

// A peak is one run's memory in MiB, and how much of it each function holds.
type peak struct {
	mebibytes int64
	held      map[string]uint64
}

func (p peak) profile() *measure.HeapProfile {
	t := &measure.CallTree{Functions: []measure.Symbol{{Name: "malloc"}}}
	for _, name := range slices.Sorted(maps.Keys(p.held)) {
		function, site := int32(len(t.Functions)), int32(len(t.Sites))
		t.Functions, t.Sites = append(t.Functions, measure.Symbol{Name: name}), append(t.Sites, measure.Site{Function: function})
		t.Nodes = append(t.Nodes, measure.CallNode{Parent: measure.NoParent, Function: function, Site: measure.NoSite},
			measure.CallNode{Parent: int32(len(t.Nodes)), Site: site, Calls: 1, Self: p.held[name] << 20})
	}
	return &measure.HeapProfile{Held: t, Running: []measure.Symbol{{Name: "llvm::GVNPass::run"}}}
}

// withHeaps has a heap profile for each file whose new side holds anything.
func withHeaps(old []peak, next ...peak) *measure.Results {
	results := resultsOf(side(1e9, 2e9, 3e9), side(1e9, 2e9, 3e9))
	p := results.Pairs[0]
	p.Heaps = map[string][2]*measure.HeapProfile{}
	for i, in := range inputs {
		for side, run := range []peak{old[i], next[i]} {
			m := p.Sets()[side].ByInput[in.Hash]
			m.PeakMemory = new(run.mebibytes << 20)
			p.Sets()[side].ByInput[in.Hash] = m
		}
		if next[i].held != nil {
			p.Heaps[in.Hash] = [2]*measure.HeapProfile{old[i].profile(), next[i].profile()}
		}
	}
	return results
}

type held = map[string]uint64

func heapCauseOf(t *testing.T, results *measure.Results, subject Subject) string {
	c, err := New(results, Rules{})
	if err != nil {
		t.Fatal(err)
	}
	i := slices.IndexFunc(c.Findings, func(f Finding) bool { return f.OfMemory() && f.Subject == subject })
	if i < 0 {
		t.Fatalf("no finding of a %s: %+v", subject, c.Findings)
	}
	return OrZero(c.Findings[i].HeapCause).Function
}

func TestTheCauseOfAPeak(t *testing.T) {
	old, same := peak{100, held{"ir": 40, "early": 50}}, peak{100, nil}
	for name, c := range map[string]struct {
		next peak
		want string
	}{
		"a leak":                   {peak{120, held{"ir": 40, "early": 50, "leak": 19}}, "leak"},
		"a saving":                 {peak{80, held{"ir": 20, "early": 50}}, "ir"},
		"a far higher later peak":  {peak{150, held{"ir": 40, "late": 100}}, "late"},
		"a peak that tips over":    {peak{112, held{"ir": 40, "late": 49, "leak": 13}}, ""},
		"fragmentation":            {peak{120, held{"ir": 40, "early": 50, "leak": 9}}, ""},
		"more held than was added": {peak{112, held{"ir": 40, "early": 50, "leak": 30}}, ""},
		"many small rises":         {peak{130, held{"ir": 50, "early": 60, "leak": 10}}, ""},
	} {
		if got := heapCauseOf(t, withHeaps([]peak{old, old, old}, c.next, same, same), OfFile); got != c.want {
			t.Errorf("%s: the cause is %q, want %q", name, got, c.want)
		}
	}
}

func TestOnlyAFileWithItsBenchmarksPeakSpeaksForTheGeomean(t *testing.T) {
	old := []peak{{20, held{"ir": 20}}, {100, held{"ir": 100}}, {100, held{"ir": 100}}}
	small := peak{60, held{"ir": 20, "leak": 40}}
	unexamined := withHeaps(old, small, peak{110, nil}, peak{110, nil})
	if got := heapCauseOf(t, unexamined, OfGeomean); got != "" {
		t.Errorf("the cause is %q", got)
	}
	if needed, others := MovedPeaks(*unexamined.Pairs[0], measure.Instructions); !slices.Equal(needed, inputs[:2]) || !slices.Equal(others, inputs[2:]) {
		t.Errorf("%v are needed, and then %v", needed, others)
	}
	examined := withHeaps(old, small, peak{110, held{"ir": 100, "leak": 10}}, peak{110, nil})
	if got := heapCauseOf(t, examined, OfGeomean); got != "leak" {
		t.Errorf("the cause is %q", got)
	}
}

func TestHeapsAreIgnoredWherePeaksAreWithinNoise(t *testing.T) {
	old := peak{5000, held{"ir": 5000}}
	results := withHeaps([]peak{old, old, old}, peak{5001, held{"ir": 5001}}, old, old)
	if needed, _ := MovedPeaks(*results.Pairs[0], measure.Instructions); needed != nil || newPair(*results.Pairs[0]).compare(measure.Instructions).Heap != nil {
		t.Errorf("%v are to be examined, or the heaps were compared", needed)
	}
}
