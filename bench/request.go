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
	Each             bool // also measure the commits between them
	Corpus           *corpus.Corpus
	Pipelines        []pipeline.Pipeline
	Args             []string
	FromArgs, ToArgs []string
	Target           string // the triple for which the tools need a back end, if not the corpus's
	Metric           measure.Metric
	Samples          int // rounds of native runs of the two ends

	Only        []string // if not nil, the paths of the only inputs to measure
	Calibrate   int      // layouts in which to count every input again; 0 for a sample
	Explain     Depth
	BaseTimeout time.Duration // replaces DefaultTimeout, for inputs that are known to be quick
}

// DefaultSamples is the fewest rounds that give a median a confidence interval.
const DefaultSamples = 6

// ArgsOf returns the arguments of the old side, 0, or of the new, 1.
func (r Request) ArgsOf(side int) []string {
	return slices.Concat(r.Args, [][]string{r.FromArgs, r.ToArgs}[side])
}

// Use sets the pipelines, as the request's arguments make them, and the target that they need.
func (r *Request) Use(pipelines ...pipeline.Pipeline) {
	r.Pipelines, r.Target = nil, ""
	for _, p := range pipelines {
		p = p.Between(r.Corpus, r.ArgsOf(0), r.ArgsOf(1))
		if slices.ContainsFunc(r.Pipelines, func(other pipeline.Pipeline) bool { return other.Name == p.Name }) {
			continue
		}
		r.Pipelines = append(r.Pipelines, p)
		r.Target = cmp.Or(r.Target, p.With(r.ArgsOf(1)).Target(r.Corpus), p.With(r.ArgsOf(0)).Target(r.Corpus))
	}
}

// SidesHaveOwnArgs reports whether some argument is for one side only.
func (r Request) SidesHaveOwnArgs() bool { return len(r.FromArgs)+len(r.ToArgs) > 0 }

// Needs returns what the request uses of each toolchain.
func (r Request) Needs() toolchain.Needs {
	var all []pipeline.Pipeline
	for _, p := range r.Pipelines {
		all = append(all, p.With(slices.Concat(r.Args, r.FromArgs, r.ToArgs)))
	}
	needs := pipeline.Needs(all...)
	needs.Target = cmp.Or(r.Target, r.Corpus.Target)
	return needs
}

// Validate finds, before any build, a request that this bench could not answer.
func (b *Bench) Validate(request Request) error {
	switch metric := request.Metric; {
	case request.Calibrate > 0 && !b.Counter.Profiles():
		return fmt.Errorf("the %s counter cannot move a program's addresses; leave out --calibrate", b.Counter.Name())
	case metric.NeedsHardware && b.Counter.Name() != perf.Name:
		return fmt.Errorf("only hardware counters give %s; add --counter %s", metric.Name, perf.Name)
	case metric.NeedsProfiles && !b.Counter.Profiles():
		return fmt.Errorf("the %s counter does not give %s; use --counter translate", b.Counter.Name(), metric.Name)
	case metric.OfSample != nil && request.Each:
		return fmt.Errorf("%s is sampled on the two ends only, so it cannot go with --each; leave out one of them",
			metric.Name)
	}
	for _, p := range request.Pipelines {
		if request.Metric.NeedsObjects && !p.MakesObjects() {
			return fmt.Errorf("%s is of machine code, and the pipeline %s writes bitcode; "+
				"use size-file, or llc-O2 or a clang pipeline", request.Metric.Name, p.Name)
		}
		if _, err := p.Inputs(request.Corpus); err != nil {
			return err
		}
	}
	return nil
}
