package compare

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"tracker/bench"
	"tracker/measure"
	"tracker/pipeline/toolchain"
)

// New compares the first side that was measured with the last.
func New(results *bench.Results, rules Rules) (*Comparison, error) {
	from, to := results.MeasuredEnds()
	if from == to {
		failed := slices.IndexFunc(results.Sides, func(side *bench.Side) bool { return side.Problem != nil })
		return nil, fmt.Errorf("fewer than two commits could be measured: %w", results.Sides[failed].Problem)
	}
	c := &Comparison{
		From: describe(from), To: describe(to), Findings: []Finding{}, Limits: rules.Limits,
		Corpus: results.Corpus.Name, Counter: results.Counter, Stat: results.Metric.Name, Unit: results.Metric.Unit,
	}
	c.Pipelines = make([]Pipeline, len(from.Series))
	var comparing sync.WaitGroup
	for i, pair := range pairs(results, from, to) {
		comparing.Go(func() { c.Pipelines[i] = pair.inFull(results.Metric) })
	}
	comparing.Wait()
	for i, p := range c.Pipelines {
		findings := rules.findings(p, c.Unit)
		c.Pipelines[i].Verdict = verdictOf(findings, p.judged())
		c.Add(findings...)
	}
	if results.Each {
		c.Commits = commits(results, rules)
	}
	c.Warnings = slices.Concat(warnings(c), evidenceWarnings(c, results.Evidence),
		substituteWarnings(from, to), corpusWarnings(results.Corpus, from, to))
	if c.Warnings == nil {
		c.Warnings = []string{}
	}
	return c, nil
}

// Unusable returns an error if some pipeline succeeded on no file at all.
func (c *Comparison) Unusable() error {
	for _, p := range c.Pipelines {
		counted := func(f File) bool { return f.FromStatus == measure.OK || f.ToStatus == measure.OK }
		if p.FilesCompared == 0 && !slices.ContainsFunc(p.Failed, counted) {
			return fmt.Errorf("no file of %s succeeded under %s on either side; the report gives each file's reason", c.Corpus, p.Name)
		}
	}
	return nil
}

func describe(side *bench.Side) Toolchain {
	t := Toolchain{
		Name: side.Source.Name, StableName: side.Source.StableName(), Args: append([]string{}, side.Args...),
		Version: side.Toolchain.Version, Vendor: side.Toolchain.Vendor, Assertions: side.Toolchain.Assertions, Fingerprint: side.Toolchain.Fingerprint,
		HasStatistics: slices.ContainsFunc(side.Series, func(s *bench.Series) bool { return s.HasStatistics }),
	}
	if side.Source.Commit != "" {
		t.Commit, t.Subject = &side.Source.Commit, &side.Source.Subject
	}
	return t
}

func commits(results *bench.Results, rules Rules) []Commit {
	var all []Commit
	var previous *bench.Side
	for _, side := range results.Sides {
		commit := Commit{Name: side.Source.Name, Commit: side.Source.Commit, Subject: side.Source.Subject, Status: Measured}
		if failure, ok := errors.AsType[*toolchain.BuildFailure](side.Problem); ok {
			commit.Status, commit.Log = BuildFailed, failure.Log
		} else if side.Problem != nil {
			commit.Status, commit.Message = Unmeasured, side.Problem.Error()
		} else {
			commit.Pipelines, previous = steps(results, rules, previous, side), side
		}
		all = append(all, commit)
	}
	return all
}

func steps(results *bench.Results, rules Rules, previous, side *bench.Side) (all []Step) {
	listed := func(from *bench.Side) (pipelines []Pipeline) {
		for _, pair := range pairs(results, from, side) {
			p := pair.figures(results.Metric)
			p.list()
			pipelines = append(pipelines, p)
		}
		return pipelines
	}
	for _, alone := range listed(side) {
		step := Step{Name: alone.Name, FilesFailed: len(alone.Failed)}
		// A geomean over fewer files would look like a change beside the others.
		if step.FilesFailed == 0 {
			step.Geomean = alone.GeomeanTo
		}
		all = append(all, step)
	}
	if previous != nil {
		for i, p := range listed(previous) {
			all[i].GeomeanPercent, all[i].Significant, all[i].OutputsChanged = p.GeomeanPercent, p.Significant, p.OutputsChanged
			all[i].Verdict = verdictOf(rules.findings(p, results.Metric.Unit), p.judged())
		}
	}
	return all
}
