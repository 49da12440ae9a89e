package compare

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"tracker/bench"
	"tracker/store"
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

// Limits are the sizes from which a significant change matters.
type Limits struct {
	Geomean          float64 `toml:"limit-geomean" json:"geomean_percent"`
	Benchmark        float64 `toml:"limit-benchmark" json:"benchmark_percent"`
	File             float64 `toml:"limit-file" json:"file_percent"`
	FileInstructions int64   `toml:"limit-file-instructions" json:"file_instructions"`
}

// DefaultLimits are explained in docs/verdicts.md.
var DefaultLimits = Limits{Geomean: 0.1, Benchmark: 0.5, File: 5, FileInstructions: 10e6}

// StressLimits are for inputs of one function each, in which no noise averages out.
var StressLimits = Limits{Geomean: 5, Benchmark: 5, File: DefaultLimits.File, FileInstructions: DefaultLimits.FileInstructions}

// An Acceptance lets regressions up to a bound pass the gate. Each name that it gives narrows it.
type Acceptance struct {
	Reason    string  `toml:"reason"`
	UpTo      float64 `toml:"up-to"` // percent
	Pipeline  string  `toml:"pipeline"`
	Benchmark string  `toml:"benchmark"`
	File      string  `toml:"file"` // benchmark/name
}

func (a Acceptance) covers(f Finding) bool {
	is := func(wanted, name string) bool { return wanted == "" || wanted == name }
	return f.Worse && f.Percent != nil && *f.Percent <= a.UpTo && is(a.Pipeline, f.Pipeline) && is(a.Benchmark, f.Benchmark) && is(a.File, f.File)
}

// Rules are the user's part in a verdict.
type Rules struct {
	Limits
	Accept []Acceptance `toml:"accept"`
}

// Check returns an error for rules that make no sense.
func (r Rules) Check() error {
	for _, limit := range []float64{r.Geomean, r.Benchmark, r.File, float64(r.FileInstructions)} {
		if !(limit >= 0) || math.IsInf(limit, 0) {
			return fmt.Errorf("a limit is %v; give a number from 0 up", limit)
		}
	}
	if slices.ContainsFunc(r.Accept, func(a Acceptance) bool { return a.Reason == "" || !(a.UpTo > 0) || math.IsInf(a.UpTo, 0) }) {
		return errors.New(`each [[accept]] needs a reason and a bound in percent, as in reason = "Finds more dead stores" and up-to = 0.5`)
	}
	return nil
}

// A Subject is the kind of thing that a finding is about.
type Subject string

// The subjects, in the order in which findings are listed.
const (
	OfFailure   Subject = "failure" // a file that fails on one side only
	OfGrowth    Subject = "growth"  // how a family's cost grows with its size
	OfGeomean   Subject = "geomean"
	OfBenchmark Subject = "benchmark"
	OfFile      Subject = "file"
)

var subjects = []Subject{OfFailure, OfGrowth, OfGeomean, OfBenchmark, OfFile}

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
	Status  store.Status `json:"status,omitempty"`
	Message string       `json:"message,omitempty"`

	Accepted string `json:"accepted,omitempty"` // the reason, if it may pass the gate
}

// findings holds a pipeline against the limits.
func (r Rules) findings(p Pipeline, unit bench.Unit) (all []Finding) {
	judge := func(f Finding, c Change, limit float64) {
		if c.Significant && c.Percent != nil && math.Abs(*c.Percent) >= limit {
			f.Pipeline, f.Worse, f.Percent, f.Noise = p.Name, *c.Percent > 0, c.Percent, c.Noise
			all = append(all, f)
		}
	}
	judge(Finding{Subject: OfGeomean, Cause: p.Cause}, p.Geomean(), r.Geomean)
	for _, b := range p.Benchmarks {
		judge(Finding{Subject: OfBenchmark, Benchmark: b.Name, Cause: b.Cause}, b.Change, r.Benchmark)
	}
	for _, f := range p.Moved {
		if unit == bench.Events && f.distance() >= r.FileInstructions {
			judge(Finding{Subject: OfFile, Benchmark: f.Benchmark, File: f.Path(), Cause: f.cause()}, f.Change, r.File)
		}
	}
	for _, f := range p.Failed {
		failure := Finding{Subject: OfFailure, Pipeline: p.Name, Benchmark: f.Benchmark, File: f.Path(), Status: f.FromStatus, Message: f.FromMessage}
		// An error that turns into a crash is a new crash.
		newCrash := f.FromStatus == store.Error && f.ToStatus != store.Error && f.ToStatus != store.OK
		if failure.Worse = f.FromStatus == store.OK || newCrash; failure.Worse {
			failure.Status, failure.Message = f.ToStatus, f.ToMessage
		}
		if !f.Disturbed && (failure.Worse || f.ToStatus == store.OK) {
			all = append(all, failure)
		}
	}
	r.accept(all)
	return all
}

func verdictOf(findings []Finding, measured bool) Verdict {
	worse := slices.ContainsFunc(findings, func(f Finding) bool { return f.Worse })
	better := slices.ContainsFunc(findings, func(f Finding) bool { return !f.Worse })
	switch {
	case worse && better:
		return Mixed
	case worse:
		return Regression
	case better:
		return Improvement
	case measured:
		return Unchanged
	}
	return Unknown
}

// Add takes in more findings, and judges again.
func (c *Comparison) Add(findings ...Finding) {
	size := func(f Finding) float64 { return math.Abs(*cmp.Or(f.Percent, new(0.0))) }
	c.Findings = append(c.Findings, findings...)
	slices.SortStableFunc(c.Findings, func(a, b Finding) int {
		return cmp.Or(trueFirst(a.Worse, b.Worse), trueFirst(a.Accepted == "", b.Accepted == ""),
			cmp.Compare(slices.Index(subjects, a.Subject), slices.Index(subjects, b.Subject)), cmp.Compare(size(b), size(a)))
	})
	c.Verdict = verdictOf(c.Findings, !slices.ContainsFunc(c.Pipelines, func(p Pipeline) bool { return p.GeomeanPercent == nil }))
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

// A Gate is what CI makes of a comparison.
type Gate struct {
	Result GateResult `json:"result"`
	Reason string     `json:"reason,omitempty"` // why it is undecided
}

// A GateResult is one of the gate's three exit statuses.
type GateResult string

// The gate's results.
const (
	Passed    GateResult = "passed"
	Failed    GateResult = "failed"
	Undecided GateResult = "undecided"
)

// Judge sets c.Gate.
func (c *Comparison) Judge() {
	c.Gate = &Gate{Result: Passed}
	if slices.ContainsFunc(c.Findings, func(f Finding) bool { return f.Worse && f.Accepted == "" }) {
		c.Gate.Result = Failed
		return
	}
	for _, p := range c.Pipelines {
		if i := slices.IndexFunc(p.Failed, func(f File) bool { return f.Disturbed }); i >= 0 {
			c.Gate = &Gate{Undecided, fmt.Sprintf("%s failed under %s for a reason outside the compiler; run the gate again", p.Failed[i].Path(), p.Name)}
		} else if p.GeomeanPercent == nil {
			c.Gate = &Gate{Undecided, fmt.Sprintf("no file has a figure on both sides under %s", p.Name)}
		}
	}
}
