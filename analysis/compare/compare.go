package compare

import (
	"fmt"
	"slices"
	"sync"

	"tracker/measure"
)

// New compares the first side that was measured with the last.
func New(results *measure.Results, rules Rules) (*Comparison, error) {
	from, to := results.MeasuredEnds()
	if from == to {
		failed := slices.IndexFunc(results.Sides, func(side *measure.Side) bool { return side.Problem != nil })
		return nil, fmt.Errorf("fewer than two commits could be measured: %w", results.Sides[failed].Problem)
	}
	first := results.Pairs[0].From
	c := &Comparison{
		From: Describe(from), To: Describe(to), Findings: []Finding{}, Limits: rules.Over(first.Corpus.Limits),
		Command: results.Command, Corpus: results.Corpus, Counter: first.Counter,
		Metric: results.Metric.Name, Unit: results.Metric.Unit,
	}
	c.Pipelines = make([]Pipeline, len(results.Pairs))
	var comparing sync.WaitGroup
	for i, measured := range results.Pairs {
		comparing.Go(func() { c.Pipelines[i] = newPair(*measured).compare(results.Metric) })
	}
	comparing.Wait()
	for i, p := range c.Pipelines {
		findings := rules.findings(p, results.Metric)
		c.Pipelines[i].Verdict = verdictOf(findings, p.conclusive())
		c.addFindings(findings...)
	}
	if results.Each {
		c.Commits = commits(results, rules)
	}
	c.MinorWarnings = c.diagnosticWarnings()
	c.Warnings = append(c.warnings(), slices.Concat(
		c.evidenceWarnings(), c.MinorWarnings, substituteWarnings(results), corpusWarnings(results), results.Warnings)...)
	return c, nil
}

// Unusable returns an error if some pipeline succeeded on no file at all.
func (c *Comparison) Unusable() error {
	for _, p := range c.Pipelines {
		counted := func(f File) bool { return f.FromStatus == measure.OK || f.ToStatus == measure.OK }
		if p.FilesCompared == 0 && !slices.ContainsFunc(p.Failed, counted) {
			return fmt.Errorf("no file of %s succeeded under %s on either side; "+
				"the report gives each file's reason", c.Corpus, p.Name)
		}
	}
	return nil
}

// Files compares a pair's files, without looking for causes. It returns them by path.
func Files(measured measure.Pair, metric measure.Metric) map[string]File {
	files := map[string]File{}
	for _, benchmark := range newPair(measured).figures(metric).Benchmarks {
		for _, file := range benchmark.Files {
			files[file.Path()] = file
		}
	}
	return files
}

// Describe returns a side as reports show it.
func Describe(side *measure.Side) Toolchain {
	tools := side.Sets[0].Toolchain
	t := Toolchain{
		Name: side.Name, Args: append([]string{}, side.Args...),
		Version: tools.Version, Vendor: tools.Vendor, Assertions: tools.Assertions, Fingerprint: tools.Fingerprint,
	}
	for _, set := range side.Sets {
		t.HasStatistics = t.HasStatistics || set.Toolchain.HasStatistics
	}
	if side.Commit != "" {
		t.Commit, t.Subject = &side.Commit, &side.Subject
	}
	return t
}

func commits(results *measure.Results, rules Rules) (all []CommitResult) {
	var previous *measure.Side
	for _, side := range results.Sides {
		commit := CommitResult{Name: side.Name, Commit: side.Commit, Subject: side.Subject, Status: Measured}
		switch {
		case side.BuildLog != "":
			commit.Status, commit.Log = BuildFailed, side.BuildLog
		case side.Problem != nil:
			commit.Status, commit.Message = Unmeasured, side.Problem.Error()
		default:
			for _, ends := range results.Pairs {
				commit.Pipelines = append(commit.Pipelines, step(ends, results.Metric, rules, previous, side))
			}
			previous = side
		}
		all = append(all, commit)
	}
	return all
}

// step compares a commit with the previous one, if any, with the pipeline and the noise of the range's ends.
func step(ends *measure.Pair, metric measure.Metric, rules Rules, previous, side *measure.Side) Step {
	name := ends.From.Pipeline.Name
	since := func(from *measure.Side) Pipeline {
		measured := *ends
		measured.From, measured.To = from.Set(name), side.Set(name)
		measured.Effects, measured.FileEffects = measured.To.StepEffects, nil
		pair := newPair(measured)
		p := pair.figures(metric)
		pair.addMemory(&p)
		p.summarizeFiles()
		return p
	}
	alone := since(side)
	step := Step{Name: name, FilesFailed: len(alone.Failed)}
	// A geomean over fewer files would look like a change beside the others.
	if step.FilesFailed == 0 {
		step.Geomean = alone.GeomeanTo
	}
	if previous != nil {
		p := since(previous)
		step.GeomeanPercent, step.Significant, step.OutputsChanged = p.GeomeanPercent, p.Significant, p.OutputsChanged
		step.GeomeanNet, step.Memory = p.GeomeanNet, p.Memory
		if step.FilesLosing = p.FilesLosingDefinitions(); step.FilesLosing > 0 {
			step.Geomean = nil
		}
		step.Verdict = verdictOf(rules.findings(p, metric), p.conclusive())
	}
	return step
}
