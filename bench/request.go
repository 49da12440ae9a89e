package bench

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"tracker/corpus"
	"tracker/counter/perf"
	"tracker/measure"
	"tracker/pipeline"
	"tracker/pipeline/toolchain"
)

// A Request is one question: what changed between two toolchains?
type Request struct {
	From, To         string
	Each             bool // also the commits between them
	Corpus           *corpus.Corpus
	Pipelines        []pipeline.Pipeline
	Args             []string
	FromArgs, ToArgs []string
	Metric           measure.Metric
	Samples          int // rounds of native runs of the two ends

	Only        []string // if not nil, the paths of the only inputs to measure
	Calibrate   int      // layouts in which to count every input again; 0 for a sample
	Explain     Depth
	BaseTimeout time.Duration // in place of the usual 60 s, for inputs that are known to be quick
}

// ArgsOf returns the arguments of the old side, 0, or of the new, 1.
func (r Request) ArgsOf(side int) []string {
	return slices.Concat(r.Args, [][]string{r.FromArgs, r.ToArgs}[side])
}

// Needs returns what the request uses of each toolchain.
func (r Request) Needs() toolchain.Needs {
	var all []pipeline.Pipeline
	for _, p := range r.Pipelines {
		all = append(all, p.With(slices.Concat(r.Args, r.FromArgs, r.ToArgs)))
	}
	needs := pipeline.Needs(all...)
	needs.Target = r.Corpus.Target
	return needs
}

// Results holds the measurements that answer a request.
type Results struct {
	Counter string
	Corpus  *corpus.Corpus
	Each    bool
	Sides   []*Side // From first, To last
	Metric  measure.Metric
	// Rounds are the native runs of the two ends, for each pipeline by input.
	Rounds []map[string][]measure.Round
	// Evidence is about the two measured ends, for each pipeline.
	Evidence []Diagnostics
}

// Ends returns the first and the last side.
func (r *Results) Ends() (from, to *Side) { return r.Sides[0], r.Sides[len(r.Sides)-1] }

// MeasuredEnds returns the first and the last side that have measurements, or nils.
func (r *Results) MeasuredEnds() (from, to *Side) {
	for _, side := range r.Sides {
		if side.Problem == nil {
			from, to = cmp.Or(from, side), side
		}
	}
	return from, to
}

// A Side is one toolchain's part of the results.
type Side struct {
	Source    toolchain.Source
	Args      []string
	Toolchain *toolchain.Toolchain
	Series    []*Series // one for each pipeline

	// Only with Request.Each can a side have no measurements, for this reason:
	// a *toolchain.BuildFailure or a *pipeline.Rejection.
	Problem error

	runnable bool // the toolchain's files are there
}

// check finds, before the work, a stat that the request would not measure.
func (request Request) checkMetric(counterName string) error {
	s := request.Metric
	if s.NeedsHardware && counterName != perf.Name {
		return fmt.Errorf("only hardware counters give %s; add --counter %s", s.Name, perf.Name)
	}
	if s.OfSample != nil && request.Each {
		return fmt.Errorf("%s is sampled on the two ends only, so it cannot go with --each; leave out one of them", s.Name)
	}
	for _, p := range request.Pipelines {
		if s.NeedsObjects && !p.MakesObjects() {
			return fmt.Errorf("%s is of machine code, and the pipeline %s writes bitcode; use size-file, or llc-O2 or a clang pipeline", s.Name, p.Name)
		}
	}
	return nil
}
