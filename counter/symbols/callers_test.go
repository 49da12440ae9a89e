package symbols

import (
	"math/rand/v2"
	"testing"
)

func TestOpcodesAreFoundAmongSimilarBytes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	similar := []byte{0xe8, 0xe9, 0xea, 0x68, 0x69, 0x8d, 0x0d, 0x8c, 0x05, 0x3d, 0x04, 0x45, 0x85, 0, 1, 0x80, 0xff}
	for range 2000 {
		var code [64 + scanPadding]byte
		for i := range code {
			code[i] = similar[random.IntN(len(similar))]
		}
		var want uint64
		for i, b := range code[:64] {
			if b == callOpcode || b == jumpOpcode || b == leaOpcode && code[i+1]&0xc7 == 0x05 {
				want |= 1 << i
			}
		}
		if got := opcodesIn(&code); got != want {
			t.Fatalf("%x: got %064b, want %064b", code, got, want)
		}
	}
}
