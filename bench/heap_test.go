package bench

import (
	"slices"
	"strings"
	"testing"
	"time"

	"tracker/measure"
	"tracker/pipeline/toolchain/llvmtest"
)

func TestHeapsAreExaminedOnceAndOnlyIfAPeakMoved(t *testing.T) {
	p := newPlannerTest(t)
	p.request.Metric, p.request.Explain = measure.Instructions, ExplainMoved
	p.answer = func(side string, _ Batch, task Task) measure.Measurement {
		m := succeeded(time.Second)
		m.PeakMemory = new(int64(100e6))
		if side == "new" {
			*m.PeakMemory += map[string]int64{"small": 4096, "added": 20e6}[task.Input.Name]
		}
		return m
	}
	examined := func() (batches []string, pair *measure.Pair) {
		p.batches = nil
		results, err := p.bench.Run(p.Context(), p.request)
		llvmtest.Must(t, err)
		isOther := func(batch string) bool { return !strings.HasPrefix(batch, string(ExaminingHeap)) }
		return slices.DeleteFunc(p.batches, isOther), results.Pairs[0]
	}
	if batches, _ := examined(); len(batches) > 0 {
		t.Errorf("within noise, the batches were %q", batches)
	}
	p.request.Corpus.Files = append(p.request.Corpus.Files, irFile("added", "; b"))
	want := []string{"examining heap new added", "examining heap old added"}
	if batches, _ := examined(); !sameBatches(batches, want) {
		t.Errorf("the batches were %q, want %q", batches, want)
	}
	batches, pair := examined()
	if len(batches) > 0 || len(pair.Heaps) != 1 {
		t.Errorf("%d files have heaps, after the batches %q", len(pair.Heaps), batches)
	}
	for _, both := range pair.Heaps {
		if both[0].Running[0].Name != "old" || both[1].Running[0].Name != "new" {
			t.Errorf("the heaps are of %v and %v", both[0].Running, both[1].Running)
		}
	}
}
