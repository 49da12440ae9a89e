package compare

import (
	"math"
	"slices"

	"tracker/measure"
)

// A functionTotal sums the functions of one name, such as overloads and clones, on both sides.
type functionTotal struct {
	name                string
	instructions, calls [2]float64
	codes               [2][]uint64
}

// functionTotals are reused for each set of profiles, because one build's profiles have nearly the same names.
type functionTotals struct {
	all       []functionTotal
	positions map[string]int
}

// of returns totals that are valid until the next call. A name that the profiles lack has zeros.
func (ts *functionTotals) of(pairs ...[2]measure.Profile) []functionTotal {
	if ts.positions == nil {
		ts.positions = make(map[string]int, len(pairs[0][0]))
		ts.all = make([]functionTotal, 0, len(pairs[0][0]))
	}
	for i := range ts.all {
		t := &ts.all[i]
		*t = functionTotal{name: t.name, codes: [2][]uint64{t.codes[0][:0], t.codes[1][:0]}}
	}
	for _, pair := range pairs {
		for side, profile := range pair {
			// Profiles are all in one order, so trying the next total first saves most map lookups.
			at := -1
			for i := range profile {
				f := &profile[i]
				at++
				if at == len(ts.all) || ts.all[at].name != f.Name {
					at = ts.position(f.Name)
				}
				t := &ts.all[at]
				t.instructions[side] += float64(f.Instructions)
				t.calls[side] += float64(f.Calls)
				if f.Code != 0 && !slices.Contains(t.codes[side], f.Code) {
					t.codes[side] = append(t.codes[side], f.Code)
				}
			}
		}
	}
	return ts.all
}

func (ts *functionTotals) position(name string) int {
	at, known := ts.positions[name]
	if !known {
		at = len(ts.all)
		ts.positions[name] = at
		ts.all = append(ts.all, functionTotal{name: name})
	}
	return at
}

func (t *functionTotal) magnitude() float64 { return math.Abs(t.instructions[1] - t.instructions[0]) }

// codeChanged requires each side to have code that the other lacks: an overload that ran on one side is no change.
func (t *functionTotal) codeChanged() *bool {
	if len(t.codes[0]) == 0 || len(t.codes[1]) == 0 {
		return nil
	}
	hasOwn := func(side int) bool {
		return slices.ContainsFunc(t.codes[side], func(code uint64) bool { return !slices.Contains(t.codes[1-side], code) })
	}
	return new(hasOwn(0) && hasOwn(1))
}

// changeFromCalls is the change in instructions that the change in calls accounts for.
func (t *functionTotal) changeFromCalls() float64 {
	if t.calls == [2]float64{} { // as for code outside any function
		return 0
	}
	if t.calls[0] == 0 || t.calls[1] == 0 {
		return t.instructions[1] - t.instructions[0]
	}
	return (t.calls[1] - t.calls[0]) * max(t.instructions[0]/t.calls[0], t.instructions[1]/t.calls[1])
}

// matchRenamed gives each function that appears the old figures of one that vanishes and seems to be the same.
// It ignores functions that cost less than minCost, and returns the former names.
func matchRenamed(all []functionTotal, minCost float64) map[string]string {
	var oneSided [2][]*functionTotal
	for i := range all {
		for side := range oneSided {
			if t := &all[i]; t.instructions[side] >= minCost && t.instructions[1-side] == 0 && t.calls[side] > 0 {
				oneSided[side] = append(oneSided[side], t)
			}
		}
	}
	formerNames := map[string]string{}
	for _, matches := range []func(old, now *functionTotal) bool{sameWork, sameManyCalls} {
		for _, now := range oneSided[1] {
			i := slices.IndexFunc(oneSided[0], func(old *functionTotal) bool { return matches(old, now) })
			if i < 0 || formerNames[now.name] != "" {
				continue
			}
			old := oneSided[0][i]
			oneSided[0] = slices.Delete(oneSided[0], i, i+1)
			formerNames[now.name] = old.name
			now.instructions[0], now.calls[0] = old.instructions[0], old.calls[0]
			now.codes[0] = append(now.codes[0], old.codes[0]...)
			old.instructions[0] = 0
		}
	}
	return formerNames
}

// sameWork is for the same code, or the same calls at a similar cost.
func sameWork(old, now *functionTotal) bool {
	from, to := old.instructions[0], now.instructions[1]
	similarCost := math.Abs(from-to) <= 0.1*max(from, to)
	return slices.Equal(old.codes[0], now.codes[1]) || old.calls[0] == now.calls[1] && similarCost
}

// sameManyCalls is for a number of calls that is too large to be equal by chance.
func sameManyCalls(old, now *functionTotal) bool {
	const many = 1000
	return old.calls[0] == now.calls[1] && old.calls[0] >= many
}
