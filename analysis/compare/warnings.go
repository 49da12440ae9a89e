package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"tracker/bench"
	"tracker/corpus"
	"tracker/measure"
	"tracker/pipeline/toolchain"
)

// fewestSamples is how many a side needs before any difference can be significant.
const fewestSamples = 4

func warnings(c *Comparison) []string {
	all := []string{}
	warn := func(format string, args ...any) { all = append(all, fmt.Sprintf(format, args...)) }
	for i, commit := range c.Commits {
		if isEnd := i == 0 || i == len(c.Commits)-1; isEnd && commit.Status != Measured {
			warn("%s did not build, so the comparison is from %s to %s.", commit.Name, c.From.Name, c.To.Name)
		}
	}
	if c.From.Fingerprint == c.To.Fingerprint && slices.Equal(c.From.Args, c.To.Args) {
		warn("Both sides are the same toolchain, byte for byte, with the same arguments.")
	}
	unchecked := slices.ContainsFunc(c.Pipelines, func(p Pipeline) bool { return p.IRAfter.To != nil && p.Blamed(Unchecked) > 0 })
	if unchecked && measure.Release(c.From.Version) != measure.Release(c.To.Version) {
		warn("The sides are different releases, and each prints IR its own way: an unchecked output counts as changed even if only its spelling did. --explain all checks every one.")
	}
	if c.From.Vendor != c.To.Vendor {
		warn("The sides come from different vendors (%s and %s), whose build settings alone move counts by several percent.",
			cmp.Or(c.From.Vendor, "none named"), cmp.Or(c.To.Vendor, "none named"))
	}
	if c.From.Assertions != c.To.Assertions {
		warn("Only one side is built with assertions, which cost instructions of their own; build both alike.")
	} else if c.From.HasStatistics != c.To.HasStatistics {
		warn("Only one side is built with statistics, which cost instructions of their own; build both alike.")
	}
	for _, p := range c.Pipelines {
		if failed := len(p.Failed); failed > 0 {
			warn("%s: the sums leave out %d of %d files, which failed on one side or both.", p.Name, failed, failed+p.FilesCompared)
		}
		if len(p.Unchecked) > 0 {
			first, _, _ := strings.Cut(p.Unchecked[0].Unchecked, "\n")
			warn("%s: %d of %d outputs are unchecked, though their files are counted; the first is %s: %s",
				p.Name, len(p.Unchecked), p.FilesCompared, p.Unchecked[0].Path(), first)
		}
		lost := slices.DeleteFunc(slices.Clone(p.Changed), func(f File) bool { return !f.LostDefinitions })
		if len(lost) > 0 {
			warn("%s: the sums leave out %d of %d files, whose outputs lost definitions.", p.Name, len(lost), p.FilesCompared)
		}
		if p.Unsampled > 0 {
			warn("%s: times and memory leave out %d of %d files, whose native runs failed or are incomplete.", p.Name, p.Unsampled, p.FilesCompared)
		}
		if len(p.Native) > 0 && p.Native[0].Test != nil && p.Native[0].Test.Samples < fewestSamples {
			warn("%s: no difference in time or memory can be significant with fewer than %d samples.", p.Name, fewestSamples)
		}
		if p.FilesCompared > len(lost) && p.GeomeanTo == nil {
			warn("%s: no benchmark has a %s above zero on both sides, so there is no geomean.", p.Name, c.Stat)
		}
	}
	return all
}

// evidenceWarnings say what limits the account of the causes.
func evidenceWarnings(c *Comparison, evidence []bench.Diagnostics) (all []string) {
	for i, e := range evidence {
		p := c.Pipelines[i]
		warn := func(format string, args ...any) { all = append(all, p.Name+": "+fmt.Sprintf(format, args...)) }
		if lacking := p.FilesCompared - p.FunctionCoverage.Files; e.Profiled && lacking > 0 {
			warn("the profiles of %d of %d files are gone, so the table of functions leaves them out.", lacking, p.FilesCompared)
		}
		if len(e.Problems) > 0 {
			warn("%d runs to explain the change failed, first for %s", len(e.Problems), e.Problems[0])
		}
		if p.StatisticsMissing {
			warn("both builds have statistics, but a side printed none at all; they are shown as zero there.")
		}
		if lacking := withoutRemarks(e); lacking > 0 {
			warn("a side gave no remarks for %d of the %d files that were run again.", lacking, len(e.OutputChecks))
		}
		if unstable := p.Blamed(Unstable); unstable > 0 {
			warn("for %d files a side does not agree with itself, so their changed outputs are no evidence against the commit.", unstable)
		}
	}
	unreached := func(p Pipeline) bool { return p.Reach != nil && p.Reach.Changed > 0 && len(p.Reach.Ran) == 0 }
	if !slices.ContainsFunc(c.Pipelines, func(p Pipeline) bool { return !unreached(p) }) {
		all = append(all, "None of the functions that changed ran on this corpus, so the comparison is no evidence about them.")
	}
	return all
}

func withoutRemarks(e bench.Diagnostics) (files int) {
	for _, review := range e.OutputChecks {
		if review != nil && (review.Remarks[0] == nil || review.Remarks[1] == nil) {
			files++
		}
	}
	return files
}

// substituteWarnings tell of a pipeline that is not the same passes on both sides.
func substituteWarnings(from, to *bench.Side) (all []string) {
	passesOf := func(series *bench.Series) string {
		for _, m := range series.ByInput {
			if m.Substitute != "" {
				return m.Substitute
			}
		}
		return series.Passes
	}
	for i, series := range from.Series {
		if old, next := passesOf(series), passesOf(to.Series[i]); old != next {
			all = append(all, fmt.Sprintf("%s: %s runs %s and %s runs %s, since one of them has no pipeline of its own for size; "+
				"the attributes are the same.", series.Name, from.Source.Name, old, to.Source.Name, next))
		}
	}
	return all
}

// corpusWarnings say why the corpus would mislead. One frozen from sources knows;
// for any other it shows when the IR is read.
func corpusWarnings(inputs *corpus.Corpus, from, to *bench.Side) (all []string) {
	problems := slices.Clone(inputs.Warnings)
	for _, side := range []*bench.Side{from, to} {
		for _, series := range side.Series {
			all = append(all, series.Warnings(inputs)...)
			if series.Tool != toolchain.Clang && measure.Major(inputs.Clang) > measure.Major(side.Toolchain.Version) {
				problems = append(problems, fmt.Sprintf("its bitcode is from clang %s, newer than %s, which may misread it; add it again with an older --clang", inputs.Clang, side.Source.Name))
			}
			findings := measure.IRProblems{}
			for _, in := range series.Inputs {
				if problem := measure.IRProblem(series.ByInput[in.Hash].Problem); inputs.Tree == "" {
					findings.Add(problem, in.Path())
				}
			}
			problems = append(problems, findings.Warnings()...)
		}
	}
	for _, problem := range problems {
		all = append(all, "This corpus may mislead: "+problem+".")
	}
	slices.Sort(all)
	return slices.Compact(all)
}
