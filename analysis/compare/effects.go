package compare

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"tracker/measure"
	"tracker/measure/unidiff"
)

// A Blame says what made a file's outputs differ.
type Blame string

const (
	NotRerun  Blame = "unchecked" // the file had no output check
	ByPasses  Blame = "passes"
	ByPrinter Blame = "printer"  // one release prints both outputs alike
	Unstable  Blame = "unstable" // a side gave another output the second time
)

// An Output describes how a file's output changed.
type Output struct {
	Blame     Blame    `json:"blame"`
	Functions []string `json:"functions,omitempty"` // of the IR, that differ
	Diff      string   `json:"diff,omitempty"`      // unified
	Truncated bool     `json:"diff_truncated,omitempty"`
}

// blameOutput says why a file's output changed, if it did.
func (p pair) blameOutput(file *File) {
	if file.OutputChanged == nil || !*file.OutputChanged {
		return
	}
	from, to := p.From.ByInput[file.hash], p.To.ByInput[file.hash]
	switch check := p.OutputChecks[file.hash]; {
	case check == nil:
		file.Output = &Output{Blame: NotRerun}
	case check.OutputHashes != [2]string{*from.OutputHash, *to.OutputHash}:
		file.Output = &Output{Blame: Unstable}
	case check.Diff == nil && p.mayDifferByProducer(from, to):
		file.Output = &Output{Blame: NotRerun}
	case check.Diff == nil:
		file.Output = &Output{Blame: ByPasses}
	case check.Diff.Same:
		file.Output = &Output{Blame: ByPrinter}
	default:
		file.Output = &Output{ByPasses, check.Diff.Functions, check.Diff.Text, check.Diff.Truncated}
		if check.Diff.Truncated {
			file.Output.Diff = unidiff.Repair(check.Diff.Text)
		}
	}
}

// mayDifferByProducer reports whether two objects may differ only in the compiler version that they name.
// In ELF that is in debug info, where it can move offsets but cannot change the size of code or data.
func (p pair) mayDifferByProducer(from, to measure.Measurement) bool {
	if otherFormat := to.SizeText == nil && to.IRAfter == nil; otherFormat && p.To.Pipeline.CompilesSources {
		return p.From.Toolchain.Version != p.To.Toolchain.Version
	}
	if from.SizeText == nil || to.SizeText == nil || *from.SizeText != *to.SizeText || *from.SizeData != *to.SizeData {
		return false
	}
	return p.To.Pipeline.AddsDebugInfo && p.From.Toolchain.Version != p.To.Toolchain.Version
}

// LLVM does not mark the counters that are maxima, except by their names.
var maximumName = regexp.MustCompile(`\.(Max|Largest)[A-Z]`)

// counters are named numbers of one file, on the old and the new side.
type counters = [2]map[string]int64

// compareCounters sums the counters of the compared files for which known is true.
// A counter that a side lacks is zero, since LLVM prints only those that fired.
func (p pair) compareCounters(of func(input string) (both counters, known bool)) (statistics []Statistic, files int) {
	totals := map[string]*[2]int64{}
	for _, in := range p.From.Inputs {
		both, known := of(in.Hash)
		if !known || p.From.ByInput[in.Hash].Status != measure.OK || p.To.ByInput[in.Hash].Status != measure.OK {
			continue
		}
		files++
		for side, byName := range both {
			for name, value := range byName {
				if totals[name] == nil {
					totals[name] = new([2]int64)
				}
				if maximumName.MatchString(name) {
					totals[name][side] = max(totals[name][side], value)
				} else {
					totals[name][side] += value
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
		c.Significant = c.magnitude() > 0
		statistics = append(statistics, Statistic{name, c})
	}
	slices.SortStableFunc(statistics, func(a, b Statistic) int { return cmp.Compare(b.magnitude(), a.magnitude()) })
	return statistics, files
}

// printedNoStatistics reports whether some inputs succeeded, yet none has a statistic.
func printedNoStatistics(set *measure.ResultSet) bool {
	counted := false
	for _, in := range set.Inputs {
		m := set.ByInput[in.Hash]
		if len(m.Statistics) > 0 {
			return false
		}
		counted = counted || m.Status == measure.OK
	}
	return counted
}

func expectsStatistics(set *measure.ResultSet) bool {
	asks := func(word string) bool { return word == "-stats" || word == "--stats" }
	return set.Toolchain.HasStatistics || slices.ContainsFunc(strings.Fields(set.Pipeline.Command), asks)
}

// addCounters compares LLVM's statistics, the outputs' opcodes, and the remarks.
func (p pair) addCounters(result *Pipeline) {
	hasStatistics := p.From.Toolchain.HasStatistics && p.To.Toolchain.HasStatistics
	result.StatisticsMissing = hasStatistics && (printedNoStatistics(p.From) || printedNoStatistics(p.To))
	result.StatisticsExpected = expectsStatistics(p.From) || expectsStatistics(p.To)
	result.Statistics, _ = p.compareCounters(func(input string) (counters, bool) {
		return counters{p.From.ByInput[input].Statistics, p.To.ByInput[input].Statistics}, hasStatistics
	})
	result.Opcodes, _ = p.compareCounters(func(input string) (counters, bool) {
		from, to := p.From.ByInput[input].Opcodes, p.To.ByInput[input].Opcodes
		return counters{from, to}, from != nil && to != nil
	})
	result.Remarks, result.RemarkFiles = p.compareCounters(func(input string) (counters, bool) {
		check := p.OutputChecks[input]
		if check == nil {
			return counters{}, false
		}
		return check.Remarks, check.Remarks[0] != nil && check.Remarks[1] != nil
	})
}
