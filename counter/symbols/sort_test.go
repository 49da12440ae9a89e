package symbols

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSortByKeyIsAStableSort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		spans, mask := make([]span, random.IntN(200)), random.Uint64()&random.Uint64()>>random.IntN(64)
		for i := range spans {
			spans[i] = span{random.Uint64() & mask, uint64(i)}
		}
		got := sortByKey(spans, func(s *span) uint64 { return s.start })
		slices.SortStableFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
		if !slices.Equal(got, spans) {
			t.Fatalf("got %v, want %v", got, spans)
		}
	}
}
