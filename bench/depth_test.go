package bench

import (
	"fmt"
	"testing"

	"tracker/measure"
)

func TestALargeCorpusIsTracedWithinItsBudgetFromItsWorstFileOn(t *testing.T) {
	p := &measure.Pair{From: new(measure.ResultSet), To: new(measure.ResultSet)}
	for side, series := range p.Sets() {
		series.ByInput = map[string]measure.Measurement{}
		for i := range 100 {
			cost := 1e9
			if side == 1 {
				cost *= 0.99 - float64(i)/1000
			}
			if side == 1 && i == 50 {
				cost = 1.03e9
			}
			series.Inputs = append(series.Inputs, measure.Input{Hash: fmt.Sprint(i)})
			series.ByInput[fmt.Sprint(i)] = measure.Measurement{Status: measure.OK, Instructions: new(int64(cost))}
		}
	}
	var traced []string
	for _, in := range ExplainMoved.toTrace(p) {
		traced = append(traced, in.Hash)
	}
	if fmt.Sprint(traced) != "[50 99 98 97]" || len(ExplainAll.toTrace(p)) != 100 || ExplainNone.toTrace(p) != nil {
		t.Errorf("traced %v", traced)
	}
}
