package compare

import (
	"math"

	"tracker/analysis/stackdiff"
	"tracker/measure"
)

// A WholeEffect is what the profiles show of a lead on all the files of its figure, whether examined or not.
type WholeEffect struct {
	Files int `json:"files"`
	// Impact is the change in the self cost of the lead's function and of all that ran within the calls that changed.
	// Like a geomean, it gives each benchmark the same weight.
	Impact float64 `json:"impact_percent"`
	// AddedCalls are those to the first cause's callee, and FilesWithCalls is on how many files they went that way.
	// They are nil where other callers changed them too. The latter also needs each file's own profile.
	AddedCalls     *int64 `json:"added_calls"`
	FilesWithCalls *int   `json:"files_with_calls"`
}

// A profile has no callers. It stands in for the call stacks only if, on the examined files, it gives their figure
// to within this ratio.
const (
	instructionsTolerance = 1.25
	callsTolerance        = 1.05
)

func within(ratio, tolerance float64) bool { return ratio >= 1/tolerance && ratio <= tolerance }

// followLead looks up a lead of the examined files in the profiles of a whole scope. It is
// contradicted if the functions that it moves went the other way there, or explain too little.
func followLead(lead *Lead, files []examinedFile, concerned scope,
	d *measure.Diagnostics) (whole *WholeEffect, contradicted bool) {
	isMoved, ratio := movedBy(lead, files)
	if ratio < 1/instructionsTolerance {
		return nil, false
	}
	whole = &WholeEffect{Files: len(concerned.files)}
	for _, benchmark := range concerned.benchmarks {
		profiles, ok := d.Profiles[benchmark]
		if !ok {
			return nil, false
		}
		var cost float64
		for _, f := range profiles[0] {
			cost += float64(f.Instructions)
		}
		whole.Impact += 100 * float64(changeInProfiles(profiles, isMoved).instructions) / cost
	}
	whole.Impact /= float64(len(concerned.benchmarks))

	var least float64
	if concerned.Significant {
		judged := concerned.Judged()
		least = max(math.Abs(*judged.Percent)-OrZero(judged.Noise), 0) * minShare / 100
	}
	if whole.Impact*math.Copysign(1, lead.Causes[0].Impact) <= least {
		return nil, true
	}
	if !within(ratio, instructionsTolerance) {
		return nil, false
	}
	whole.addCalls(lead.Causes[0], files, concerned, d)
	return whole, false
}

// movedBy finds the functions whose self costs hold a lead, and returns the ratio of their change on the examined
// files to the lead's. It starts with what the lead's callees ran. A callee that replaces another is not among those.
func movedBy(lead *Lead, files []examinedFile) (isMoved func(name string) bool, ratio float64) {
	var claimed float64
	callees := map[string]bool{}
	for _, cause := range lead.Causes {
		claimed += float64(cause.Instructions)
		callees[OrZero(cause.Callee)] = true
	}
	for _, all := range []bool{false, true} {
		moved := involved(files, lead.function(), func(callee string) bool { return all || callees[callee] })
		isMoved = func(name string) bool { return moved[name] }
		ratio = float64(changeInTrees(files, isMoved).instructions) / claimed
		if within(ratio, instructionsTolerance) {
			break
		}
	}
	return isMoved, ratio
}

func (w *WholeEffect) addCalls(cause StackCause, files []examinedFile, concerned scope, d *measure.Diagnostics) {
	if cause.Kind != stackdiff.Calls {
		return
	}
	isCallee := func(name string) bool { return name == *cause.Callee }
	var claimed int64 // from all the lines of the function
	for _, file := range files {
		for place, effect := range file.causes {
			if place.Function == cause.Function && isCallee(place.Callee) {
				claimed += effect.Calls[1] - effect.Calls[0]
			}
		}
	}
	if !within(float64(changeInTrees(files, isCallee).calls)/float64(claimed), callsTolerance) {
		return
	}
	var added int64
	withCalls, counted := 0, true
	for _, benchmark := range concerned.benchmarks {
		added += changeInProfiles(d.Profiles[benchmark], isCallee).calls
		counted = counted && d.CallSpreads[benchmark] != nil
		spread := d.CallSpreads[benchmark][*cause.Callee]
		if claimed > 0 {
			withCalls += spread.More
		} else {
			withCalls += spread.Fewer
		}
	}
	if float64(added)/float64(claimed) < 1/callsTolerance || withCalls > filesThatRan(cause.Function, concerned, d) {
		return // the other files have other reasons to call it more or less
	}
	w.AddedCalls = &added
	if counted {
		w.FilesWithCalls = &withCalls
	}
}

// filesThatRan is an upper bound, since it counts a file once for each overload.
func filesThatRan(function string, concerned scope, d *measure.Diagnostics) int {
	var files [2]int
	for _, benchmark := range concerned.benchmarks {
		for side, profile := range d.Profiles[benchmark] {
			for _, f := range profile {
				if f.Name == function {
					files[side] += f.Files
				}
			}
		}
	}
	return max(files[0], files[1])
}

// A selfChange is the new side's self cost and calls of some functions, less the old side's.
type selfChange struct{ instructions, calls int64 }

func (c *selfChange) add(side int, instructions, calls uint64) {
	sign := int64(2*side - 1)
	c.instructions += sign * int64(instructions)
	c.calls += sign * int64(calls)
}

func changeInProfiles(profiles [2]measure.Profile, counts func(name string) bool) (change selfChange) {
	for side, profile := range profiles {
		for _, f := range profile {
			if counts(f.Name) {
				change.add(side, f.Instructions, f.Calls)
			}
		}
	}
	return change
}

func changeInTrees(files []examinedFile, counts func(name string) bool) (change selfChange) {
	for _, file := range files {
		for side, t := range file.trees {
			counted := make([]bool, len(t.Functions))
			for i, f := range t.Functions {
				counted[i] = counts(f.Name)
			}
			for _, node := range t.Nodes {
				if counted[node.Function] {
					change.add(side, node.Self, node.Calls)
				}
			}
		}
	}
	return change
}
