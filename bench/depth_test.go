package bench

import (
	"fmt"
	"testing"

	"tracker/measure"
)

func TestALargeCorpusIsTracedWithinItsBudgetFromItsWorstFileOn(t *testing.T) {
	p := pairOf(100, func(i int) float64 {
		if i == 50 {
			return 1.03
		}
		return 0.99 - float64(i)/1000
	}, 1e9)
	traced := hashes(ExplainMoved.toTrace(p))
	if traced != "[50 99 98 97]" || len(ExplainAll.toTrace(p)) != 100 || ExplainNone.toTrace(p) != nil {
		t.Errorf("traced %v", traced)
	}
}

func TestFilesThatRanChangedCodeAreExaminedFirst(t *testing.T) {
	p := pairOf(20, func(i int) float64 { return 1.01 - float64(i)/1e4 }, 1e6)
	for _, c := range []struct {
		ran  reach
		want string
	}{
		{nil, "[0 1 6 10]"},
		{reach{"0": {1}, "7": {1}, "8": {1}, "9": {1}}, "[0 7 8 9]"},
		{reach{"0": {1}, "1": {1}, "2": {1}, "3": {1}, "4": {1}, "19": {1, 2}}, "[0 1 3 19]"},
	} {
		if got := hashes(ExplainMoved.toExamine(p, c.ran)); got != c.want {
			t.Errorf("with %v: examined %s, want %s", c.ran, got, c.want)
		}
	}
}

func TestAFewFilesThatHoldMostOfAChangeAreExamined(t *testing.T) {
	p := pairOf(100, func(i int) float64 {
		if i < 5 {
			return 0.5 + float64(i)/100
		}
		return 0.999
	}, 1e6)
	if got := hashes(ExplainMoved.toExamine(p, nil)); got != "[0 1 3 4]" {
		t.Errorf("examined %s", got)
	}
}

// pairOf returns inputs of one old cost, named by their numbers.
func pairOf(inputs int, ratio func(i int) float64, cost float64) *measure.Pair {
	p := &measure.Pair{From: new(measure.ResultSet), To: new(measure.ResultSet)}
	for side, set := range p.Sets() {
		set.ByInput = map[string]measure.Measurement{}
		for i := range inputs {
			count := int64([]float64{cost, cost * ratio(i)}[side])
			set.Inputs = append(set.Inputs, measure.Input{Hash: fmt.Sprint(i)})
			set.ByInput[fmt.Sprint(i)] = measure.Measurement{Status: measure.OK, Instructions: &count}
		}
	}
	return p
}

func hashes(inputs []measure.Input) string {
	var all []string
	for _, in := range inputs {
		all = append(all, in.Hash)
	}
	return fmt.Sprint(all)
}
