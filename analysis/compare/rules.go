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

	MemoryGeomean   *float64 `toml:"limit-memory-geomean"`
	MemoryFile      *float64 `toml:"limit-memory-file"`
	MemoryFileBytes *int64   `toml:"limit-memory-file-bytes"`
}

// Over returns the limits that hold for a corpus with these defaults.
func (o Overrides) Over(limits measure.Limits) measure.Limits {
	override(&limits.Geomean, o.Geomean)
	override(&limits.Benchmark, o.Benchmark)
	override(&limits.File, o.File)
	override(&limits.FileInstructions, o.FileInstructions)
	override(&limits.MemoryGeomean, o.MemoryGeomean)
	override(&limits.MemoryFile, o.MemoryFile)
	override(&limits.MemoryFileBytes, o.MemoryFileBytes)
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
	Reason string   `toml:"reason"`
	UpTo   *float64 `toml:"up-to"` // percent
	// Metric is what the bound is on. Without one, it is on any metric but peak memory.
	Metric    string `toml:"stat"`
	Pipeline  string `toml:"pipeline"`
	Benchmark string `toml:"benchmark"`
	File      string `toml:"file"` // benchmark/name
}

// Within reports whether a equals other, except perhaps for a lower bound.
func (a Acceptance) Within(other Acceptance) bool {
	if a.UpTo != nil && other.UpTo != nil && *a.UpTo <= *other.UpTo {
		a.UpTo = other.UpTo
	}
	return a == other
}

func (a Acceptance) complete() bool {
	if a.UpTo == nil {
		return a.Reason != "" && a.File != "" && a.Metric == ""
	}
	return a.Reason != "" && *a.UpTo > 0 && !math.IsInf(*a.UpTo, 0)
}

func (a Acceptance) covers(f Finding) bool {
	is := func(wanted, name string) bool { return wanted == "" || wanted == name }
	if !f.Worse || !is(a.Pipeline, f.Pipeline) || !is(a.Benchmark, f.Benchmark) || !is(a.File, f.File) {
		return false
	}
	if !is(a.Metric, f.Metric) || a.Metric == "" && f.OfMemory() {
		return false
	}
	if a.UpTo == nil {
		return f.Subject == OfFailure || f.Subject == OfOutput
	}
	return f.Percent != nil && *f.Judged().Percent <= *a.UpTo
}

// Rules are the user's part in a verdict.
type Rules struct {
	Overrides
	Accept []Acceptance `toml:"accept"`
}

// Check returns an error for rules that make no sense.
func (r Rules) Check() error {
	l := r.Over(measure.DefaultLimits)
	for _, limit := range []float64{l.Geomean, l.Benchmark, l.File, float64(l.FileInstructions),
		l.MemoryGeomean, l.MemoryFile, float64(l.MemoryFileBytes)} {
		if !(limit >= 0) || math.IsInf(limit, 0) {
			return fmt.Errorf("a limit is %v; give a number from 0 up", limit)
		}
	}
	if slices.ContainsFunc(r.Accept, func(a Acceptance) bool { return !a.complete() }) {
		return errors.New(`each [[accept]] needs a reason and a bound in percent, ` +
			`as in reason = "Finds more dead stores" and up-to = 0.5; ` +
			`or, for a file that now fails, a reason and file = "benchmark/name" with no bound and no stat`)
	}
	for _, a := range r.Accept {
		if a.Metric != "" && !slices.Contains(measure.MetricNames(), a.Metric) {
			return fmt.Errorf("the stat of an [[accept]] is %q; choose from %q", a.Metric, measure.MetricNames())
		}
	}
	return nil
}

// reasonFor returns the reason of the first eligible acceptance that covers a finding, or "".
func (r Rules) reasonFor(f Finding, eligible func(Acceptance) bool) string {
	for _, a := range r.Accept {
		if eligible(a) && a.covers(f) {
			return a.Reason
		}
	}
	return ""
}

// reasonForPart is reasonFor for a file, or else a benchmark, as a part of a sum.
// An acceptance that names nothing applies only to whole sums, as in MarkAccepted.
func (r Rules) reasonForPart(metric measure.Metric, change float64, pipeline, benchmark, file string) string {
	f := Finding{
		Metric: metric.Name, Worse: change > 0, Percent: &change, Pipeline: pipeline, Benchmark: benchmark, File: file,
	}
	return r.reasonFor(f, func(a Acceptance) bool { return a.File == file && a.Benchmark+a.File != "" })
}

// MarkAccepted gives each finding the reason for which it may pass the gate, if any.
func (r Rules) MarkAccepted(findings []Finding) {
	for i, f := range findings {
		findings[i].Accepted = r.reasonFor(f, func(Acceptance) bool { return true })
	}
}

// acceptSums also accepts a benchmark or the geomean if its residual, the change
// without its accepted files and benchmarks, is within its limit or its noise.
func (r Rules) acceptSums(p Pipeline, metric measure.Metric, limits measure.Limits, findings []Finding) {
	accept := func(subject Subject, benchmark string, residual, limit float64, reason string) {
		for i, f := range findings {
			small := residual < limit || f.Noise != nil && residual <= *f.Judged().Noise
			if f.Subject == subject && f.Benchmark == benchmark && f.Worse && small {
				findings[i].Accepted = cmp.Or(f.Accepted, reason)
			}
		}
	}
	reasonFor := func(change float64, benchmark, file string) string {
		return r.reasonForPart(metric, change, p.Name, benchmark, file)
	}
	var logSum, benchmarks float64
	anyReason := ""
	for _, b := range p.Benchmarks {
		if b.Percent == nil {
			continue
		}
		residual, reason := *b.Judged().Percent, ""
		for _, f := range b.Files {
			if !f.summed || f.Percent == nil {
				continue
			}
			if why := reasonFor(*f.Judged().Percent, b.Name, f.Path()); why != "" {
				residual -= 100 * f.netAmount() / float64(*b.From)
				reason = why
			}
		}
		accept(OfBenchmark, b.Name, residual, limits.Benchmark, reason)
		if why := reasonFor(residual, b.Name, ""); why != "" {
			residual, reason = 0, why
		}
		logSum += math.Log1p(residual / 100)
		benchmarks++
		anyReason = cmp.Or(anyReason, reason)
	}
	accept(OfGeomean, "", 100*math.Expm1(logSum/benchmarks), limits.Geomean, anyReason)
}

// Flags returns the command-line flags that set the overrides.
func (o Overrides) Flags() (flags []string) {
	flags = appendFlag(flags, "--limit-geomean", o.Geomean)
	flags = appendFlag(flags, "--limit-benchmark", o.Benchmark)
	flags = appendFlag(flags, "--limit-file", o.File)
	flags = appendFlag(flags, "--limit-file-instructions", o.FileInstructions)
	flags = appendFlag(flags, "--limit-memory-geomean", o.MemoryGeomean)
	flags = appendFlag(flags, "--limit-memory-file", o.MemoryFile)
	return appendFlag(flags, "--limit-memory-file-bytes", o.MemoryFileBytes)
}

func appendFlag[Number any](flags []string, name string, value *Number) []string {
	if value == nil {
		return flags
	}
	return append(flags, name, fmt.Sprint(*value))
}
