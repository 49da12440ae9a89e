package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"tracker/measure"
)

func (c *Comparison) warnings() []string {
	all := []string{}
	warn := func(format string, args ...any) { all = append(all, fmt.Sprintf(format, args...)) }
	for i, commit := range c.Commits {
		if isEnd := i == 0 || i == len(c.Commits)-1; isEnd && commit.Status != Measured {
			warn("%s did not build, so the comparison is from %s to %s.", commit.Name, c.From.Name, c.To.Name)
		}
	}
	unchecked := func(p Pipeline) bool { return p.IRAfter.To != nil && p.Blamed(NotRerun) > 0 }
	all = append(all, ToolchainWarnings(c.From, c.To, slices.ContainsFunc(c.Pipelines, unchecked))...)
	for _, p := range c.Pipelines {
		if failed := len(p.Failed); failed > 0 {
			warn("%s: the sums leave out %d of %d files, which failed on one side or both.",
				p.Name, failed, failed+p.FilesCompared)
		}
		overrides := slices.Concat(p.measured.From.Pipeline.Overrides, p.measured.To.Pipeline.Overrides)
		slices.Sort(overrides)
		for _, override := range slices.Compact(overrides) {
			warn("%s: %s.", p.Name, override)
		}
		if len(p.Unchecked) > 0 {
			first, _, _ := strings.Cut(p.Unchecked[0].Unchecked, "\n")
			warn("%s: %d of %d outputs are unchecked, though their files are counted; the first is %s: %s",
				p.Name, len(p.Unchecked), p.FilesCompared, p.Unchecked[0].Path(), first)
		}
		lost := p.FilesLosingDefinitions()
		if lost > 0 {
			warn("%s: the sums leave out %d of %d files, whose outputs lost definitions.",
				p.Name, lost, p.FilesCompared)
		}
		if lacking := p.filesLackingPeak(); lacking > 0 && p.measured.HasPeakMemory() {
			warn("%s: peak memory leaves out %d of %d files, which lack it on one side or both.",
				p.Name, lacking, p.FilesCompared)
		}
		if p.Unsampled > 0 {
			warn("%s: times and max-rss leave out %d of %d files, whose native runs failed or are incomplete.",
				p.Name, p.Unsampled, p.FilesCompared)
		}
		if len(p.Native) > 0 && p.Native[0].TooFewSamples(1) > 0 {
			warn("%s: no difference in time or max-rss can be significant with fewer than %d samples.",
				p.Name, SamplesNeeded(1))
		}
		if p.FilesCompared > lost && p.GeomeanTo == nil {
			warn("%s: no benchmark has a %s above zero on both sides, so there is no geomean.", p.Name, c.Metric)
		}
	}
	return all
}

// ToolchainWarnings say what makes two sides unlike, or too alike, apart from their code.
func ToolchainWarnings(from, to Toolchain, uncheckedIR bool) (all []string) {
	if from.Fingerprint == to.Fingerprint && slices.Equal(from.Args, to.Args) {
		all = append(all, "Both sides are the same toolchain, byte for byte, with the same arguments.")
	}
	if uncheckedIR && measure.Release(from.Version) != measure.Release(to.Version) {
		all = append(all, "The sides are different releases, and each prints IR its own way: an output that was not "+
			"examined counts as changed even if only its spelling did. --explain all examines every one.")
	}
	if from.Vendor != to.Vendor {
		all = append(all, fmt.Sprintf("The sides come from different vendors (%s and %s), whose build settings alone "+
			"move counts by several percent.", cmp.Or(from.Vendor, "none named"), cmp.Or(to.Vendor, "none named")))
	}
	const builtWith = "Only one side is built with %s, which cost instructions of their own; build both alike."
	if from.Assertions != to.Assertions {
		all = append(all, fmt.Sprintf(builtWith, "assertions"))
	} else if from.HasStatistics != to.HasStatistics {
		all = append(all, fmt.Sprintf(builtWith, "statistics"))
	}
	return all
}

// diagnosticWarnings say which diagnostics are missing or unreliable.
func (c *Comparison) diagnosticWarnings() (all []string) {
	for _, p := range c.Pipelines {
		warn := func(format string, args ...any) { all = append(all, p.Name+": "+fmt.Sprintf(format, args...)) }
		if conflict := p.measured.NamingConflict; conflict != "" {
			warn("there is no table of functions, because %s.", conflict)
		} else if lacking := p.FilesDiagnosed() - p.FunctionCoverage.Files; p.measured.To.Profiled && lacking > 0 {
			warn("the profiles of %d of %d files are gone, so the table of functions leaves them out.",
				lacking, p.FilesDiagnosed())
		}
		if problems := p.measured.Problems; len(problems) > 0 {
			warn("%d runs to explain the change failed, first for %s", len(problems), problems[0])
		}
		if p.StatisticsMissing {
			warn("both builds have statistics, but a side printed none at all; they are shown as zero there.")
		}
		checks := p.measured.OutputChecks
		if lacking := withoutRemarks(checks); lacking > 0 && p.measured.To.Pipeline.KnownTool {
			warn("a side gave no remarks for %d of the %d files that were run again.", lacking, len(checks))
		}
	}
	return append(all, c.unnamedWarnings()...)
}

// evidenceWarnings say what the comparison seems to show, and does not.
func (c *Comparison) evidenceWarnings() (all []string) {
	for _, p := range c.Pipelines {
		if unstable := p.Blamed(Unstable); unstable > 0 {
			all = append(all, fmt.Sprintf("%s: %d of the changed outputs also vary from run to run, "+
				"so they are no evidence against the commit.", p.Name, unstable))
		}
	}
	mayCoverChange := func(p Pipeline) bool {
		return p.ChangeCoverage == nil || p.ChangeCoverage.Changed == 0 || len(p.ChangeCoverage.Ran) > 0
	}
	if !slices.ContainsFunc(c.Pipelines, mayCoverChange) {
		all = append(all, "None of the functions that changed ran on this corpus, "+
			"so the comparison is no evidence about them.")
	}
	return all
}

func withoutRemarks(checks map[string]*measure.OutputCheck) (files int) {
	for _, check := range checks {
		if check != nil && (check.Remarks[0] == nil || check.Remarks[1] == nil) {
			files++
		}
	}
	return files
}

// substituteWarnings name the pipelines that run different passes on the two sides.
func substituteWarnings(results *measure.Results) (all []string) {
	passesOf := func(set *measure.ResultSet) string {
		for _, m := range set.ByInput {
			if m.Substitute != "" {
				return m.Substitute
			}
		}
		return set.Pipeline.Passes
	}
	from, to := results.MeasuredEnds()
	for _, p := range results.Pairs {
		if old, next := passesOf(p.From), passesOf(p.To); old != next {
			all = append(all, fmt.Sprintf("%s: %s runs %s and %s runs %s, since one of them has no pipeline of its own "+
				"for size; the attributes are the same.", p.From.Pipeline.Name, from.Name, old, to.Name, next))
		}
	}
	return all
}

// corpusWarnings say why the corpus would mislead.
func corpusWarnings(results *measure.Results) (all []string) {
	from, to := results.MeasuredEnds()
	for _, side := range []*measure.Side{from, to} {
		for _, set := range side.Sets {
			if set.Pipeline.Links && set.Corpus.Links == 0 {
				all = append(all, fmt.Sprintf("%s: the corpus %s describes no link, "+
					"so the link-time optimizer is not measured.", set.Pipeline.Name, results.Corpus))
			}
			for _, problem := range corpusProblems(side, set) {
				all = append(all, "This corpus may mislead: "+problem+".")
			}
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// corpusProblems were found when the corpus was frozen from sources, or else when its IR was read.
func corpusProblems(side *measure.Side, set *measure.ResultSet) []string {
	problems := slices.Clone(set.Corpus.Warnings)
	if !set.Pipeline.CompilesSources && measure.Major(set.Corpus.Clang) > measure.Major(set.Toolchain.Version) {
		problems = append(problems, fmt.Sprintf("its bitcode is from clang %s, newer than %s, which may misread it; "+
			"add it again with an older --clang", set.Corpus.Clang, side.Name))
	}
	if set.Corpus.Frozen {
		return problems
	}
	found := measure.IRProblems{}
	for _, in := range set.Inputs {
		found.Add(measure.IRProblem(set.ByInput[in.Hash].Problem), in.Path())
	}
	return append(problems, found.Warnings()...)
}
