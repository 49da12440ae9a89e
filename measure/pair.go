package measure

import (
	"cmp"
	"math"
	"slices"
)

// A Pair is one pipeline on the old and the new side.
type Pair struct {
	From, To *ResultSet
	Diagnostics
	Rounds map[string][]Round // the native runs, by an input's hash
}

// Sets returns the old and the new side's results.
func (p *Pair) Sets() [2]*ResultSet { return [2]*ResultSet{p.From, p.To} }

// notableRise is a ratio of costs that is far beyond a file's noise.
const notableRise = 1.02

// Compared returns the inputs that succeeded on both sides, by falling relative
// change. The largest notable rise comes first, since it leads a report.
func (p *Pair) Compared() []Input {
	inputs := slices.DeleteFunc(p.From.Succeeded(), func(in Input) bool { return p.To.ByInput[in.Hash].Status != OK })
	change := func(in Input) float64 { return math.Abs(math.Log(p.To.Cost(in) / p.From.Cost(in))) }
	slices.SortStableFunc(inputs, func(a, b Input) int { return cmp.Compare(change(b), change(a)) })
	rose := func(in Input) bool { return p.To.Cost(in) > notableRise*p.From.Cost(in) }
	if i := slices.IndexFunc(inputs, rose); i > 0 {
		return slices.Concat(inputs[i:i+1], inputs[:i], inputs[i+1:])
	}
	return inputs
}

// ComparedByBenchmark returns the hashes of each benchmark's inputs that succeeded on both sides.
func (p *Pair) ComparedByBenchmark() map[string][]string {
	hashes := map[string][]string{}
	for _, in := range p.From.Inputs {
		if p.From.ByInput[in.Hash].Status == OK && p.To.ByInput[in.Hash].Status == OK {
			hashes[in.Benchmark] = append(hashes[in.Benchmark], in.Hash)
		}
	}
	return hashes
}

// OutputDiffers reports whether an input's two outputs were compared, and differ.
func (p *Pair) OutputDiffers(in Input) bool {
	changed := OutputChanged(p.From.ByInput[in.Hash], p.To.ByInput[in.Hash])
	return changed != nil && *changed
}

// Diagnostics are what is known of a pair beyond its measurements. Any of them
// may be missing. Arrays hold the old side, then the new.
type Diagnostics struct {
	// Profiles are by benchmark, over its files that succeeded on both sides.
	Profiles map[string][2]Profile
	// The next three are by an input's hash, and cover some of the inputs.
	FileProfiles map[string][2]Profile
	Passes       map[string][2][]PassCost
	OutputChecks map[string]*OutputCheck
	// Problems say why a trace or an output check is missing.
	Problems []string
	// ChangedFunctions are the new side's functions whose code the old side lacks. Nil is unknown.
	ChangedFunctions *[]Symbol

	LayoutRuns []LayoutRun
	History    []HistoryStep
}

// AddProblem notes why an input lacks a diagnostic, such as "the passes". An empty reason is no problem.
func (d *Diagnostics) AddProblem(diagnostic string, in Input, reason string) {
	if reason != "" {
		d.Problems = append(d.Problems, diagnostic+" of "+in.Path()+": "+reason)
	}
}

// A LayoutRun counts some inputs of one side again, at other addresses, to measure the noise.
type LayoutRun struct {
	Counts   []LayoutCount
	Profiles [2]Profile // of all the inputs together, in the usual layout and in this one
}

// A LayoutCount is one input's instructions in the usual layout and in another.
type LayoutCount struct {
	Input        Input
	Usual, Moved int64
}

// A HistoryStep is the change in instructions from one commit to its child, in percent.
type HistoryStep struct {
	Geomean    float64
	Benchmarks map[string]float64
}

// NoiseSteps is how many steps of a history are used to estimate its noise.
const NoiseSteps = 100
