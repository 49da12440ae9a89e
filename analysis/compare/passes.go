package compare

import (
	"cmp"
	"slices"

	"tracker/measure"
)

// A Pass is the self cost of a pass, an analysis or a phase, in instructions, on the files that were traced.
type Pass struct {
	Name     string `json:"name"`
	Analysis bool   `json:"analysis"`
	Phase    bool   `json:"phase,omitempty"` // work around the passes, such as parsing
	Change
	// Impact is the change in percent of the whole cost of those files.
	Impact float64 `json:"impact_percent"`
	// Partial is set if some of the files behind the figure that the pass explains were not traced.
	Partial bool `json:"partial,omitempty"`
}

// A pass is significant if it changes by more than both of these. In nine pairs of builds that do the same work,
// no pass went beyond 0.40 of its threshold.
const (
	ownPassFloor   = 1.0  // percent of its own cost
	wholePassFloor = 0.01 // percent of the files' cost
)

// passes compares the sums of the set's traces. The set is a part of whole.
func (s fileSet) passes(whole fileSet) []Pass {
	if len(s.files) == 0 {
		return nil
	}
	type key struct {
		name     string
		analysis bool
	}
	costs, phases := map[key][2]float64{}, map[string]bool{}
	for _, file := range s.files {
		for side, passes := range file.trace {
			for _, pass := range passes {
				sum := costs[key{pass.Name, pass.Analysis}]
				sum[side] += float64(pass.Instructions)
				costs[key{pass.Name, pass.Analysis}] = sum
				if pass.Phase {
					phases[pass.Name] = true
				}
			}
		}
	}
	passes := []Pass{}
	for k, cost := range costs {
		pass := s.pass(cost)
		pass.Name, pass.Analysis, pass.Phase = k.name, k.analysis, phases[k.name]
		s.setNet(&pass, len(costs))
		pass.Partial = len(s.files) < len(whole.files)
		passes = append(passes, pass)
	}
	slices.SortFunc(passes, func(a, b Pass) int {
		return cmp.Or(byImportance(a.Change, b.Change), cmp.Compare(a.Name, b.Name))
	})
	return passes
}

// pass returns a row with only its figures.
func (s fileSet) pass(cost [2]float64) Pass {
	return Pass{Change: costChange(cost, s.passThreshold(cost[0])), Impact: 100 * (cost[1] - cost[0]) / s.cost}
}

func (s fileSet) passThreshold(cost float64) float64 {
	return inflation(s.squaredWeights()) * max(ownPassFloor*cost, wholePassFloor*s.cost) / 100
}

// PassThreshold returns the function from a pass's cost on a series' files to the threshold of its exact change.
// Both are in instructions.
func PassThreshold(series *measure.Series) func(cost float64) float64 {
	var files fileSet
	for _, count := range slices.Concat(series.Counts...) {
		files = files.with(tracedFile{cost: float64(count)})
	}
	return files.passThreshold
}

// setNet judges a pass of a table by its change net of layout. Effects are of the whole cost, and not of the pass's.
func (s fileSet) setNet(pass *Pass, rows int) {
	if pass.Noise == nil {
		return
	}
	pass.Net = &Net{Percent: *pass.Percent, Noise: *pass.Noise}
	effect, known := s.effects[pass.Name]
	if !known {
		return
	}
	share := float64(*pass.From) / s.cost
	threshold := newThreshold(rows, *pass.Noise*share/zScore(rows), weights{sumSquares: s.squaredWeights()})
	whole := threshold.Net(pass.Impact, effect)
	pass.Net = &Net{Percent: whole.Percent / share, Noise: whole.Noise / share}
	pass.Significant = pass.Net.Significant()
}

// PassesOfFile compares the passes of one file. Its cost is the old side's instructions.
func PassesOfFile(cost int64, from, to []measure.PassCost) []Pass {
	trace, _ := measure.NetPhases([2][]measure.PassCost{from, to})
	file := fileSet{}.with(tracedFile{cost: float64(cost), trace: trace})
	return file.passes(file)
}
