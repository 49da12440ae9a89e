//go:build linux && amd64

package translate

import (
	"math/rand/v2"

	"tracker/counter/codecache"
)

// Every address that a program sees is chosen here, not by the kernel, so counts repeat with or without ASLR. The
// kernel never picks an address between injectBase and stackTop by itself. Four times such an address is not
// a valid address, so a jump there faults in the table lookup. The first 6 GiB are laid out in package codecache.
const (
	pageSize = 4096
	hugePage = 2 << 20

	// The tracer's own memory in each process.
	injectBase  = 0x3c00_0000_0000      // one page of code; see inject.go
	callsBase   = injectBase + pageSize // the calls to inject
	scratchBase = injectBase + 16*pageSize
	scratchSize = 256
	maxThreads  = codecache.MaxAreas
	injectEnd   = scratchBase + maxThreads*scratchSize
	tablesBase  = 0x3c10_0000_0000 // all modules' parts of the lookup table
	areasBase   = 0x3d00_0000_0000 // each thread's counters and return cache

	// The program's memory.
	heapBase     = 0x4000_0000_0000
	mapsBase     = 0x4100_0000_0000
	mapsEnd      = 0x5300_0000_0000
	stackTop     = 0x5400_0000_0000
	initialStack = 128 << 10 // mapped at once below the arguments, as the kernel does
)

func roundUp(n, unit uint64) uint64 { return (n + unit - 1) &^ (unit - 1) }

// scratch is memory in which the tracer can leave an argument for the task's system call.
func (t *task) scratch() uint64 { return scratchBase + uint64(t.index)*scratchSize }

// A layout is the offset of a program's data from its default place. For code, see shift.go.
type layout struct{ heap, stack, mappings uint64 }

func newLayout(number int) layout {
	if number == 0 {
		return layout{}
	}
	random := rand.NewPCG(uint64(number), 0)
	offset := func(unit, limit uint64) uint64 { return unit * (1 + random.Uint64()%(limit/unit)) }
	const alignment = 16 // of the stack, and of what malloc gives
	return layout{
		heap:     offset(alignment, 16<<20),
		stack:    offset(alignment, 64<<10),
		mappings: offset(pageSize, 1<<30),
	}
}
