package measure

import (
	"slices"
	"testing"
)

func FuzzSums(f *testing.F) {
	f.Add(Sums{NoSum, 0, 1 << 40}.Encode())
	f.Add([]byte{0x80})
	f.Fuzz(func(t *testing.T, encoded []byte) {
		var sums, again Sums
		if sums.Scan(encoded) != nil {
			return
		}
		if err := again.Scan(sums.Encode()); err != nil || !slices.Equal(sums, again) {
			t.Errorf("%v comes back as %v, %v", sums, again, err)
		}
	})
}

func TestAPeakAggregatesAsAPeakAndNeverOverPartOfABenchmark(t *testing.T) {
	inputs := []Input{{Benchmark: "a", Hash: "1"}, {Benchmark: "a", Hash: "2"}, {Benchmark: "a", Hash: "failed"},
		{Benchmark: "b", Hash: "1"}, {Benchmark: "b", Hash: "lacking"}}
	byInput := map[string]Measurement{
		"1":       {Status: OK, PeakMemory: new(int64(5)), Allocations: new(int64(5))},
		"2":       {Status: OK, PeakMemory: new(int64(3)), Allocations: new(int64(3))},
		"failed":  {Status: Crash},
		"lacking": {Status: OK},
	}
	peaks, calls := PeakMemory.Sums(inputs, byInput), Allocations.Sums(inputs, byInput)
	if !slices.Equal(peaks, Sums{5, NoSum}) || !slices.Equal(calls, Sums{8, NoSum}) {
		t.Errorf("the peaks are %v, and the allocations %v", peaks, calls)
	}
}
