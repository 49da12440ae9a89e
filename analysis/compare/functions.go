package compare

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"tracker/measure"
)

// What a function must gain or lose to be significant, in percent of the whole
// cost. docs/verdicts.md has the measurements.
const (
	// workFloor holds where its code changed, or how often it is entered accounts for the change.
	workFloor = 0.005
	// loopFloor holds where it only loops more, as hash tables do when addresses move.
	loopFloor = 0.1
)

// functionsListed is how many functions a comparison lists besides the significant ones.
const functionsListed = 100

// A functionJudge knows by what part of its cost each function moved in the trials.
type functionJudge struct {
	moved   map[string]float64
	tallies *tallies
	// edited has the functions that ran and differ between the builds, though their hashes may not.
	edited map[string]bool
}

func newFunctionJudge(trials []measure.LayoutRun) functionJudge {
	moved, tallies := map[string]float64{}, new(tallies)
	for _, trial := range trials {
		if trial.Profiles[0] == nil || trial.Profiles[1] == nil {
			continue
		}
		for _, t := range tallies.of(trial.Profiles) {
			if t.distance() > 0 {
				moved[t.name] = max(moved[t.name], t.distance()/max(t.instructions[0], t.instructions[1], 1))
			}
		}
	}
	return functionJudge{moved, tallies, map[string]bool{}}
}

func (j functionJudge) noteEdits(e measure.Diagnostics) {
	if e.ChangedFunctions == nil {
		return
	}
	for _, ran := range reach(*e.ChangedFunctions, slices.Collect(maps.Values(e.Profiles))).Ran {
		j.edited[ran.Name] = true
	}
}

// functions compares profiles whose files have these squared weights in all.
func (j functionJudge) functions(squaredWeights float64, pairs ...[2]measure.Profile) []Function {
	return j.significantAnd(functionsListed, squaredWeights, pairs...)
}

// significantAnd lists so many functions after the significant ones.
func (j functionJudge) significantAnd(listed int, squaredWeights float64, pairs ...[2]measure.Profile) []Function {
	all, total := j.tallies.of(pairs...), 0.0
	for i := range all {
		total += all[i].instructions[0]
	}
	// Few files average less out.
	widen := mix{weights: squaredWeights}.widening()
	functions, formerNames := []Function{}, pairRenamed(all, workFloor*total/100)
	least := leastListed(all, listed, workFloor*widen*total/100)
	for i := range all {
		t := &all[i]
		name, moved := t.name, t.instructions[1]-t.instructions[0]
		if moved == 0 || t.distance() < least {
			continue
		}
		f := Function{Name: name, FormerName: formerNames[name], Impact: 100 * moved / total, FromCalls: int64(t.entries[0]), ToCalls: int64(t.entries[1]), CodeChanged: t.codeChanged()}
		if f.CodeChanged != nil && j.edited[name] {
			f.CodeChanged = new(true)
		}
		floor := loopFloor
		if edited := f.CodeChanged != nil && *f.CodeChanged; edited || t.byEntries()/moved > 0.5 {
			floor = workFloor
		}
		threshold := max(floor*widen*total/100, sigmas(1)*j.moved[name]*t.instructions[0])
		f.Change = judged(t.instructions, threshold)
		functions = append(functions, f)
	}
	slices.SortFunc(functions, func(a, b Function) int { return cmp.Or(byImportance(a.Change, b.Change), cmp.Compare(a.Name, b.Name)) })
	significant := slices.IndexFunc(functions, func(f Function) bool { return !f.Significant })
	if significant < 0 {
		return functions
	}
	return slices.Clone(functions[:min(len(functions), significant+listed)])
}

// leastListed returns a distance below which no function is listed, given one below which none is significant.
func leastListed(all []tally, listed int, floor float64) float64 {
	var below []float64
	for i := 0; i < len(all) && listed > 0; i++ {
		if distance := all[i].distance(); distance > 0 && distance < floor {
			below = append(below, distance)
		}
	}
	if len(below) == 0 {
		return floor
	}
	slices.Sort(below)
	return below[max(0, len(below)-listed)]
}

// judged compares two costs against a threshold in instructions.
func judged(costs [2]float64, threshold float64) Change {
	c := NewChange(new(int64(costs[0])), new(int64(costs[1])))
	if c.Significant = math.Abs(costs[1]-costs[0]) > threshold; costs[0] > 0 {
		c.Noise = new(100 * threshold / costs[0])
	}
	return c
}

// byImportance puts significant changes first, and then large ones.
func byImportance(a, b Change) int {
	return cmp.Or(trueFirst(a.Significant, b.Significant), cmp.Compare(b.distance(), a.distance()))
}

// reach looks for edited functions in the new side's profiles.
func reach(edits []measure.Symbol, profiles [][2]measure.Profile) *ChangeCoverage {
	files := map[measure.Symbol]int{}
	for _, pair := range profiles {
		for _, f := range pair[1] {
			files[f.Symbol] += f.Files
		}
	}
	byName := map[string]int{}
	for _, symbol := range edits {
		byName[symbol.Name] = max(byName[symbol.Name], files[symbol])
	}
	r := &ChangeCoverage{Changed: len(byName), Ran: []CoveredFunction{}, NotRun: []string{}}
	for name, count := range byName {
		if count > 0 {
			r.Ran = append(r.Ran, CoveredFunction{name, count})
		} else {
			r.NotRun = append(r.NotRun, name)
		}
	}
	slices.Sort(r.NotRun)
	slices.SortFunc(r.Ran, func(a, b CoveredFunction) int {
		return cmp.Or(cmp.Compare(b.Files, a.Files), cmp.Compare(a.Name, b.Name))
	})
	return r
}

// FunctionsOfFile judges the compiler's functions on one file.
func FunctionsOfFile(from, to measure.Profile) []Function {
	return newFunctionJudge(nil).functions(1, [2]measure.Profile{from, to})
}
