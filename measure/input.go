package measure

import (
	"cmp"
	"slices"
)

// An Input is what one counted command works on: a file, or a link of several.
type Input struct {
	Benchmark string `json:"Benchmark"`
	Name      string `json:"Name"`
	Hash      string `json:"Hash"` // of all that the command reads of the corpus
	Size      int64  `json:"Size"` // a guide to its cost
	IsLink    bool   `json:"IsLink"`

	Index int `json:"-"` // in the corpus's files or links
}

// Path names the input within the corpus.
func (in Input) Path() string { return in.Benchmark + "/" + in.Name }

// Benchmarks splits inputs, which must be grouped by benchmark, into those groups.
func Benchmarks(inputs []Input) (benchmarks [][]Input) {
	start := 0
	for i := range inputs {
		if i+1 == len(inputs) || inputs[i+1].Benchmark != inputs[i].Benchmark {
			benchmarks = append(benchmarks, inputs[start:i+1])
			start = i + 1
		}
	}
	return benchmarks
}

func BenchmarkNames(inputs []Input) (names []string) {
	for _, benchmark := range Benchmarks(inputs) {
		names = append(names, benchmark[0].Benchmark)
	}
	return names
}

// Distinct returns inputs without those that repeat an earlier one's content.
func Distinct(inputs []Input) []Input {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(inputs), func(in Input) bool {
		repeats := seen[in.Hash]
		seen[in.Hash] = true
		return repeats
	})
}

// SortDescending is stable, and works out each input's figure only once.
func SortDescending(inputs []Input, figure func(Input) float64) {
	unsorted, figures, order := slices.Clone(inputs), make([]float64, len(inputs)), make([]int, len(inputs))
	for i, in := range inputs {
		figures[i], order[i] = figure(in), i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(figures[b], figures[a]), a-b) })
	for i, from := range order {
		inputs[i] = unsorted[from]
	}
}

// Listing returns a hash of some inputs, with their names and their order.
func Listing(inputs []Input) string {
	var parts []string
	for _, in := range inputs {
		parts = append(parts, in.Benchmark, in.Name, in.Hash)
	}
	return Hash(parts...)
}
