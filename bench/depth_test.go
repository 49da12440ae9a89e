package bench

import (
	"fmt"
	"testing"

	"tracker/pipeline"
	"tracker/store"
)

func TestALargeCorpusIsTracedWithinItsBudgetFromItsWorstFileOn(t *testing.T) {
	p := pair{new(Series), new(Series)}
	for side, series := range p {
		series.ByInput = map[string]store.Measurement{}
		for i := range 100 {
			cost := 1e9
			if side == 1 {
				cost *= 0.99 - float64(i)/1000
			}
			if side == 1 && i == 50 {
				cost = 1.03e9
			}
			series.Inputs = append(series.Inputs, pipeline.Input{Hash: fmt.Sprint(i)})
			series.ByInput[fmt.Sprint(i)] = store.Measurement{Status: store.OK, Instructions: new(int64(cost))}
		}
	}
	var traced []string
	for _, in := range p.toTrace(ExplainMoved) {
		traced = append(traced, in.Hash)
	}
	if fmt.Sprint(traced) != "[50 99 98 97]" || len(p.toTrace(ExplainAll)) != 100 || p.toTrace(ExplainNone) != nil {
		t.Errorf("traced %v", traced)
	}
}
