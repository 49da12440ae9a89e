package x86

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// The first instruction of a form gives its shape to all the others.
func TestInstructionsOfOneFormHaveOneShape(t *testing.T) {
	random, decoder := rand.New(rand.NewPCG(1, 2)), new(Decoder)
	code, wrong := make([]byte, paddedLen), map[string]bool{}
	check := func(start []byte, rex int, opcode []byte, modRM int) {
		for i := range MaxLen {
			code[i] = byte(random.Uint32())
		}
		filled := append(code[:0], start...)
		if rex < 16 {
			filled = append(filled, 0x40|byte(rex))
		}
		_ = append(append(filled, opcode...), byte(modRM))
		if got, want := decoder.Decode(code), decode(code, scan(code)); got != want && !wrong[string(opcode)] {
			wrong[string(opcode)] = true
			t.Errorf("%x: got %+v, want %+v", code[:MaxLen], got, want)
		}
	}
	for _, prefix := range [][]byte{nil, {0x66}, {0xf2}, {0xf3}} {
		for n := range 512 {
			opcode := slices.Concat([]byte{0x0f}[:n>>8], []byte{byte(n)})
			for modRM := range 256 {
				check(prefix, random.IntN(24), opcode, modRM)
			}
		}
	}
}
