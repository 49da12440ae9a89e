package codecache

import "tracker/counter/x86"

// Translated code assumes this layout of the first 6 GiB. With the program and the cache both below 2 GiB, a return
// address fits an immediate, and every RIP-relative operand still reaches its data from the cache.
const (
	// ProgramEnd bounds the addresses of code that can be translated.
	ProgramEnd = 1 << 30
	// CodeBase is where a process maps the first CodeSize bytes of the cache's file.
	CodeBase = ProgramEnd
	CodeSize = 768 << 20
	// TableBase starts the lookup table for indirect branches. For each address below ProgramEnd it holds the
	// offset of that address's landing pad in the cache, or zero.
	TableBase = CodeBase + CodeSize
	TableSize = ProgramEnd * entrySize
	// TablesSize bytes follow the code in the file, and hold each module's part of the table.
	TablesSize = 2 * TableSize

	entrySize = 4
)

// Each thread has a zeroed area of AreaSize bytes: a Header, then its counters,
// and at the end its log. Threads share no counter, so none needs a lock.
const (
	AreaSize   = 128 << 20
	CountersAt = 128

	counterSize = 8
	maxCounters = (registersAt - CountersAt) / counterSize
	logSize     = 1 << 20
	logAt       = AreaSize - logSize
	registersAt = logAt - 2*logSize // see loggedRegisters
)

// A thread's gs base has the thread's area below it, and the 4 GiB of its return cache above it. Return caches may
// overlap each other but no area, so areas come in groups, each followed by the return caches of all its threads.
const (
	AreasPerGroup = 16
	GroupSize     = 8 << 30
	// The return caches take up the rest of a group from ReturnCachesAt on.
	ReturnCachesAt = AreasPerGroup * AreaSize
	areaFromGS     = -ReturnCachesAt
)

func areaOffset(index int) uint64 {
	return uint64(index/AreasPerGroup)*GroupSize + uint64(index%AreasPerGroup)*AreaSize
}

// GSOffset is the gs base of the thread that has an area, as an offset in the file of Areas.
func GSOffset(index int) uint64 { return areaOffset(index) + ReturnCachesAt }

func inArea(offset int32) x86.Mem { return x86.GS(areaFromGS + offset) }

// A Header holds a thread's spill slots and the state of its instruction clock.
type Header struct {
	RAX      uint64
	Target   uint64 // of the last indirect jump or call
	Reason   uint64 // for the last trap; see Cache.Trap
	RCX, R11 uint64 // at the last trap

	// In a clocked cache, the clock shows the sum of these two.
	Total       uint64 // what Collect would return
	TotalBefore uint64 // set by the tracer

	SystemTime uint64 // what getrusage shows next, in microseconds
	Flags      uint64 // spilled while the clock is read

	Logged uint64 // the bytes in the log
}

// The fields of Header, as operands.
var (
	spilledRAX   = inArea(0)
	lastTarget   = inArea(8)
	trapReason   = inArea(16)
	spilledRCX   = inArea(24)
	spilledR11   = inArea(32)
	total        = inArea(40)
	totalBefore  = inArea(48)
	systemTime   = inArea(56)
	spilledFlags = inArea(64)
	logged       = inArea(72)
)

// SlotSize is the size of the extra stack slot that a thread holds on its way into a landing pad or a function.
// See emit.go.
const SlotSize = 8

const (
	rax = x86.RAX
	rcx = x86.RCX
	rsp = x86.RSP
)
