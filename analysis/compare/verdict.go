package compare

import (
	"cmp"
	"math"
	"slices"

	"tracker/measure"
)

// A Verdict says whether a change matters.
type Verdict string

const (
	Regression  Verdict = "regression"
	Improvement Verdict = "improvement"
	Mixed       Verdict = "mixed"
	Unchanged   Verdict = "unchanged"
	// Unknown is for a comparison with no figure to go by, and no failure that decides it.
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
	Metric    string  `json:"stat,omitempty"` // of Percent; a failure and an output have neither
	Worse     bool    `json:"worse"`
	Pipeline  string  `json:"pipeline"`
	Benchmark string  `json:"benchmark,omitempty"` // or the family
	File      string  `json:"file,omitempty"`      // benchmark/name

	Percent *float64 `json:"percent"`
	Noise   *float64 `json:"noise_percent"`
	Net     *Net     `json:"net,omitempty"`
	Cause   Cause    `json:"cause"`
	// HeapCause is for a finding about peak memory, if the heap shows one.
	HeapCause *HeapLead `json:"heap_cause,omitempty"`

	// Of a failure, on the side that has it. A finding of growth has only a Message.
	Status  measure.Status `json:"status,omitempty"`
	Message string         `json:"message,omitempty"`

	Accepted string `json:"accepted,omitempty"` // the reason, if it may pass the gate
}

// Change returns the finding's percentages and thresholds.
func (f Finding) Change() Change { return Change{Percent: f.Percent, Noise: f.Noise, Net: f.Net} }

// Judged is that of its Change.
func (f Finding) Judged() Change { return f.Change().Judged() }

// findings returns a pipeline's significant changes that reach the limits, and its changes in failures and outputs.
func (r Rules) findings(p Pipeline, metric measure.Metric) (all []Finding) {
	limits := r.Over(p.measured.From.Corpus.Limits)
	check := func(f Finding, c Change, limit float64) {
		if metric.Is(measure.PeakMemory) { // it has limits of its own
			return
		}
		if size := c.Judged().Percent; c.Significant && size != nil && math.Abs(*size) >= limit {
			f.Metric, f.Pipeline, f.Worse = metric.Name, p.Name, *size > 0
			f.Percent, f.Noise, f.Net = c.Percent, c.Noise, c.Net
			all = append(all, f)
		}
	}
	check(Finding{Subject: OfGeomean, Cause: p.Cause}, p.Geomean(), limits.Geomean)
	for _, b := range p.Benchmarks {
		check(Finding{Subject: OfBenchmark, Benchmark: b.Name, Cause: b.Cause}, b.Change, limits.Benchmark)
	}
	for _, f := range p.Moved {
		if metric.Unit == measure.Events && math.Abs(f.netAmount()) >= float64(limits.FileInstructions) {
			finding := Finding{Subject: OfFile, Benchmark: f.Benchmark, File: f.Path()}
			if f.Cause != nil {
				finding.Cause = *f.Cause
			}
			check(finding, f.Change, limits.File)
		}
	}
	for _, f := range p.Failed {
		if failure, found := Failure(f.FromStatus, f.ToStatus, f.FromMessage, f.ToMessage); found && !f.Transient {
			failure.Pipeline, failure.Benchmark, failure.File = p.Name, f.Benchmark, f.Path()
			all = append(all, failure)
		}
	}
	for _, f := range p.Changed {
		if f.LostDefinitions {
			all = append(all,
				Finding{Subject: OfOutput, Worse: true, Pipeline: p.Name, Benchmark: f.Benchmark, File: f.Path()})
		}
	}
	r.MarkAccepted(all)
	r.acceptSums(p, metric, limits, all)
	if judgesMemory(metric.Name) {
		all = append(all, r.memoryFindings(p, limits)...)
	}
	return all
}

// Failure returns a finding for an input that starts or stops failing, or that starts to crash or time out.
func Failure(from, to measure.Status, fromMessage, toMessage string) (f Finding, found bool) {
	if to == measure.OK {
		return Finding{Subject: OfFailure, Status: from, Message: fromMessage}, from != to
	}
	found = from != to && (from == measure.OK || to != measure.Error)
	return Finding{Subject: OfFailure, Worse: true, Status: to, Message: toMessage}, found
}

// conclusive reports whether the lack of a finding means that nothing changed.
func (p Pipeline) conclusive() bool {
	return p.GeomeanPercent != nil && p.Geomean().TooFewSamples(1) == 0
}

func verdictOf(findings []Finding, conclusive bool) Verdict {
	worse := slices.ContainsFunc(findings, func(f Finding) bool { return f.Worse })
	better := slices.ContainsFunc(findings, func(f Finding) bool { return !f.Worse })
	switch {
	case worse && better:
		return Mixed
	case worse:
		return Regression
	case better:
		return Improvement
	case conclusive:
		return Unchanged
	}
	return Unknown
}

// addFindings keeps the findings sorted, and the verdict up to date.
func (c *Comparison) addFindings(findings ...Finding) {
	size := func(f Finding) float64 {
		if f.Percent == nil {
			return 0
		}
		return math.Abs(*f.Judged().Percent)
	}
	c.Findings = append(c.Findings, findings...)
	slices.SortStableFunc(c.Findings, func(a, b Finding) int {
		return cmp.Or(WorseFirst(a, b), trueFirst(a.Accepted == "", b.Accepted == ""),
			trueFirst(!a.OfMemory(), !b.OfMemory()),
			cmp.Compare(slices.Index(subjects, a.Subject), slices.Index(subjects, b.Subject)),
			cmp.Compare(size(b), size(a)))
	})
	inconclusive := slices.ContainsFunc(c.Pipelines, func(p Pipeline) bool { return !p.conclusive() })
	c.Verdict = verdictOf(c.Findings, !inconclusive)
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
