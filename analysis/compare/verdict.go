package compare

import (
	"cmp"
	"math"
	"slices"

	"tracker/measure"
)

// A Verdict says whether a change matters.
type Verdict string

// The verdicts.
const (
	Regression  Verdict = "regression"
	Improvement Verdict = "improvement"
	Mixed       Verdict = "mixed"
	Unchanged   Verdict = "unchanged"
	// Unknown is for a comparison with no figure to judge, and no failure that decides it.
	Unknown Verdict = "unknown"
)

// A Subject is the kind of thing that a finding is about.
type Subject string

// The subjects, in the order in which findings are listed.
const (
	OfFailure   Subject = "failure" // a file that fails on one side only
	OfOutput    Subject = "output"  // a file whose output has lost definitions
	OfGrowth    Subject = "growth"  // how a family's cost grows with its size
	OfGeomean   Subject = "geomean"
	OfBenchmark Subject = "benchmark"
	OfFile      Subject = "file"
)

var subjects = []Subject{OfFailure, OfOutput, OfGrowth, OfGeomean, OfBenchmark, OfFile}

// A Finding is one change that matters.
type Finding struct {
	Subject   Subject `json:"subject"`
	Worse     bool    `json:"worse"`
	Pipeline  string  `json:"pipeline"`
	Benchmark string  `json:"benchmark,omitempty"` // or the family
	File      string  `json:"file,omitempty"`      // benchmark/name

	Percent *float64 `json:"percent"`
	Noise   *float64 `json:"noise_percent"`
	Cause   Cause    `json:"cause"`

	// Of a failure, on the side that has it. A finding of growth says all in its Message.
	Status  measure.Status `json:"status,omitempty"`
	Message string         `json:"message,omitempty"`

	Accepted string `json:"accepted,omitempty"` // the reason, if it may pass the gate
}

// findings holds a pipeline against the limits.
func (r Rules) findings(p Pipeline, unit measure.Unit) (all []Finding) {
	limits := r.Over(p.measured.From.Corpus.Limits)
	judge := func(f Finding, c Change, limit float64) {
		if c.Significant && c.Percent != nil && math.Abs(*c.Percent) >= limit {
			f.Pipeline, f.Worse, f.Percent, f.Noise = p.Name, *c.Percent > 0, c.Percent, c.Noise
			all = append(all, f)
		}
	}
	judge(Finding{Subject: OfGeomean, Cause: p.Cause}, p.Geomean(), limits.Geomean)
	for _, b := range p.Benchmarks {
		judge(Finding{Subject: OfBenchmark, Benchmark: b.Name, Cause: b.Cause}, b.Change, limits.Benchmark)
	}
	for _, f := range p.Moved {
		if unit == measure.Events && f.distance() >= limits.FileInstructions {
			judge(Finding{Subject: OfFile, Benchmark: f.Benchmark, File: f.Path(), Cause: f.cause()}, f.Change, limits.File)
		}
	}
	for _, f := range p.Failed {
		failure := Finding{Subject: OfFailure, Pipeline: p.Name, Benchmark: f.Benchmark, File: f.Path(), Status: f.FromStatus, Message: f.FromMessage}
		if failure.Worse = Worse(f.FromStatus, f.ToStatus); failure.Worse {
			failure.Status, failure.Message = f.ToStatus, f.ToMessage
		}
		if !f.Disturbed && (failure.Worse || f.ToStatus == measure.OK) {
			all = append(all, failure)
		}
	}
	for _, f := range p.Changed {
		if f.LostDefinitions {
			all = append(all, Finding{Subject: OfOutput, Worse: true, Pipeline: p.Name, Benchmark: f.Benchmark, File: f.Path()})
		}
	}
	r.MarkAccepted(all)
	r.acceptSums(p, limits, all)
	return all
}

// Worse reports a new failure, or a new way to fail other than with a message.
func Worse(from, to measure.Status) bool {
	return from != to && to != measure.OK && (from == measure.OK || to != measure.Error)
}

// judged reports whether the lack of a finding says that nothing changed.
func (p Pipeline) judged() bool {
	return p.GeomeanPercent != nil && (p.GeomeanTest == nil || p.GeomeanTest.Samples >= fewestSamples)
}

func verdictOf(findings []Finding, measured bool) Verdict {
	slower := slices.ContainsFunc(findings, func(f Finding) bool { return f.Worse })
	better := slices.ContainsFunc(findings, func(f Finding) bool { return !f.Worse })
	switch {
	case slower && better:
		return Mixed
	case slower:
		return Regression
	case better:
		return Improvement
	case measured:
		return Unchanged
	}
	return Unknown
}

// add takes in more findings, and judges again.
func (c *Comparison) add(findings ...Finding) {
	size := func(f Finding) float64 { return math.Abs(*cmp.Or(f.Percent, new(0.0))) }
	c.Findings = append(c.Findings, findings...)
	slices.SortStableFunc(c.Findings, func(a, b Finding) int {
		return cmp.Or(WorseFirst(a, b), trueFirst(a.Accepted == "", b.Accepted == ""),
			cmp.Compare(slices.Index(subjects, a.Subject), slices.Index(subjects, b.Subject)), cmp.Compare(size(b), size(a)))
	})
	c.Verdict = verdictOf(c.Findings, !slices.ContainsFunc(c.Pipelines, func(p Pipeline) bool { return !p.judged() }))
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// WorseFirst orders regressions before improvements.
func WorseFirst(a, b Finding) int { return trueFirst(a.Worse, b.Worse) }
