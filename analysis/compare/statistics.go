package compare

import (
	"cmp"
	"maps"
	"regexp"
	"slices"

	"tracker/measure"
)

// LLVM does not mark the counters that are maxima, but names them so.
var maximumName = regexp.MustCompile(`\.(Max|Largest)[A-Z]`)

// counters are named numbers of one file, on the old and the new side.
type counters = [2]map[string]int64

// compareCounters takes a counter that a side does not have as zero, as LLVM
// means it. It leaves out the files for which of gives no counters on some side.
func (p pair) compareCounters(of func(input string, from, to measure.Measurement) (counters, bool)) (statistics []Statistic, files int) {
	totals := map[string]*[2]int64{}
	for _, input := range p.From.Inputs {
		from, to := p.From.ByInput[input.Hash], p.To.ByInput[input.Hash]
		if from.Status != measure.OK || to.Status != measure.OK {
			continue
		}
		both, known := of(input.Hash, from, to)
		if !known {
			continue
		}
		files++
		for side, byName := range both {
			for name, value := range byName {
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
	if files == 0 {
		return nil, 0
	}
	statistics = []Statistic{}
	for _, name := range slices.Sorted(maps.Keys(totals)) {
		c := NewChange(&totals[name][0], &totals[name][1])
		c.Significant = c.distance() > 0
		statistics = append(statistics, Statistic{name, c})
	}
	slices.SortStableFunc(statistics, func(a, b Statistic) int { return cmp.Compare(b.distance(), a.distance()) })
	return statistics, files
}

// printedNoStatistics reports a series with counts, none of which has any statistic.
func printedNoStatistics(series *measure.ResultSet) bool {
	counted := false
	for _, in := range series.Inputs {
		m := series.ByInput[in.Hash]
		if len(m.Statistics) > 0 {
			return false
		}
		counted = counted || m.Status == measure.OK
	}
	return counted
}

// addCounters says what the change did: to statistics, opcodes and remarks.
func (p pair) addCounters(result *Pipeline) {
	hasStatistics := p.From.Toolchain.HasStatistics && p.To.Toolchain.HasStatistics
	result.StatisticsMissing = hasStatistics && (printedNoStatistics(p.From) || printedNoStatistics(p.To))
	result.Statistics, _ = p.compareCounters(func(_ string, from, to measure.Measurement) (counters, bool) {
		return counters{from.Statistics, to.Statistics}, hasStatistics
	})
	result.Opcodes, _ = p.compareCounters(func(_ string, from, to measure.Measurement) (counters, bool) {
		return counters{from.Opcodes, to.Opcodes}, from.Opcodes != nil && to.Opcodes != nil
	})
	result.Remarks, result.RemarkFiles = p.compareCounters(func(input string, _, _ measure.Measurement) (counters, bool) {
		review := p.OutputChecks[input]
		if review == nil {
			return counters{}, false
		}
		return review.Remarks, review.Remarks[0] != nil && review.Remarks[1] != nil
	})
}
