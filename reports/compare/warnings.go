package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"tracker/bench"
	"tracker/corpus"
	"tracker/corpus/ircheck"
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
	if release(c.From) != release(c.To) {
		warn("The sides are different releases, and each prints IR its own way: an output counts as changed even if only its spelling did.")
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
		if p.Unsampled > 0 {
			warn("%s: times and memory leave out %d of %d files, whose native runs failed or are incomplete.", p.Name, p.Unsampled, p.FilesCompared)
		}
		if len(p.Native) > 0 && p.Native[0].Test != nil && p.Native[0].Test.Samples < fewestSamples {
			warn("%s: no difference in time or memory can be significant with fewer than %d samples.", p.Name, fewestSamples)
		}
		if p.FilesCompared > 0 && p.GeomeanTo == nil {
			warn("%s: no benchmark has a %s above zero on both sides, so there is no geomean.", p.Name, c.Stat)
		}
	}
	return all
}

func release(t Toolchain) string { return t.Version[strings.LastIndex(t.Version, " ")+1:] }

// corpusWarnings say why the corpus would mislead. One frozen from sources knows;
// for any other it shows when the IR is read.
func corpusWarnings(inputs *corpus.Corpus, side *bench.Side) (all []string) {
	problems := inputs.Warnings
	for _, series := range side.Series {
		all = append(all, series.Warnings(inputs)...)
		findings := ircheck.Findings{}
		for _, in := range series.Inputs {
			findings.Add(ircheck.Problem(series.ByInput[in.Hash].Problem), in.Path())
		}
		if len(problems) == 0 && inputs.Tree == "" {
			problems = findings.Warnings()
		}
	}
	for _, problem := range problems {
		all = append(all, "This corpus may mislead: "+problem+".")
	}
	return all
}
