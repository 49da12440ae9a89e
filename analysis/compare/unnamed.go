package compare

import (
	"fmt"
	"maps"
	"slices"

	"tracker/measure"
)

// muchUnnamed is the share of a side's instructions, in percent, from which names are worth getting.
const muchUnnamed = 10

// unnamedWarnings say how to get names, once, if much of a profile lacks them and some of that part changed.
func (c *Comparison) unnamedWarnings() []string {
	most, file := 0.0, ""
	for _, p := range c.Pipelines {
		matters := func(f Function) bool { return f.Significant && measure.Symbol{Name: f.Name}.Unnamed() }
		if !slices.ContainsFunc(p.Functions, matters) {
			continue
		}
		for side := range 2 {
			if share, largest := unnamedShare(p.measured.Profiles, side); share > most {
				most, file = share, largest
			}
		}
	}
	if most < muchUnnamed {
		return nil
	}
	return []string{fmt.Sprintf("Up to %.0f%% of the instructions are in functions without a symbol, "+
		"mostly in %s. To get their names, install the -dbgsym, -dbg or -debuginfo packages of both sides, "+
		"or use builds that are not stripped, and run again.", most, file)}
}

// unnamedShare returns the percentage of a side that is in unnamed functions, and the file that has the most of it.
func unnamedShare(profiles map[string][2]measure.Profile, side int) (percent float64, file string) {
	var total, unnamed uint64
	byFile := map[string]uint64{}
	for _, pair := range profiles {
		for _, f := range pair[side] {
			total += f.Instructions
			if f.Code != 0 && f.Unnamed() {
				unnamed += f.Instructions
				byFile[f.UnnamedIn()] += f.Instructions
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byFile)) {
		if byFile[name] > byFile[file] {
			file = name
		}
	}
	return 100 * float64(unnamed) / float64(max(total, 1)), file
}

// unpairedCosts are each side's instructions under descriptions of unnamed functions that the other side lacks.
type unpairedCosts [2]float64

func unpairedDescriptions(all []functionTotal) (costs unpairedCosts) {
	for i := range all {
		if side, ok := all[i].describedOnlyOn(); ok {
			costs[side] += all[i].instructions[side]
		}
	}
	return costs
}

// mayExplain returns how much of a row that only one side has may be the same code under another description,
// as it gets when its callers change.
func (costs unpairedCosts) mayExplain(t *functionTotal) float64 {
	if side, ok := t.describedOnlyOn(); ok {
		return costs[1-side]
	}
	return 0
}

func (t *functionTotal) describedOnlyOn() (side int, ok bool) {
	if t.instructions[0] == 0 {
		side = 1
	}
	return side, t.instructions[1-side] == 0 && len(t.codes[side]) > 0 && measure.Symbol{Name: t.name}.Unnamed()
}
