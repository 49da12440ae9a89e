package layout

import (
	"math"

	"tracker/measure"
)

// deviations is how many standard deviations of a function's change are put down to layout. It is high because each
// comes from a few layouts, and has a long tail.
const deviations = 5

// mostUnknown is the share of the cost beyond which too little is matched to excuse any of it.
const mostUnknown = 0.5

// A Sum is the profiles of some files, of which functions that are equal on both sides may be left out.
type Sum struct {
	Profiles [2]measure.Profile
	Costs    []float64 // of each file, on the new side
}

// Effects returns the effect of layout on each sum and, last, on their geomean. The geomean's is not the mean of the
// others: a function is excused less over more files.
func Effects(sensitivity measure.Sensitivity, sums ...Sum) measure.LayoutEffects {
	var effects measure.LayoutEffects
	var all weighted
	counted := 0.0
	for _, sum := range sums {
		if len(sum.Costs) > 0 {
			counted++
		}
	}
	for _, sum := range sums {
		if len(sum.Costs) == 0 {
			effects = append(effects, measure.NoEffect)
			continue
		}
		own := weigh(sensitivity, sum)
		effects = append(effects, own.effect())
		all.add(own, 1/counted)
	}
	return append(effects, all.effect())
}

// Effect returns the effect of layout on one sum.
func Effect(sensitivity measure.Sensitivity, sum Sum) measure.LayoutEffect {
	return weigh(sensitivity, sum).effect()
}

// weighted holds the changes of functions, as fractions of a whole cost.
type weighted struct {
	functions      []weightedFunction // those that layout moves
	positions      map[measure.Symbol]int
	squaredWeights float64 // of the files
	unmeasured     float64
	unknown        float64
}

type weightedFunction struct {
	measure.Symbol
	noise        measure.FunctionNoise
	cost         float64 // where both sides have its code
	replaced     float64 // where only one has
	calls, loops float64
	files        int
}

func weigh(sensitivity measure.Sensitivity, sum Sum) (w weighted) {
	total := 0.0
	for _, cost := range sum.Costs {
		total += cost
		w.squaredWeights += cost * cost
	}
	w.squaredWeights /= total * total
	for _, c := range changes(sum.Profiles) {
		if c.instructions[0] == c.instructions[1] {
			continue
		}
		noise, measured := sensitivity[c.Symbol]
		f := weightedFunction{Symbol: c.Symbol, noise: noise, files: c.files}
		switch {
		case !measured:
			w.unknown += c.instructions[1] / total
			if c.matched() && c.calls[0] == c.calls[1] {
				w.unmeasured += (c.instructions[1] - c.instructions[0]) / total
			}
		case noise == measure.FunctionNoise{}:
		case c.matched():
			calls, loops := c.parts()
			f.cost, f.calls, f.loops = min(c.instructions[0], c.instructions[1])/total, calls/total, loops/total
			w.functions = append(w.functions, f)
		default:
			f.replaced = max(c.instructions[0], c.instructions[1]) / total
			w.functions = append(w.functions, f)
		}
	}
	return w
}

func (w *weighted) add(other weighted, weight float64) {
	if w.positions == nil {
		w.positions = map[measure.Symbol]int{}
	}
	w.squaredWeights += weight * weight * other.squaredWeights
	w.unmeasured += weight * other.unmeasured
	w.unknown += weight * other.unknown
	for _, f := range other.functions {
		at, known := w.positions[f.Symbol]
		if !known {
			at = len(w.functions)
			w.positions[f.Symbol] = at
			w.functions = append(w.functions, weightedFunction{Symbol: f.Symbol, noise: f.noise})
		}
		sum := &w.functions[at]
		sum.cost += weight * f.cost
		sum.replaced += weight * f.replaced
		sum.calls += weight * f.calls
		sum.loops += weight * f.loops
		sum.files += f.files
	}
}

func (w weighted) effect() measure.LayoutEffect {
	if w.unknown > mostUnknown {
		return measure.NoEffect
	}
	var sum effectSum
	for _, f := range w.functions {
		sum.add(w.judge(f), 1)
	}
	return sum.effect(w.unmeasured, w.unknown)
}

// A functionEffect is the effect of layout on one function, in fractions of the whole cost.
type functionEffect struct {
	explained, excess, rare float64
	// These are the variances of its cost: where both sides have its code, and where only one has.
	matched, replaced float64
}

func (w weighted) judge(f weightedFunction) (e functionEffect) {
	squaredWeights := max(w.squaredWeights, 1/float64(max(f.files, 1)))
	callsStddev, loopsStddev := stddev(f.noise.Calls, squaredWeights), stddev(f.noise.Loops, squaredWeights)
	calls := excuse(f.calls, deviations*callsStddev*f.cost)
	loops := excuse(f.loops, deviations*loopsStddev*f.cost)
	e.explained = calls + loops
	if loopsStddev > 0 {
		e.excess = math.Abs(f.loops - loops)
	}
	if loopsStddev > 0 && calls == f.calls {
		e.rare = f.loops - loops
	}
	variance := callsStddev*callsStddev + loopsStddev*loopsStddev
	e.matched, e.replaced = f.cost*f.cost*variance, f.replaced*f.replaced*variance
	return e
}

type effectSum struct{ explained, excess, rare, variance float64 }

// add takes a share of a function's cost. Its noise is only expected to fall by that share, which leaves a variance.
func (s *effectSum) add(e functionEffect, share float64) {
	s.explained += share * e.explained
	s.excess += share * e.excess
	s.rare += share * e.rare
	s.variance += share*e.replaced + share*(1-share)*e.matched
}

func (s effectSum) effect(unmeasured, unknown float64) measure.LayoutEffect {
	return measure.LayoutEffect{
		Explained: float32(s.explained), Excess: float32(s.excess), Rare: float32(s.rare),
		Unmeasured: float32(unmeasured),
		Changed:    float32(math.Sqrt(s.variance)), Unknown: float32(unknown),
	}
}

// stddev is relative to a function's cost on files with this sum of squared weights.
func stddev(v measure.Variance, squaredWeights float64) float64 {
	return math.Sqrt(float64(v.Common) + float64(v.File)*squaredWeights)
}

// excuse returns all of a change within a bound, and ever less of one beyond it (the non-negative garrote).
// A change just past the bound thus keeps little, and a large one nearly all.
func excuse(change, bound float64) float64 {
	if math.Abs(change) <= bound {
		return change
	}
	return bound * bound / change
}
