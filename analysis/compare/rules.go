package compare

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"tracker/measure"
)

// Overrides are the limits that the user has set. They replace a corpus's own one by one.
type Overrides struct {
	Geomean          *float64 `toml:"limit-geomean"`
	Benchmark        *float64 `toml:"limit-benchmark"`
	File             *float64 `toml:"limit-file"`
	FileInstructions *int64   `toml:"limit-file-instructions"`
}

// Over returns the limits that hold for a corpus with these defaults.
func (o Overrides) Over(limits measure.Limits) measure.Limits {
	override(&limits.Geomean, o.Geomean)
	override(&limits.Benchmark, o.Benchmark)
	override(&limits.File, o.File)
	override(&limits.FileInstructions, o.FileInstructions)
	return limits
}

func override[Number any](limit, value *Number) {
	if value != nil {
		*limit = *value
	}
}

// An Acceptance lets regressions up to a bound pass the gate or, without a bound,
// the failure of one file. Each name that it gives narrows it.
type Acceptance struct {
	Reason    string   `toml:"reason"`
	UpTo      *float64 `toml:"up-to"` // percent
	Pipeline  string   `toml:"pipeline"`
	Benchmark string   `toml:"benchmark"`
	File      string   `toml:"file"` // benchmark/name
}

// Within reports whether a is another acceptance, at most with a lower bound.
func (a Acceptance) Within(other Acceptance) bool {
	if a.UpTo != nil && other.UpTo != nil && *a.UpTo <= *other.UpTo {
		a.UpTo = other.UpTo
	}
	return a == other
}

func (a Acceptance) complete() bool {
	if a.UpTo == nil {
		return a.Reason != "" && a.File != ""
	}
	return a.Reason != "" && *a.UpTo > 0 && !math.IsInf(*a.UpTo, 0)
}

func (a Acceptance) covers(f Finding) bool {
	is := func(wanted, name string) bool { return wanted == "" || wanted == name }
	if !f.Worse || !is(a.Pipeline, f.Pipeline) || !is(a.Benchmark, f.Benchmark) || !is(a.File, f.File) {
		return false
	}
	if a.UpTo == nil {
		return f.Subject == OfFailure || f.Subject == OfOutput
	}
	return f.Percent != nil && *f.Percent <= *a.UpTo
}

// Rules are the user's part in a verdict.
type Rules struct {
	Overrides
	Accept []Acceptance `toml:"accept"`
}

// Check returns an error for rules that make no sense.
func (r Rules) Check() error {
	l := r.Over(measure.DefaultLimits)
	for _, limit := range []float64{l.Geomean, l.Benchmark, l.File, float64(l.FileInstructions)} {
		if !(limit >= 0) || math.IsInf(limit, 0) {
			return fmt.Errorf("a limit is %v; give a number from 0 up", limit)
		}
	}
	if slices.ContainsFunc(r.Accept, func(a Acceptance) bool { return !a.complete() }) {
		return errors.New(`each [[accept]] needs a reason and a bound in percent, as in reason = "Finds more dead stores" ` +
			`and up-to = 0.5; or, for a file that now fails, a reason and file = "benchmark/name" with no bound`)
	}
	return nil
}

// reasonFor returns that of the first acceptance that covers a finding, or "".
func (r Rules) reasonFor(f Finding) string {
	if i := slices.IndexFunc(r.Accept, func(a Acceptance) bool { return a.covers(f) }); i >= 0 {
		return r.Accept[i].Reason
	}
	return ""
}

// MarkAccepted gives each finding the reason for which it may pass the gate, if any.
func (r Rules) MarkAccepted(findings []Finding) {
	for i, f := range findings {
		findings[i].Accepted = r.reasonFor(f)
	}
}

// acceptSums also accepts a benchmark or the geomean that is within its limit
// once what is accepted in it is held at its old cost.
func (r Rules) acceptSums(p Pipeline, limits measure.Limits, findings []Finding) {
	settle := func(subject Subject, benchmark string, rest, limit float64, reason string) {
		for i, f := range findings {
			if f.Subject == subject && f.Benchmark == benchmark && f.Worse && (rest < limit || f.Noise != nil && rest <= *f.Noise) {
				findings[i].Accepted = cmp.Or(f.Accepted, reason)
			}
		}
	}
	// An entry that names nothing has been held against the sums themselves.
	named := Rules{Accept: slices.DeleteFunc(slices.Clone(r.Accept), func(a Acceptance) bool { return a.Benchmark+a.File == "" })}
	files := Rules{Accept: slices.DeleteFunc(slices.Clone(r.Accept), func(a Acceptance) bool { return a.File == "" })}
	var logSum, benchmarks float64
	anyReason := ""
	for _, b := range p.Benchmarks {
		if b.Percent == nil {
			continue
		}
		rest, reason := *b.Percent, ""
		for _, f := range b.Files {
			if f.summed && f.Percent != nil {
				if why := files.reasonFor(Finding{Worse: *f.Percent > 0, Percent: f.Percent, Pipeline: p.Name, Benchmark: b.Name, File: f.Path()}); why != "" {
					rest, reason = rest-100*float64(*f.To-*f.From)/float64(*b.From), why
				}
			}
		}
		settle(OfBenchmark, b.Name, rest, limits.Benchmark, reason)
		if why := named.reasonFor(Finding{Worse: rest > 0, Percent: &rest, Pipeline: p.Name, Benchmark: b.Name}); why != "" {
			rest, reason = 0, why
		}
		logSum, benchmarks, anyReason = logSum+math.Log1p(rest/100), benchmarks+1, cmp.Or(anyReason, reason)
	}
	settle(OfGeomean, "", 100*math.Expm1(logSum/benchmarks), limits.Geomean, anyReason)
}
