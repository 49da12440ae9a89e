package store

import (
	"slices"
	"testing"
)

func FuzzSums(f *testing.F) {
	f.Add(Sums{NoSum, 0, 1 << 50}.encode())
	f.Add([]byte{0x80})
	f.Fuzz(func(t *testing.T, encoded []byte) {
		var sums, again Sums
		if sums.Scan(encoded) != nil {
			return
		}
		if err := again.Scan(sums.encode()); err != nil || !slices.Equal(again, sums) {
			t.Errorf("%v became %v, %v", sums, again, err)
		}
	})
}
