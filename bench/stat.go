package bench

import (
	"fmt"
	"slices"
	"strings"

	"tracker/counter/perf"
	"tracker/pipeline"
	"tracker/store"
)

// A Stat is a quantity that a comparison can be about.
type Stat struct {
	Name string
	Unit Unit
	// Noise is how much more a count moves between builds than instructions do. Sizes have none.
	Noise float64

	// Of reads it from a measurement, where it may be nil. Or else
	// OfSample reads it from a native run.
	Of       func(store.Measurement) *int64
	OfSample func(store.Sample) int64

	hardware bool
	sections bool
}

// A Unit says what a Stat's numbers mean, and how those of files combine.
type Unit int

const (
	Events      Unit = iota
	Nanoseconds      // summed, as events are
	PeakBytes        // the largest counts
	OutputBytes      // summed over a benchmark's links, or without links over its files
)

// Instructions is the default stat, and the one that every counter gives.
var Instructions = Stat{Name: "instructions", Noise: 1, Of: func(m store.Measurement) *int64 { return m.Instructions }}

// Stats are the values of --stat, the default first.
var Stats = []Stat{
	Instructions,
	{Name: "cycles", Noise: 24, Of: func(m store.Measurement) *int64 { return m.Cycles }, hardware: true},
	{Name: "branches", Noise: 1, Of: func(m store.Measurement) *int64 { return m.Branches }, hardware: true},
	{Name: "branch-misses", Noise: 9, Of: func(m store.Measurement) *int64 { return m.BranchMisses }, hardware: true},
	{Name: "wall-time", Unit: Nanoseconds, OfSample: func(s store.Sample) int64 { return s.WallTime }},
	{Name: "task-clock", Unit: Nanoseconds, OfSample: func(s store.Sample) int64 { return s.TaskClock }},
	{Name: "max-rss", Unit: PeakBytes, OfSample: func(s store.Sample) int64 { return s.MaxRSS }},
	{Name: "size-text", Unit: OutputBytes, Of: func(m store.Measurement) *int64 { return m.SizeText }, sections: true},
	{Name: "size-data", Unit: OutputBytes, Of: func(m store.Measurement) *int64 { return m.SizeData }, sections: true},
	{Name: "size-bss", Unit: OutputBytes, Of: func(m store.Measurement) *int64 { return m.SizeBSS }, sections: true},
	{Name: "size-total", Unit: OutputBytes, Of: sizeTotal, sections: true},
	{Name: "size-file", Unit: OutputBytes, Of: func(m store.Measurement) *int64 { return m.OutputSize }},
}

func sizeTotal(m store.Measurement) *int64 {
	if m.SizeText == nil {
		return nil
	}
	return new(*m.SizeText + *m.SizeData + *m.SizeBSS)
}

// StatNames lists the Stats.
func StatNames() (names []string) {
	for _, stat := range Stats {
		names = append(names, stat.Name)
	}
	return names
}

// StatNamed also takes perf's spelling, instructions:u.
func StatNamed(name string) (Stat, error) {
	i := slices.Index(StatNames(), strings.TrimSuffix(name, ":u"))
	if i < 0 {
		return Stat{}, fmt.Errorf("unknown stat %q; choose from %s", name, strings.Join(StatNames(), ", "))
	}
	return Stats[i], nil
}

// check finds, before the work, a stat that the request would not measure.
func (s Stat) check(request Request, counterName string) error {
	if s.hardware && counterName != perf.Name {
		return fmt.Errorf("only hardware counters give %s; add --counter %s", s.Name, perf.Name)
	}
	if s.OfSample != nil && request.Each {
		return fmt.Errorf("%s is sampled on the two ends only, so it cannot go with --each; leave out one of them", s.Name)
	}
	for _, p := range request.Pipelines {
		if s.sections && !p.MakesObjects() {
			return fmt.Errorf("%s is of machine code, and the pipeline %s writes bitcode; use size-file, or llc-O2 or a clang pipeline", s.Name, p.Name)
		}
	}
	return nil
}

// Sums adds up each benchmark's measurements that have the stat.
func (s Stat) Sums(inputs []pipeline.Input, byInput map[string]store.Measurement) (sums store.Sums) {
	for _, benchmark := range pipeline.Benchmarks(inputs) {
		sum, linksOnly := int64(store.NoSum), s.Unit == OutputBytes && benchmark[len(benchmark)-1].IsLink
		for _, in := range benchmark {
			if s.Of == nil || linksOnly && !in.IsLink {
				continue
			}
			if value := s.Of(byInput[in.Hash]); value != nil {
				sum = max(sum, 0) + *value
			}
		}
		sums = append(sums, sum)
	}
	return sums
}
