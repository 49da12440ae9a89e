package compare

import (
	"cmp"
	"slices"

	"tracker/measure"
)

// A Cause names what gained or lost the most instructions in the direction of
// a change. Only a significant row is named.
type Cause struct {
	Pass     *Pass     `json:"pass"`
	Function *Function `json:"function"`
}

// A Pass is the self cost of a pass or an analysis, in instructions, on the files that were traced.
type Pass struct {
	Name     string `json:"name"`
	Analysis bool   `json:"analysis"`
	Change
	// Impact is the change in percent of the whole cost of those files.
	Impact float64 `json:"impact_percent"`
	// Partial is set if some of the files behind the figure that the pass explains were not traced.
	Partial bool `json:"partial,omitempty"`
}

// Coverage says how much of the compared files a table is about.
type Coverage struct {
	Files   int     `json:"files"`
	Percent float64 `json:"percent"` // of the old side's instructions
}

// A fileSet is some compared files, weighted by the old side's instructions.
type fileSet struct {
	files              int
	cost, squaredCosts float64
	traces             [][2][]measure.PassCost
}

func (s *fileSet) add(cost float64, traces ...[2][]measure.PassCost) {
	s.files++
	s.cost += cost
	s.squaredCosts += square(cost)
	s.traces = append(s.traces, traces...)
}

// squaredWeights is Σw², which is 1 for one file and 1/n for n files of equal cost.
func (s fileSet) squaredWeights() float64 { return s.squaredCosts / max(square(s.cost), 1) }

func (s fileSet) coverage(whole fileSet) Coverage {
	return Coverage{s.files, 100 * s.cost / max(whole.cost, 1)}
}

// addCauses fills in the tables of passes and functions, and the cause of each significant change.
func (p pair) addCauses(result *Pipeline, metric measure.Metric) {
	// Instructions cannot explain a change of size or memory.
	isCost := metric.Unit == measure.Events || metric.Unit == measure.Nanoseconds
	functions := newFunctionComparer(p.Diagnostics)
	var all, traced, profiled fileSet
	var profiles [][2]measure.Profile
	for b := range result.Benchmarks {
		benchmark := &result.Benchmarks[b]
		profile, hasProfile := p.Profiles[benchmark.Name]
		var own, ownTraced fileSet
		for f := range benchmark.Files {
			file := &benchmark.Files[f]
			if !file.Compared() {
				continue
			}
			cost := float64(*p.From.ByInput[file.hash].Instructions)
			all.add(cost)
			own.add(cost)
			if hasProfile {
				profiled.add(cost)
			}
			var alone fileSet
			if trace, ok := p.Passes[file.hash]; ok {
				trace[0], trace[1], _ = measure.Comparable(trace[0], trace[1])
				result.AnalysesApart = result.AnalysesApart || measure.HasAnalyses(trace[0])
				traced.add(cost, trace)
				ownTraced.add(cost, trace)
				alone.add(cost, trace)
			}
			if file.Significant && isCost {
				cause := CauseOf(file.Change, alone.passes(alone), functions.compare(0, 1, p.FileProfiles[file.hash]))
				if cause != (Cause{}) {
					file.Cause = &cause
				}
			}
			p.blameOutput(file)
		}
		if hasProfile {
			profiles = append(profiles, profile)
		}
		if benchmark.Significant && isCost {
			significant := functions.compare(0, own.squaredWeights(), profile)
			benchmark.Cause = CauseOf(benchmark.Change, ownTraced.passes(own), significant)
		}
	}
	result.Passes = traced.passes(all)
	result.PassCoverage, result.FunctionCoverage = traced.coverage(all), profiled.coverage(all)
	if profiles != nil {
		result.Functions = functions.compare(functionsListed, profiled.squaredWeights(), profiles...)
		if p.ChangedFunctions != nil && profiled.files == all.files {
			result.ChangeCoverage = changeCoverage(*p.ChangedFunctions, profiles)
		}
	}
	if isCost {
		var direction Change
		if result.Significant {
			direction = result.Geomean()
		}
		result.Cause = CauseOf(direction, result.Passes, result.Functions)
	}
}

// CauseOf takes the first significant pass and function that moved in the direction of c.
// If c has no percentage, either direction will do.
func CauseOf(c Change, passes []Pass, functions []Function) (cause Cause) {
	agrees := func(row Change) bool {
		return row.Significant && (c.Percent == nil || (*row.To > *row.From) == (*c.Percent > 0))
	}
	for _, p := range passes {
		// A pass that offsets a one-sided pass has most likely traded work with it, as happens in lld's trace.
		tradedWith := func(other Pass) bool { return other.Significant && other.oneSided() && other.offsets(p.Change) }
		if agrees(p.Change) && (p.oneSided() || !slices.ContainsFunc(passes, tradedWith)) {
			cause.Pass = &p
			break
		}
	}
	for _, f := range functions {
		// A one-sided function that another offsets was most likely split from that one, or inlined into it.
		tradedWith := func(other Function) bool { return other.offsets(f.Change) }
		if agrees(f.Change) && (!f.oneSided() || !slices.ContainsFunc(functions, tradedWith)) {
			cause.Function = &f
			break
		}
	}
	return cause
}

func (c Change) oneSided() bool { return *c.From == 0 || *c.To == 0 }

// offsets reports whether c goes in the opposite direction to other, and at least 80% as far.
func (c Change) offsets(other Change) bool {
	return (*c.To > *c.From) != (*other.To > *other.From) && 5*c.magnitude() >= 4*other.magnitude()
}

// A pass is significant if it changes by more than both of these. docs/verdicts.md has the measurements.
const (
	ownPassFloor   = 1.0  // percent of its own cost
	wholePassFloor = 0.01 // percent of the files' cost
)

// passes compares the sums of the set's traces. The set is a part of whole.
func (s fileSet) passes(whole fileSet) []Pass {
	if s.files == 0 {
		return nil
	}
	type key struct {
		name     string
		analysis bool
	}
	costs := map[key][2]float64{}
	for _, trace := range s.traces {
		for side, passes := range trace {
			for _, pass := range passes {
				sum := costs[key{pass.Name, pass.Analysis}]
				sum[side] += float64(pass.Instructions)
				costs[key{pass.Name, pass.Analysis}] = sum
			}
		}
	}
	passes := []Pass{}
	for k, cost := range costs {
		threshold := inflation(s.squaredWeights()) * max(ownPassFloor*cost[0], wholePassFloor*s.cost) / 100
		passes = append(passes, Pass{
			Name: k.name, Analysis: k.analysis, Change: costChange(cost, threshold),
			Impact: 100 * (cost[1] - cost[0]) / s.cost, Partial: s.files < whole.files,
		})
	}
	slices.SortFunc(passes, func(a, b Pass) int {
		return cmp.Or(byImportance(a.Change, b.Change), cmp.Compare(a.Name, b.Name))
	})
	return passes
}

// PassesOfFile compares the passes of one file. Its cost is the old side's instructions.
func PassesOfFile(cost int64, from, to []measure.PassCost) []Pass {
	var file fileSet
	file.add(float64(cost), [2][]measure.PassCost{from, to})
	return file.passes(file)
}
