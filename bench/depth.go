package bench

import (
	"cmp"
	"math"
	"slices"

	"tracker/measure"
)

// A Depth says for which files the cause of a change is looked for.
type Depth string

// The values of --explain.
const (
	ExplainMoved Depth = "moved" // those that moved most, or all of a small corpus
	ExplainAll   Depth = "all"
	ExplainNone  Depth = "none"
)

// Depths lists them, the default first.
var Depths = []Depth{ExplainMoved, ExplainAll, ExplainNone}

// These are in instructions of one side, so that every run picks the same files.
const (
	smallCorpus = 25e9
	traceShare  = 0.04
	reviewShare = 0.03
)

// notableRise is a ratio of costs that is far beyond a file's noise.
const notableRise = 1.02

// A pair is one pipeline on the old and the new side.
type pair [2]*Series

// compared returns the inputs that succeeded on both sides, those first whose
// cost moved by the largest part. The largest rise leads, since a report does too.
func (p pair) compared() []measure.Input {
	inputs := slices.DeleteFunc(p[0].succeeded(), func(in measure.Input) bool { return p[1].ByInput[in.Hash].Status != measure.OK })
	moved := func(in measure.Input) float64 { return math.Abs(math.Log(p[1].cost(in) / p[0].cost(in))) }
	slices.SortStableFunc(inputs, func(a, b measure.Input) int { return cmp.Compare(moved(b), moved(a)) })
	if i := slices.IndexFunc(inputs, func(in measure.Input) bool { return p[1].cost(in) > notableRise*p[0].cost(in) }); i > 0 {
		return slices.Concat(inputs[i:i+1], inputs[:i], inputs[i+1:])
	}
	return inputs
}

func (p pair) outputChanged(in measure.Input) bool {
	changed := measure.OutputChanged(p[0].ByInput[in.Hash], p[1].ByInput[in.Hash])
	return changed != nil && *changed
}

// pick returns the candidates that a depth pays for. The first is always one of them.
func (p pair) pick(depth Depth, share float64, compared, candidates []measure.Input) []measure.Input {
	total := p[0].cost(compared...)
	switch {
	case depth == ExplainNone || len(candidates) == 0:
		return nil
	case depth == ExplainAll || total <= smallCorpus:
		return candidates
	}
	return append(candidates[:1:1], p[0].within(share*total-p[0].cost(candidates[0]), candidates[1:])...)
}

// toTrace takes the file that moved most, and then those that went the way of the whole.
func (p pair) toTrace(depth Depth) []measure.Input {
	inputs := p.compared()
	if len(inputs) > 1 {
		rose := func(inputs ...measure.Input) bool { return p[1].cost(inputs...) > p[0].cost(inputs...) }
		whole, rest := rose(inputs...), inputs[1:]
		along := slices.DeleteFunc(slices.Clone(rest), func(in measure.Input) bool { return rose(in) != whole })
		inputs = distinct(slices.Concat(inputs[:1], along, rest))
	}
	return p.pick(depth, traceShare, inputs, inputs)
}

func (p pair) toReview(depth Depth) []measure.Input {
	inputs := p.compared()
	return p.pick(depth, reviewShare, inputs, slices.DeleteFunc(slices.Clone(inputs), func(in measure.Input) bool { return !p.outputChanged(in) }))
}
