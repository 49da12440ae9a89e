package measure

import (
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

// Compared returns the inputs that succeeded on both sides, the largest relative change first.
// If any rose by notableRise, the largest such rise is moved to the front, since a report leads with it.
func (p *Pair) Compared() []Input {
	inputs := slices.DeleteFunc(p.From.Succeeded(), func(in Input) bool { return p.To.ByInput[in.Hash].Status != OK })
	SortDescending(inputs, func(in Input) float64 { return math.Abs(math.Log(p.NetRatio(in))) })
	return withFirst(inputs, func(in Input) bool { return p.NetRatio(in) > notableRise })
}

// withFirst moves the first input that matches to the front.
func withFirst(inputs []Input, matches func(Input) bool) []Input {
	if i := slices.IndexFunc(inputs, matches); i > 0 {
		return slices.Concat(inputs[i:i+1], inputs[:i], inputs[i+1:])
	}
	return inputs
}

// NetRatio is the new side's cost of some compared inputs over the old side's, net of layout where that is known.
func (p *Pair) NetRatio(inputs ...Input) float64 {
	net := 0.0
	for _, in := range inputs {
		net += p.FileEffect(in).Net(p.To.Cost(in))
	}
	return net / p.From.Cost(inputs...)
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

// OutputHashes returns the hashes of an input's old and new output, with "" for one that has none.
func (p *Pair) OutputHashes(in Input) (hashes [2]string) {
	for side, set := range p.Sets() {
		if hash := set.ByInput[in.Hash].OutputHash; hash != nil {
			hashes[side] = *hash
		}
	}
	return hashes
}

// OutputDiffers reports whether an input's two outputs were compared, and differ.
func (p *Pair) OutputDiffers(in Input) bool {
	changed := OutputChanged(p.From.ByInput[in.Hash], p.To.ByInput[in.Hash])
	return changed != nil && *changed
}

// HasPeakMemory reports whether any input has it, on either side.
func (p *Pair) HasPeakMemory() bool {
	return slices.ContainsFunc(p.From.Inputs, func(in Input) bool {
		return p.From.ByInput[in.Hash].PeakMemory != nil || p.To.ByInput[in.Hash].PeakMemory != nil
	})
}
