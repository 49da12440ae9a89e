package compare

import (
	"cmp"
	"maps"
	"slices"

	"tracker/measure"
)

// A Function is the self cost of one of the compiler's functions, in instructions.
// It is zero on a side on which the function did not run.
type Function struct {
	Name       string `json:"name"`
	FormerName string `json:"former_name,omitempty"` // if it seems to have been renamed
	Change
	// Impact is the change in percent of the whole cost.
	Impact    float64 `json:"impact_percent"`
	FromCalls int64   `json:"from_entries"`
	ToCalls   int64   `json:"to_entries"`
	// CodeChanged is nil for code outside any function, or that ran on one side only.
	CodeChanged *bool `json:"code_changed"`
	// RanUnder has, for a function without a symbol, the named callers under which it changed on the examined files.
	RanUnder []string `json:"ran_under,omitempty"`
}

// ChangeCoverage says whether the corpus ran the code that differs between two revisions.
type ChangeCoverage struct {
	// Changed is the number of functions whose machine code is new or differs.
	Changed int `json:"changed"`
	// Ran has the changed functions that ran, the one on the most files first. NotRun has the others.
	Ran    []CoveredFunction `json:"ran"`
	NotRun []string          `json:"not_run"`
}

// A CoveredFunction changed, and ran.
type CoveredFunction struct {
	Name  string `json:"name"`
	Files int    `json:"files"`
}

// A function is significant if it changes by more than one of these, in percent
// of the whole cost. In the pairs of builds that docs/noise.md measures, no function passed 0.67 of its threshold.
const (
	workFloor   = 0.005 // if its code changed, or its calls account for most of the change
	steadyFloor = 0.015 // if it only loops more, and no layout run has moved it
	loopFloor   = 0.1   // if it only loops more, as hash tables do when addresses move
)

// functionsListed is how many functions a comparison lists besides the significant ones.
const functionsListed = 100

type functionComparer struct {
	totals functionTotals
	noise  map[string]float64 // each function's largest relative change in the layout runs
	// changed has the functions that ran and differ between the builds, though their hashes may be equal.
	changed     map[string]bool
	sensitivity measure.Sensitivity
}

func newFunctionComparer(d measure.Diagnostics) *functionComparer {
	c := &functionComparer{noise: map[string]float64{}, changed: map[string]bool{}, sensitivity: d.Sensitivity}
	for _, run := range broadLayoutRuns(d.LayoutRuns) {
		if run.Profiles[0] == nil || run.Profiles[1] == nil {
			continue
		}
		for _, t := range c.totals.of(run.Profiles) {
			if t.magnitude() > 0 {
				c.noise[t.name] = max(c.noise[t.name], t.magnitude()/max(t.instructions[0], t.instructions[1], 1))
			}
		}
	}
	if d.ChangedFunctions != nil {
		for _, ran := range changeCoverage(*d.ChangedFunctions, slices.Collect(maps.Values(d.Profiles))).Ran {
			c.changed[ran.Name] = true
		}
	}
	return c
}

// compare sums the profiles of files with this sum of squared weights.
// It returns the significant functions, and up to extra others.
func (c *functionComparer) compare(extra int, squaredWeights float64, profiles ...[2]measure.Profile) []Function {
	if unprofiled(profiles) {
		return []Function{} // most files have no profile of their own, and resetting the totals is slow
	}
	all := c.totals.of(profiles...)
	total := 0.0
	for i := range all {
		total += all[i].instructions[0]
	}
	formerNames := matchRenamed(all, workFloor*total/100)
	unpaired := unpairedDescriptions(all)
	scale := inflation(squaredWeights)
	cutoff := listingCutoff(all, extra, workFloor*scale*total/100)
	functions := []Function{}
	for i := range all {
		t := &all[i]
		change := t.instructions[1] - t.instructions[0]
		if change == 0 || t.magnitude() < cutoff {
			continue
		}
		f := Function{
			Name: t.name, FormerName: formerNames[t.name], Impact: 100 * change / total,
			FromCalls: int64(t.calls[0]), ToCalls: int64(t.calls[1]), CodeChanged: t.codeChanged(),
		}
		if f.CodeChanged != nil && c.changed[t.name] {
			f.CodeChanged = new(true)
		}
		floor := loopFloor
		if f.CodeChanged != nil && *f.CodeChanged || t.changeFromCalls()/change > 0.5 {
			floor = workFloor
		} else if c.steady(t) {
			floor = steadyFloor
		}
		noise := max(floor*scale*total/100, zScore(1)*c.noise[t.name]*t.instructions[0], unpaired.mayExplain(t))
		f.Change = costChange(t.instructions, noise)
		functions = append(functions, f)
	}
	slices.SortFunc(functions, func(a, b Function) int {
		return cmp.Or(byImportance(a.Change, b.Change), cmp.Compare(a.Name, b.Name))
	})
	significant := slices.IndexFunc(functions, func(f Function) bool { return !f.Significant })
	if significant < 0 {
		return functions
	}
	return slices.Clone(functions[:min(len(functions), significant+extra)])
}

// steady reports that all of a function's code ran in layout runs, at its usual cost.
func (c *functionComparer) steady(t *functionTotal) bool {
	for _, code := range t.codes[0] {
		if !c.sensitivity.Steady(measure.Symbol{Name: t.name, Code: code}) {
			return false
		}
	}
	return len(t.codes[0]) > 0
}

func unprofiled(profiles [][2]measure.Profile) bool {
	return len(profiles) == 1 && profiles[0][0] == nil && profiles[0][1] == nil
}

// listingCutoff returns a change below which no function is listed, given a floor below which none is significant.
func listingCutoff(all []functionTotal, extra int, floor float64) float64 {
	var below []float64
	for i := range all {
		if change := all[i].magnitude(); extra > 0 && change > 0 && change < floor {
			below = append(below, change)
		}
	}
	if len(below) == 0 {
		return floor
	}
	slices.Sort(below)
	return below[max(0, len(below)-extra)]
}

// changeCoverage looks for the changed functions in the new side's profiles.
func changeCoverage(changed []measure.Symbol, profiles [][2]measure.Profile) *ChangeCoverage {
	files := map[measure.Symbol]int{}
	for _, pair := range profiles {
		for _, f := range pair[1] {
			files[f.Symbol] += f.Files
		}
	}
	byName := map[string]int{}
	for _, symbol := range changed {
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

// FunctionsOfFile compares the compiler's functions on one file.
func FunctionsOfFile(from, to measure.Profile) []Function {
	return newFunctionComparer(measure.Diagnostics{}).compare(functionsListed, 1, [2]measure.Profile{from, to})
}
