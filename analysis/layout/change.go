// Package layout takes the effect of addresses out of a change in instructions. Layout runs show how far addresses
// move each function. A function with the same code on both sides is then excused that much, and no more.
// docs/noise.md has the method and the measurements.
package layout

import "tracker/measure"

// A change is one function on two sides. It is zero on a side that lacks its code.
type change struct {
	measure.Symbol
	instructions, calls [2]float64
	files               int
}

// changes pairs the functions of two profiles by name and code.
func changes(profiles [2]measure.Profile) []change {
	from, to := profiles[0], profiles[1]
	all := make([]change, len(from), len(from)+len(to)/16)
	for i, f := range from {
		all[i] = change{f.Symbol, [2]float64{float64(f.Instructions)}, [2]float64{float64(f.Calls)}, f.Files}
	}
	var positions map[measure.Symbol]int
	at := -1
	for _, f := range to {
		// Profiles are all in one order, so trying the next function first saves most lookups.
		at++
		if at >= len(from) || from[at].Symbol != f.Symbol {
			if positions == nil {
				positions = positionsIn(from)
			}
			position, matched := positions[f.Symbol]
			if !matched {
				at--
				added := change{Symbol: f.Symbol, files: f.Files}
				added.instructions[1], added.calls[1] = float64(f.Instructions), float64(f.Calls)
				all = append(all, added)
				continue
			}
			at = position
		}
		all[at].instructions[1], all[at].calls[1] = float64(f.Instructions), float64(f.Calls)
	}
	return all
}

func positionsIn(profile measure.Profile) map[measure.Symbol]int {
	positions := make(map[measure.Symbol]int, len(profile))
	for i, f := range profile {
		positions[f.Symbol] = i
	}
	return positions
}

func (c change) matched() bool { return c.instructions[0] > 0 && c.instructions[1] > 0 }

// parts divides a matched function's change: its change in calls at the old cost of a call, and the rest.
func (c change) parts() (calls, loops float64) {
	if c.calls[0] > 0 {
		calls = (c.calls[1] - c.calls[0]) * c.instructions[0] / c.calls[0]
	}
	return calls, c.instructions[1] - c.instructions[0] - calls
}
