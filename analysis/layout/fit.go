package layout

import (
	"math"

	"tracker/measure"
)

// LeastLayouts is how many layouts it takes to see most of what a rebuild can do.
const LeastLayouts = 4

// A Fit learns a Sensitivity from layout runs, one layout after another. The zero Fit is ready for use.
type Fit struct {
	functions map[measure.Symbol]*moments
	layouts   int
}

// moments are a function's sums over files. Products of two files' deviations in one layout show the common variance.
type moments struct {
	cost, calls, loops sums
	pairSquares        float64 // the sum of the squared products of two costs in one layout
}

// sums are of some values: of their squares, and of the products of two that are in one layout.
type sums struct {
	squares, products           float64
	layoutSum, layoutSumSquares float64 // of the present layout
}

func (s *sums) add(value float64) {
	s.squares += value * value
	s.products += value * s.layoutSum
	s.layoutSum += value
	s.layoutSumSquares += value * value
}

// StartLayout comes before the files of each layout.
func (f *Fit) StartLayout() {
	f.layouts++
	for _, m := range f.functions {
		for _, s := range []*sums{&m.cost, &m.calls, &m.loops} {
			s.layoutSum, s.layoutSumSquares = 0, 0
		}
	}
}

// Add takes one file's profiles, in the usual layout and in the present one.
func (f *Fit) Add(profiles [2]measure.Profile) {
	if f.functions == nil {
		f.functions = map[measure.Symbol]*moments{}
	}
	for _, c := range changes(profiles) {
		if !c.matched() {
			continue
		}
		m := f.functions[c.Symbol]
		if m == nil {
			m = new(moments)
			f.functions[c.Symbol] = m
		}
		cost := c.instructions[0]
		calls, loops := c.parts()
		m.pairSquares += cost * cost * m.cost.layoutSumSquares
		m.cost.add(cost)
		m.calls.add(calls)
		m.loops.add(loops)
	}
}

// Result is nil if there were too few layouts.
func (f *Fit) Result() measure.Sensitivity {
	if f.layouts < LeastLayouts {
		return nil
	}
	sensitivity := make(measure.Sensitivity, len(f.functions))
	for symbol, m := range f.functions {
		sensitivity[symbol] = measure.FunctionNoise{Calls: m.variance(m.calls), Loops: m.variance(m.loops)}
	}
	return sensitivity
}

// variance is a moment estimate. The common part is at least its standard error, and is all of the variance where
// no two files shared a layout.
func (m *moments) variance(deviations sums) measure.Variance {
	total := deviations.squares / m.cost.squares
	common := total
	if m.cost.products > 0 {
		standardError := total * math.Sqrt(m.pairSquares) / m.cost.products
		common = min(max(deviations.products/m.cost.products, standardError), total)
	}
	return measure.Variance{Common: float32(common), File: float32(total - common)}
}
