package compare

import "golang.org/x/perf/benchmath"

// SamplesNeeded returns how many samples each side needs before a row of a table can be significant.
func SamplesNeeded(rows int) int {
	// The Mann-Whitney test's least p-value is that of two samples which do not overlap: 2 / C(2n, n).
	orders := 1.0
	for n := 1; ; n++ {
		orders *= float64(2*n) * float64(2*n-1) / float64(n*n)
		if 2/orders*float64(rows) < benchmath.DefaultThresholds.CompareAlpha {
			return n
		}
	}
}

// TooFewSamples returns how many samples a table of so many rows needs, if c is sampled and has fewer, or else 0.
func (c Change) TooFewSamples(rows int) int {
	if needed := SamplesNeeded(rows); c.Test != nil && c.Test.Samples < needed {
		return needed
	}
	return 0
}
