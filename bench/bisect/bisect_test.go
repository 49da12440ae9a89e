package bisect

import (
	"fmt"
	"math/bits"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"tracker/analysis/compare"
	"tracker/measure"
)

func TestTheSearchCornersTheCulprit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(2, 200).Draw(t, "commits")
		culprit := rapid.IntRange(1, n-1).Draw(t, "culprit")
		broken := rapid.SliceOfN(rapid.IntRange(1, n), 0, 6).Draw(t, "broken")
		known := make([]bool, n)
		for _, i := range rapid.SliceOfN(rapid.IntRange(0, n-1), 0, 20).Draw(t, "known") {
			known[i] = true
		}
		tried, builds := map[int]bool{}, 0
		good, bad, err := search(known, func(i int) (State, error) {
			if tried[i] {
				t.Fatalf("%d was tried twice", i)
			}
			tried[i] = true
			if !known[i] {
				builds++
			}
			switch {
			case slices.Contains(broken, i):
				return Skipped, nil
			case i >= culprit:
				return Bad, nil
			}
			return Good, nil
		})
		if err != nil || good >= culprit || bad < culprit {
			t.Fatalf("between %d and %d, %v", good, bad, err)
		}
		for i := good + 1; i < bad; i++ {
			if !slices.Contains(broken, i) {
				t.Fatalf("%d was left untried", i)
			}
		}
		if len(broken) == 0 && builds > bits.Len(uint(n)) {
			t.Fatalf("%d builds for %d commits", builds, n)
		}
	})
}

func TestAFewFilesThatMovedFarDoNotOutvoteTheRest(t *testing.T) {
	var files []contributor
	for i := range 103 {
		percent := 0.4
		if i < 3 {
			percent = 4
		}
		change := compare.Change{From: new(int64(1e9)), Percent: &percent, Significant: percent > 1}
		files = append(files, contributor{compare.File{Name: fmt.Sprint(i), Change: change}, percent})
	}
	chosen := stratifiedSample(files)
	if far := slices.DeleteFunc(slices.Clone(chosen), func(f compare.File) bool { return *f.Percent < 1 }); len(chosen) != maxFiles || len(far) > 2 {
		t.Errorf("%d files were chosen, of which %d moved far", len(chosen), len(far))
	}
}

func TestStopsForMemoryAreAlikeWhereverTheToolWas(t *testing.T) {
	const limit = "stopped for holding more than 200 MiB of memory; --max-memory sets the limit"
	here := measure.WithStopSite(limit, "gvn: malloc", []string{"  malloc"})
	there := measure.WithStopSite(limit, "dse: f", []string{"  std::system_error::what"})
	if !sameFailure(here, there) || !sameFailure(here, limit) || sameFailure(here, "exit status 1") {
		t.Error("the stop site decided")
	}
}
