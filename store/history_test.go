package store

import (
	"slices"
	"testing"

	"tracker/measure"
)

func FuzzSums(f *testing.F) {
	f.Add(measure.Sums{measure.NoSum, 0, 1 << 40}.Encode())
	f.Add([]byte{0x80})
	f.Fuzz(func(t *testing.T, encoded []byte) {
		var sums, again measure.Sums
		if sums.Scan(encoded) != nil {
			return
		}
		if err := again.Scan(sums.Encode()); err != nil || !slices.Equal(sums, again) {
			t.Errorf("%v comes back as %v, %v", sums, again, err)
		}
	})
}
