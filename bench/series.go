package bench

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"tracker/measure"
	"tracker/pipeline"
	"tracker/pipeline/toolchain"
	"tracker/store"
)

// A Series is one pipeline's measurements on one side.
type Series struct {
	pipeline.Plan
	Inputs        []measure.Input                // in the order of display
	ByInput       map[string]measure.Measurement // by an input's hash
	HasStatistics bool

	Key measure.Key

	base  measure.Key                   // Setup without the external files
	files map[store.ExternalFile]string // the hashes of those and of the files that the arguments name
}

// loadSeries gives a side what is stored for its toolchain.
func (b *Bench) loadSeries(request Request, side *Side) (err error) {
	side.Series = nil
	for _, p := range request.Pipelines {
		series := &Series{Plan: pipeline.Plan{Pipeline: p.With(side.Args), Tools: side.Toolchain, Corpus: request.Corpus}}
		series.HasStatistics = side.Toolchain.HasStatistics(p.Tool)
		if series.Inputs, err = p.Inputs(request.Corpus); err != nil {
			return err
		}
		if request.Only != nil {
			series.Inputs = slices.DeleteFunc(series.Inputs, func(in measure.Input) bool {
				return !slices.Contains(request.Only, in.Path())
			})
		}
		if err := b.setBase(series); err != nil {
			return err
		}
		if err := b.updateSetup(series); err != nil {
			return fmt.Errorf("%s: %w", side.Source.Name, err)
		}
		side.Series = append(side.Series, series)
	}
	return nil
}

// setBase spells out all of a series' key that is known before its tool runs.
func (b *Bench) setBase(series *Series) error {
	var steps []string
	for _, step := range series.Steps(series.Tools) {
		steps = append(steps, shellquote.Join(step...))
	}
	invocation := strings.Join(steps, " | ")
	series.files = map[store.ExternalFile]string{}
	for _, path := range series.NamedFiles() {
		hash, err := b.Data.HashFile(path)
		if err != nil {
			return err
		}
		series.files[store.ExternalFile{Path: path}] = hash
		invocation += " # with file " + hash
	}
	tools := series.Tools.Key(pipeline.Needs(series.Pipeline))
	series.base = measure.Key{Toolchain: tools, Invocation: invocation, Counter: b.Counter.Identity()}
	return nil
}

// measurements returns what is stored for a setup, as a run under MaxMemory would have found it.
func (b *Bench) measurements(setup measure.Key) (map[string]measure.Measurement, error) {
	byInput, err := b.Data.Measurements(setup)
	for input, m := range byInput {
		byInput[input] = b.withinMaxMemory(m)
	}
	return byInput, err
}

func (b *Bench) withinMaxMemory(m measure.Measurement) measure.Measurement {
	if b.MaxMemory == 0 || m.Memory == nil || *m.Memory <= b.MaxMemory {
		return m
	}
	exhausted := &toolchain.OutOfMemory{Held: *m.Memory, Total: *m.Memory, Limit: b.MaxMemory}
	return measure.Measurement{
		Input: m.Input, Method: m.Method, Status: measure.Error, Message: exhausted.Error(), MemoryLimit: &b.MaxMemory,
	}
}

// succeeded returns the distinct inputs that have a count.
func (s *Series) succeeded() []measure.Input {
	return slices.DeleteFunc(distinct(s.Inputs), func(in measure.Input) bool { return s.ByInput[in.Hash].Status != measure.OK })
}

// cost sums the counts of inputs that have one.
func (s *Series) cost(inputs ...measure.Input) (instructions float64) {
	for _, in := range inputs {
		instructions += float64(*s.ByInput[in.Hash].Instructions)
	}
	return instructions
}

// within takes each input in turn that still fits a budget of instructions.
func (s *Series) within(budget float64, inputs []measure.Input) (taken []measure.Input) {
	for _, in := range inputs {
		if cost := s.cost(in); cost <= budget {
			taken, budget = append(taken, in), budget-cost
		}
	}
	return taken
}

// byBenchmark returns the hashes of the inputs that succeeded in all of some series.
func byBenchmark(all ...*Series) map[string][]string {
	hashes := map[string][]string{}
	for _, in := range all[0].Inputs {
		if !slices.ContainsFunc(all, func(s *Series) bool { return s.ByInput[in.Hash].Status != measure.OK }) {
			hashes[in.Benchmark] = append(hashes[in.Benchmark], in.Hash)
		}
	}
	return hashes
}

// largestFirst orders work so that the jobs end together.
func largestFirst(inputs []measure.Input) []measure.Input {
	return slices.SortedStableFunc(slices.Values(inputs), func(a, b measure.Input) int { return cmp.Compare(b.Size, a.Size) })
}

// distinct returns inputs without those that repeat an earlier one's content.
func distinct(inputs []measure.Input) []measure.Input {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(inputs), func(in measure.Input) bool {
		repeats := seen[in.Hash]
		seen[in.Hash] = true
		return repeats
	})
}
