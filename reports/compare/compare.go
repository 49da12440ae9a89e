package compare

import (
	"errors"
	"fmt"
	"slices"

	"tracker/bench"
	"tracker/pipeline/toolchain"
	"tracker/store"
)

// New compares the first side that was measured with the last.
func New(results *bench.Results) (*Comparison, error) {
	measured := slices.DeleteFunc(slices.Clone(results.Sides), func(side *bench.Side) bool { return side.Problem != nil })
	if len(measured) < 2 {
		failed := slices.IndexFunc(results.Sides, func(side *bench.Side) bool { return side.Problem != nil })
		return nil, fmt.Errorf("fewer than two commits could be measured: %w", results.Sides[failed].Problem)
	}
	from, to := measured[0], measured[len(measured)-1]
	c := &Comparison{From: describe(from), To: describe(to), Corpus: results.Corpus.Name, Counter: results.Counter, Stat: results.Stat.Name, Unit: results.Stat.Unit}
	c.Pipelines = comparePipelines(results.Stat, from, to, results.Rounds)
	if results.Each {
		c.Commits = commits(results)
	}
	c.Warnings = append(warnings(c), corpusWarnings(results.Corpus, from, to)...)
	return c, nil
}

// Unusable returns an error if some pipeline succeeded on no file at all.
func (c *Comparison) Unusable() error {
	for _, p := range c.Pipelines {
		counted := func(f File) bool { return f.FromStatus == store.OK || f.ToStatus == store.OK }
		if p.FilesCompared == 0 && !slices.ContainsFunc(p.Failed, counted) {
			return fmt.Errorf("no file of %s succeeded under %s on either side; the report gives each file's reason", c.Corpus, p.Name)
		}
	}
	return nil
}

func describe(side *bench.Side) Toolchain {
	t := Toolchain{
		Name: side.Source.Name, Args: append([]string{}, side.Args...),
		Version: side.Toolchain.Version, Vendor: side.Toolchain.Vendor, Assertions: side.Toolchain.Assertions, Fingerprint: side.Toolchain.Fingerprint,
		HasStatistics: slices.ContainsFunc(side.Series, func(s *bench.Series) bool { return s.HasStatistics }),
	}
	if side.Source.Commit != "" {
		t.Commit, t.Subject = &side.Source.Commit, &side.Source.Subject
	}
	return t
}

func commits(results *bench.Results) []Commit {
	var all []Commit
	var previous *bench.Side
	for _, side := range results.Sides {
		commit := Commit{Name: side.Source.Name, Commit: side.Source.Commit, Subject: side.Source.Subject, Status: Measured}
		if failure, ok := errors.AsType[*toolchain.BuildFailure](side.Problem); ok {
			commit.Status, commit.Log = BuildFailed, failure.Log
		} else if side.Problem != nil {
			commit.Status, commit.Message = Unmeasured, side.Problem.Error()
		} else {
			commit.Pipelines, previous = steps(results, previous, side), side
		}
		all = append(all, commit)
	}
	return all
}

func steps(results *bench.Results, previous, side *bench.Side) []Step {
	var all []Step
	for _, alone := range comparePipelines(results.Stat, side, side, nil) {
		step := Step{Name: alone.Name, FilesFailed: len(alone.Failed)}
		// A geomean over fewer files would look like a change beside the others.
		if step.FilesFailed == 0 {
			step.Geomean = alone.GeomeanTo
		}
		all = append(all, step)
	}
	if previous != nil {
		for i, p := range comparePipelines(results.Stat, previous, side, nil) {
			all[i].GeomeanPercent, all[i].OutputsChanged = p.GeomeanPercent, p.OutputsChanged
		}
	}
	return all
}
