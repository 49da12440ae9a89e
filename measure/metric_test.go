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
