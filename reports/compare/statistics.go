package compare

import (
	"cmp"
	"maps"
	"regexp"
	"slices"

	"tracker/bench"
	"tracker/store"
)

// LLVM does not mark the counters that are maxima, but names them so.
var maximumName = regexp.MustCompile(`\.(Max|Largest)[A-Z]`)

// compareStatistics takes a counter that a run did not print as zero, as LLVM means it.
func compareStatistics(from, to *bench.Series) []Statistic {
	totals := map[string]*[2]int64{}
	for _, input := range from.Inputs {
		pair := [2]store.Measurement{from.ByInput[input.Hash], to.ByInput[input.Hash]}
		if pair[0].Status != store.OK || pair[1].Status != store.OK {
			continue
		}
		for side, m := range pair {
			for name, value := range m.Statistics {
				if totals[name] == nil {
					totals[name] = new([2]int64)
				}
				if total := &totals[name][side]; maximumName.MatchString(name) {
					*total = max(*total, value)
				} else {
					*total += value
				}
			}
		}
	}
	statistics := []Statistic{}
	for _, name := range slices.Sorted(maps.Keys(totals)) {
		statistics = append(statistics, Statistic{name, change(&totals[name][0], &totals[name][1])})
	}
	slices.SortStableFunc(statistics, func(a, b Statistic) int { return cmp.Compare(b.distance(), a.distance()) })
	return statistics
}
