package bench

import (
	"cmp"
	"slices"
	"time"

	"tracker/corpus"
	"tracker/pipeline"
	"tracker/pipeline/toolchain"
	"tracker/store"
)

// A Request is one question: what changed between two toolchains?
type Request struct {
	From, To         string
	Each             bool // also the commits between them
	Corpus           *corpus.Corpus
	Pipelines        []pipeline.Pipeline
	Args             []string
	FromArgs, ToArgs []string
	Stat             Stat
	Samples          int // rounds of native runs of the two ends

	Only      []string // if not nil, the paths of the only inputs to measure
	Calibrate int      // layouts in which to count every input again; 0 for a sample
	Explain   Depth
	BaseLimit time.Duration // in place of the usual 60 s, for inputs that are known to be quick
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
	Stat    Stat
	// Rounds are the native runs of the two ends, for each pipeline by input.
	Rounds []map[string][]store.Round
	// Evidence is about the two measured ends, for each pipeline.
	Evidence []Evidence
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
