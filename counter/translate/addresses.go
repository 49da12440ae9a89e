//go:build linux && amd64

package translate

import "tracker/counter/codecache"

// Every address that a program sees is chosen here, not by the kernel, so counts
// repeat whether or not the system randomizes addresses. The range from
// serviceBase to stackTop is one that the kernel never picks by itself. Four
// times an address in it is no valid address, so a jump there faults in the
// table lookup. The first 6 GiB are laid out in package codecache.
const (
	pageSize = 4096
	hugePage = 2 << 20

	// The tracer's own memory in each process.
	injectBase  = 0x3c00_0000_0000 // one page of code; see inject.go
	callsBase   = injectBase + pageSize
	scratchBase = injectBase + 16*pageSize
	scratchSize = 256
	maxThreads  = codecache.MaxAreas
	injectEnd   = scratchBase + maxThreads*scratchSize
	tablesBase  = 0x3c10_0000_0000 // all modules' parts of the lookup table
	areasBase   = 0x3d00_0000_0000 // each thread's counters

	// The program's.
	heapBase     = 0x4000_0000_0000
	mapsBase     = 0x4100_0000_0000
	mapsEnd      = 0x5300_0000_0000
	stackTop     = 0x5400_0000_0000
	initialStack = 128 << 10 // mapped at once below the arguments, as the kernel does
)

func roundUp(n, unit uint64) uint64 { return (n + unit - 1) &^ (unit - 1) }

// scratch is memory in which the tracer can leave an argument for the task's system call.
func (t *task) scratch() uint64 { return scratchBase + uint64(t.index)*scratchSize }
