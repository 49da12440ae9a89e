package bench

import (
	"cmp"
	"math"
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
	examineShare     = 0.02
	leastToExamine   = 1e9 // whatever the size of the corpus
)

// byMovement puts first the file that moved most, and then those that moved in the direction of the total.
func byMovement(p *measure.Pair) (first, along, others []measure.Input) {
	inputs := p.Diagnosed()
	if len(inputs) == 0 {
		return nil, nil, nil
	}
	rose := func(inputs ...measure.Input) bool { return p.NetRatio(inputs...) > 1 }
	totalRose := rose(inputs...)
	for _, in := range inputs[1:] {
		if rose(in) == totalRose {
			along = append(along, in)
		} else {
			others = append(others, in)
		}
	}
	return inputs[:1], along, others
}

func (d Depth) toTrace(p *measure.Pair) []measure.Input {
	inputs := slices.Concat(byMovement(p))
	return d.pick(p.From, traceShare, inputs, inputs)
}

// A reach has, by an input's hash, a number for each changed function that ran on it. It is nil if unknown or if the
// inputs are all alike in that.
type reach map[string][]int

// of counts the changed functions that ran on any of some inputs.
func (r reach) of(inputs ...measure.Input) int {
	ran := map[int]bool{}
	for _, in := range inputs {
		for _, function := range r[in.Hash] {
			ran[function] = true
		}
	}
	return len(ran)
}

// toExamine takes the file that moved most. The others are spread over the files that moved with the total,
// so that a few outliers do not speak for all. Files that ran changed code come before those that did not.
func (d Depth) toExamine(p *measure.Pair, ran reach) []measure.Input {
	first, along, others := byMovement(p)
	if d == ExplainNone || first == nil {
		return nil
	}
	spare := slices.DeleteFunc(slices.Concat(along, others), tooLargeToExamine(p))
	ranNone := func(in measure.Input) bool { return len(ran[in.Hash]) == 0 }
	if reached := slices.DeleteFunc(slices.Clone(along), ranNone); len(reached) > 0 {
		along = reached
	}
	return ran.widen(slices.Concat(first, d.spread(p, along, shareOfChange(p))), spare)
}

// moreExamined is how many inputs are examined besides the first.
const moreExamined = measure.MostStacks - 1

func examineBudget(p *measure.Pair) float64 {
	return max(examineShare*p.From.Cost(p.Diagnosed()...), leastToExamine)
}

func tooLargeToExamine(p *measure.Pair) func(measure.Input) bool {
	most := examineBudget(p) / moreExamined
	return func(in measure.Input) bool { return p.From.Cost(in) > most }
}

// shareOfChange weighs an input by how far it moves the geomean.
func shareOfChange(p *measure.Pair) func(measure.Input) float64 {
	totals := map[string]float64{}
	for _, in := range p.Diagnosed() {
		totals[in.Benchmark] += p.From.Cost(in)
	}
	return func(in measure.Input) float64 {
		return math.Abs(p.NetRatio(in)-1) * p.From.Cost(in) / totals[in.Benchmark]
	}
}

// spread takes a few inputs that fit the budget, from large changes to small, each for an equal part of their weight.
func (d Depth) spread(p *measure.Pair, along []measure.Input,
	weight func(measure.Input) float64) (examined []measure.Input) {
	if small := slices.DeleteFunc(slices.Clone(along), tooLargeToExamine(p)); len(small) >= moreExamined {
		along = small
	} else if d != ExplainAll {
		slices.SortStableFunc(along, func(a, b measure.Input) int { return cmp.Compare(p.From.Cost(a), p.From.Cost(b)) })
		cheapest := min(1, len(along))
		along = slices.Concat(along[:cheapest], withinBudget(p.From, examineBudget(p), along[cheapest:]))
	}
	var total, before float64
	for _, in := range along {
		total += weight(in)
	}
	for i, in := range along {
		// The last quarter is left out: its changes are the nearest to noise.
		due := before >= total*float64(len(examined))/(moreExamined+1)
		if wanted := moreExamined - len(examined); wanted > 0 && (due || len(along)-i <= wanted) {
			examined = append(examined, in)
		}
		before += weight(in)
	}
	return examined
}

// widen gives the last place to the spare input with which the most changed functions run, if that is a gain.
func (r reach) widen(examined, spare []measure.Input) []measure.Input {
	kept := examined[:min(len(examined), measure.MostStacks-1)]
	most := r.of(examined...)
	for _, in := range spare {
		if with := append(slices.Clip(kept), in); r.of(with...) > most {
			examined, most = with, r.of(with...)
		}
	}
	return examined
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
