package compare

import (
	"math"
	"slices"

	"tracker/measure"
)

// A tally is one name on both sides. Overloads and copies share it.
type tally struct {
	name                  string
	instructions, entries [2]float64
	codes                 [2][]uint64
}

// Tallies are filled again for each set of profiles, since those of one build have nearly the same names.
type tallies struct {
	all       []tally
	positions map[string]int
}

// of returns tallies that hold until the next call. Those of names that the profiles lack are zero.
func (ts *tallies) of(pairs ...[2]measure.Profile) []tally {
	if ts.positions == nil {
		ts.positions = make(map[string]int, len(pairs[0][0]))
		ts.all = make([]tally, 0, len(pairs[0][0]))
	}
	for i := range ts.all {
		t := &ts.all[i]
		t.instructions, t.entries, t.codes = [2]float64{}, [2]float64{}, [2][]uint64{t.codes[0][:0], t.codes[1][:0]}
	}
	for _, pair := range pairs {
		for side, profile := range pair {
			// Profiles are all in one order, so the next name is mostly the next tally's.
			at := -1
			for i := range profile {
				f := &profile[i]
				if at++; at == len(ts.all) || ts.all[at].name != f.Name {
					at = ts.position(f.Name)
				}
				t := &ts.all[at]
				t.instructions[side] += float64(f.Instructions)
				t.entries[side] += float64(f.Calls)
				if f.Code != 0 && !slices.Contains(t.codes[side], f.Code) {
					t.codes[side] = append(t.codes[side], f.Code)
				}
			}
		}
	}
	return ts.all
}

func (ts *tallies) position(name string) int {
	at, known := ts.positions[name]
	if !known {
		at = len(ts.all)
		ts.positions[name], ts.all = at, append(ts.all, tally{name: name})
	}
	return at
}

func (t *tally) distance() float64 { return math.Abs(t.instructions[1] - t.instructions[0]) }

// codeChanged wants each side to have code that the other lacks: an overload
// that ran on one side only is no edit.
func (t *tally) codeChanged() *bool {
	if len(t.codes[0]) == 0 || len(t.codes[1]) == 0 {
		return nil
	}
	hasOwn := func(side int) bool {
		return slices.ContainsFunc(t.codes[side], func(code uint64) bool { return !slices.Contains(t.codes[1-side], code) })
	}
	return new(hasOwn(0) && hasOwn(1))
}

// byEntries is the part of the change that the change in entries accounts for.
func (t *tally) byEntries() float64 {
	if t.entries == [2]float64{} { // as for code that has no symbol
		return 0
	}
	if t.entries[0] == 0 || t.entries[1] == 0 {
		return t.instructions[1] - t.instructions[0]
	}
	return (t.entries[1] - t.entries[0]) * max(t.instructions[0]/t.entries[0], t.instructions[1]/t.entries[1])
}

// pairRenamed gives each function that appears the old figures of one that
// vanishes, if that had the same code, or was entered as often at a like cost.
// It leaves alone those that cost less than least, and returns the former names.
func pairRenamed(all []tally, least float64) map[string]string {
	var oneSided [2][]*tally
	for i := range all {
		for side := range oneSided {
			if t := &all[i]; t.instructions[side] >= least && t.instructions[1-side] == 0 && t.entries[side] > 0 {
				oneSided[side] = append(oneSided[side], t)
			}
		}
	}
	like := func(a, b, tolerance float64) bool { return math.Abs(a-b) <= tolerance*max(a, b) }
	formerNames := map[string]string{}
	for _, now := range oneSided[1] {
		i := slices.IndexFunc(oneSided[0], func(old *tally) bool {
			return slices.Equal(old.codes[0], now.codes[1]) || old.entries[0] == now.entries[1] && like(old.instructions[0], now.instructions[1], 0.1)
		})
		if i < 0 {
			continue
		}
		old := oneSided[0][i]
		now.instructions[0], now.entries[0], now.codes[0] = old.instructions[0], old.entries[0], append(now.codes[0], old.codes[0]...)
		old.instructions[0], formerNames[now.name], oneSided[0] = 0, old.name, slices.Delete(oneSided[0], i, i+1)
	}
	return formerNames
}
