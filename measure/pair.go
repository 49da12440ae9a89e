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

// Diagnosed returns the compared inputs in which a cause is sought, in the same order.
func (p *Pair) Diagnosed() []Input { return slices.DeleteFunc(p.Compared(), p.Undiagnosed()) }

// Undiagnosed returns a test for the inputs whose outputs lost definitions. The sums leave them out, so they explain
// no change of the sums. If no other input is compared, there are no sums, and the test holds for none.
func (p *Pair) Undiagnosed() func(Input) bool {
	lost := func(in Input) bool { return LostDefinitions(p.From.ByInput[in.Hash], p.To.ByInput[in.Hash]) }
	hasSums := slices.ContainsFunc(p.From.Inputs, func(in Input) bool { return p.isCompared(in) && !lost(in) })
	return func(in Input) bool { return hasSums && lost(in) }
}

func (p *Pair) isCompared(in Input) bool {
	return p.From.ByInput[in.Hash].Status == OK && p.To.ByInput[in.Hash].Status == OK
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

// DiagnosedByBenchmark returns the hashes of each benchmark's diagnosed inputs.
func (p *Pair) DiagnosedByBenchmark() map[string][]string {
	hashes, undiagnosed := map[string][]string{}, p.Undiagnosed()
	for _, in := range p.From.Inputs {
		if p.isCompared(in) && !undiagnosed(in) {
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
