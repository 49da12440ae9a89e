//go:build linux && amd64

package translate

import "math/rand/v2"

// A layout says how far a program's data lies from its usual place. Code stays
// where it is, so all layouts share one code cache.
type layout struct{ heap, stack, mappings uint64 }

func newLayout(number int) layout {
	if number == 0 {
		return layout{}
	}
	random := rand.NewPCG(uint64(number), 0)
	offset := func(unit, limit uint64) uint64 { return unit * (1 + random.Uint64()%(limit/unit)) }
	const alignment = 16 // of the stack, and of what malloc gives
	return layout{heap: offset(alignment, 16<<20), stack: offset(alignment, 64<<10), mappings: offset(pageSize, 1<<30)}
}
