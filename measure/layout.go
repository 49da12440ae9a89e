package measure

// TracedRun stands in place of a layout's number for the profile of a traced run, whose timers move the heap.
const TracedRun = -1

// A Sensitivity says how far layout moves each function that ran in some layout runs.
type Sensitivity map[Symbol]FunctionNoise

// Steady reports that a function ran in layout runs, and always at its usual cost.
func (s Sensitivity) Steady(function Symbol) bool {
	noise, measured := s[function]
	return measured && noise == FunctionNoise{}
}

// A FunctionNoise is the variance of a function's cost between two layouts. It is zero if layout never moved it.
type FunctionNoise struct {
	Calls Variance // of the part that comes from its number of calls
	Loops Variance // of the rest
}

// A Variance is relative to the square of a cost.
type Variance struct {
	Common float32 // to all files, so no sum averages it out
	File   float32 // independent for each file
}

// A LayoutEffect is what the profiles show of layout's part in one change. All are fractions of the new side's cost.
type LayoutEffect struct {
	// Explained is the part of the change that is put down to layout.
	Explained float32
	// Excess adds up, without signs, how far the functions that layout moves went past their bounds. It puts in doubt
	// what was excused. Rare is the sum, with signs, for those of them whose calls are the same.
	Excess, Rare float32
	// Unmeasured is the change in functions with the same code and calls that ran in no layout run.
	Unmeasured float32
	// Changed is the standard deviation of what could not be taken out, as in functions whose code changed.
	Changed float32
	// Unknown is the cost of the functions that differ, and whose noise was not measured.
	Unknown float32
}

// NoEffect is for a change that the profiles say nothing about.
var NoEffect = LayoutEffect{Unknown: 1}

// Net takes the effect out of a ratio of costs.
func (e LayoutEffect) Net(ratio float64) float64 { return ratio * (1 - float64(e.Explained)) }

// LayoutEffects has one effect for each benchmark and, last, that of the geomean. It is nil if none is known.
type LayoutEffects []LayoutEffect

// At returns NoEffect where none is known.
func (effects LayoutEffects) At(i int) LayoutEffect {
	if effects == nil {
		return NoEffect
	}
	return effects[i]
}

func (effects LayoutEffects) Geomean() LayoutEffect { return effects.At(len(effects) - 1) }

// FileEffect returns NoEffect where none is known.
func (d *Diagnostics) FileEffect(in Input) LayoutEffect {
	if effect, known := d.FileEffects[in.Hash]; known {
		return effect
	}
	return NoEffect
}
