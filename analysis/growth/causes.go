package growth

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"tracker/analysis/compare"
	"tracker/measure"
)

const partsListed = 10

// A Part is the self cost of a pass or of a compiler's function, at the largest size that finished.
type Part struct {
	Name         string   `json:"name"`
	Instructions int64    `json:"instructions"`
	Percent      float64  `json:"percent"` // of the net cost
	Exponent     *float64 `json:"exponent"`
	// Base is nil unless the curve is exponential, and the part is steep too.
	Base *float64 `json:"base"`
	// RanUnder has the main named callers of a function without a symbol, if its stacks were recorded.
	RanUnder []string `json:"ran_under,omitempty"`

	growth float64
}

// contributors ranks passes and functions by what they gained between the two largest sizes.
// For a superlinear curve it counts only the gain beyond linear growth.
func contributors(curve *measure.Curve, superlinear, exponential bool) (passes, functions []Part) {
	points := curve.Finished()
	if len(points) < 2 || curve.Empty.Status != measure.OK {
		return nil, nil
	}
	small, large := points[len(points)-2], points[len(points)-1]
	net := *large.Instructions - *curve.Empty.Instructions
	if net < MinNetCost {
		return nil, nil
	}
	expected := 1.0
	if superlinear {
		expected = float64(large.Size) / float64(small.Size)
	}
	rank := func(empty, before, after map[string]int64) (parts []Part) {
		for name := range after {
			from, to := before[name]-empty[name], after[name]-empty[name]
			if growth := float64(to) - expected*float64(from); growth > 0 && to > 0 {
				part := Part{
					Name: name, Instructions: to, Percent: 100 * float64(to) / float64(net),
					Exponent: exponent(small.Size, large.Size, from, to, 1), growth: growth,
				}
				if exponential && orLinear(part.Exponent) > Steep {
					part.Base = new(math.Pow(float64(to)/float64(from), 1/float64(large.Size-small.Size)))
				}
				parts = append(parts, part)
			}
		}
		slices.SortFunc(parts, func(a, b Part) int {
			return cmp.Or(cmp.Compare(b.growth, a.growth), cmp.Compare(a.Name, b.Name))
		})
		return parts[:min(len(parts), partsListed)]
	}
	if small.Passes != nil && large.Passes != nil {
		passes = rank(nil, passCosts(small.Passes), passCosts(large.Passes))
	}
	profiled := func(r measure.SizeResult) bool { return r.Profile != nil && r.Naming.Conflict(large.Naming) == "" }
	if profiled(curve.Empty) && profiled(small) && profiled(large) {
		functions = rank(functionCosts(curve.Empty.Profile),
			functionCosts(small.Profile), functionCosts(large.Profile))
	}
	for i, f := range functions {
		functions[i].RanUnder = large.Callers[f.Name].Main()
	}
	return passes, functions
}

func passCosts(passes []measure.PassCost) map[string]int64 {
	costs := map[string]int64{}
	for _, pass := range passes {
		costs[pass.Name] += pass.Instructions
	}
	return costs
}

func functionCosts(profile measure.Profile) map[string]int64 {
	costs := map[string]int64{}
	for _, f := range profile {
		costs[f.Name] += int64(f.Instructions)
	}
	return costs
}

// explain compares the passes and functions as a comparison of this one file would.
func (d *Difference) explain(from, to measure.SizeResult) {
	if from.Passes != nil && to.Passes != nil {
		passes := compare.PassesOfFile(*from.Instructions, from.Passes, to.Passes)
		d.Passes = slices.DeleteFunc(passes, func(p compare.Pass) bool { return !p.Significant })
	}
	if from.Profile != nil && to.Profile != nil && from.Naming.Conflict(to.Naming) == "" {
		functions := compare.FunctionsOfFile(from.Profile, to.Profile)
		d.Functions = slices.DeleteFunc(functions, func(f compare.Function) bool {
			return !f.Significant && !calledDifferently(f)
		})
	}
}

// calledDifferently finds real changes that are too small to be significant. Moved
// addresses change how long a function loops, but hardly how often it is called.
func calledDifferently(f compare.Function) bool {
	const minRatio, minInstructions = 0.25, 1000
	moved := func(a, b int64) bool { return math.Abs(float64(b-a)) >= minRatio*float64(max(1, min(a, b))) }
	return max(*f.To-*f.From, *f.From-*f.To) >= minInstructions &&
		moved(*f.From, *f.To) && moved(f.FromCalls, f.ToCalls)
}

// namingWarnings say why a family lacks its functions, if it has profiles that cannot be compared.
func namingWarnings(subject measure.Growth) (warnings []string) {
	var namings [2][]measure.Naming
	for side, curve := range subject.Curves {
		if curve == nil {
			continue
		}
		for _, size := range append(slices.Clone(curve.Sizes), curve.Empty) {
			if size.Profile != nil {
				namings[side] = append(namings[side], size.Naming)
			}
		}
		if own := namings[side]; slices.ContainsFunc(own, func(n measure.Naming) bool { return n.Conflict(own[0]) != "" }) {
			warnings = append(warnings, fmt.Sprintf("%s: functions may be missing on %s, since its sizes were profiled "+
				"with different names; run with --explain all to profile them again.", subject.Name, curve.Side.Name))
		}
	}
	if warnings == nil && namings[0] != nil && namings[1] != nil {
		if conflict := namings[0][0].Conflict(namings[1][0]); conflict != "" {
			return []string{fmt.Sprintf("%s: the two sides' functions are not compared, because %s.", subject.Name, conflict)}
		}
	}
	return warnings
}
