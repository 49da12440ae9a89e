package pipeline

import "slices"

// A PassCost is the self cost of a pass or an analysis, in instructions. All
// its numbers can be summed over files.
type PassCost struct {
	Name         string `json:"name"` // its class, such as DSEPass
	Analysis     bool   `json:"analysis"`
	Instructions int64  `json:"instructions"`
	Runs         int64  `json:"runs"`
	// Requested is the cost of the analyses that ran because a pass asked for them.
	Requested int64 `json:"requested"`
}

// HasAnalyses reports whether analyses have rows of their own. Where they have
// none, each is part of the pass that asked for it.
func HasAnalyses(costs []PassCost) bool {
	return slices.ContainsFunc(costs, func(cost PassCost) bool { return cost.Analysis })
}

// Comparable returns two sides' costs on equal terms. If only one side has
// rows for analyses, it folds them into the passes that asked for them.
func Comparable(from, to []PassCost) (fairFrom, fairTo []PassCost, folded bool) {
	if HasAnalyses(from) == HasAnalyses(to) || len(from) == 0 || len(to) == 0 {
		return from, to, false
	}
	return foldAnalyses(from), foldAnalyses(to), true
}

func foldAnalyses(costs []PassCost) (passes []PassCost) {
	for _, cost := range costs {
		if !cost.Analysis {
			passes = append(passes, PassCost{Name: cost.Name, Instructions: cost.Instructions + cost.Requested, Runs: cost.Runs})
		}
	}
	return passes
}
