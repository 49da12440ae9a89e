package bench

import (
	"slices"

	"tracker/measure"
)

// A Depth, the value of --explain, says for which files the cause of a change is looked for.
type Depth string

const (
	ExplainMoved Depth = "moved" // those that moved most, or all of a small corpus
	ExplainAll   Depth = "all"
	ExplainNone  Depth = "none"
)

var Depths = []Depth{ExplainMoved, ExplainAll, ExplainNone}

// Budgets are in instructions of the old side, so that every run picks the same files.
const (
	smallCorpus      = 25e9
	traceShare       = 0.04
	outputCheckShare = 0.03
)

// toTrace takes the file that moved most, and then those that moved in the direction of the total.
func (d Depth) toTrace(p *measure.Pair) []measure.Input {
	inputs := p.Compared()
	if len(inputs) > 1 {
		rose := func(inputs ...measure.Input) bool { return p.To.Cost(inputs...) > p.From.Cost(inputs...) }
		totalRose, rest := rose(inputs...), inputs[1:]
		along := slices.DeleteFunc(slices.Clone(rest), func(in measure.Input) bool { return rose(in) != totalRose })
		inputs = measure.Distinct(slices.Concat(inputs[:1], along, rest))
	}
	return d.pick(p.From, traceShare, inputs, inputs)
}

func (d Depth) toCheck(p *measure.Pair) []measure.Input {
	inputs := p.Compared()
	changed := slices.DeleteFunc(slices.Clone(inputs), func(in measure.Input) bool { return !p.OutputDiffers(in) })
	return d.pick(p.From, outputCheckShare, inputs, changed)
}

// pick returns the candidates that fit in a share of the compared inputs' cost, and always the first.
func (d Depth) pick(set *measure.ResultSet, share float64, compared, candidates []measure.Input) []measure.Input {
	total := set.Cost(compared...)
	switch {
	case d == ExplainNone || len(candidates) == 0:
		return nil
	case d == ExplainAll || total <= smallCorpus:
		return candidates
	}
	return slices.Concat(candidates[:1], withinBudget(set, share*total-set.Cost(candidates[0]), candidates[1:]))
}

// withinBudget takes each input in turn that still fits a budget of instructions.
func withinBudget(set *measure.ResultSet, budget float64, inputs []measure.Input) (taken []measure.Input) {
	for _, in := range inputs {
		if cost := set.Cost(in); cost <= budget {
			taken = append(taken, in)
			budget -= cost
		}
	}
	return taken
}
