package codecache

import (
	"golang.org/x/sys/unix"

	"tracker/counter/x86"
)

// counters describes the edge counters, in the order that they have in a thread's area.
type counters struct {
	weights     []int32 // instructions per count
	edges       list[int32, countedEdge]
	observed    []uint64 // summed over all threads so far
	total       uint64   // the weighted sum of observed
	optimizedAt uint64   // total at the last reoptimization
}

type countedEdge struct {
	from, to fragmentID
	byLookup bool
}

func (k *counters) reserve(a *arena) {
	k.weights = allocate[int32](a, maxCounters)[:0]
	k.observed = allocate[uint64](a, maxCounters)
	k.edges.reserve(a, maxCounters)
}

// addCounter returns a new counter in each thread's area, and its weight.
func (c *Cache) addCounter(e edge, to fragmentID) (counter x86.Mem, weight int32) {
	k := &c.counters
	weight = int32(c.wholeTrace(to).Instructions - c.traceAfter(e.from).Instructions)
	k.weights = append(k.weights, weight)
	k.edges.add(countedEdge{e.from, to, e.kind == lookupEdge})
	return inArea(int32(CountersAt + (len(k.weights)-1)*counterSize)), weight
}

// Prepare readies an area for a thread that is about to run from the cache.
func (c *Cache) Prepare(a *Area) {
	c.mu.Lock()
	used := CountersAt + len(c.counters.weights)*counterSize
	c.mu.Unlock()
	if a.resident {
		a.hugeUpTo = useHugePages(a.memory, a.hugeUpTo, used)
	}
}

// Collect returns the instructions that a thread has counted, adds its counters to the cache's profile, and clears
// its area. The thread must not be running.
func (c *Cache) Collect(a *Area) uint64 {
	instructions, used := c.observe(a)
	*a.Header = Header{}
	if a.resident || unix.Madvise(a.memory, unix.MADV_REMOVE) != nil {
		clear(a.counts[:used])
	}
	return instructions
}

// Observe adds the counters of a thread that may still be running to the cache's profile.
func (c *Cache) Observe(a *Area) {
	c.observe(a)
	c.Prepare(a)
}

func (c *Cache) observe(a *Area) (instructions uint64, used int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	k := &c.counters
	weights := k.weights
	counts, observed := a.counts[:len(weights)], k.observed[:len(weights)]
	for i, weight := range weights {
		observed[i] += counts[i]
		instructions += counts[i] * uint64(weight) // a negative weight wraps around
	}
	k.total += instructions
	return instructions, len(weights)
}

// SavedCounts are what an area held at one moment.
type SavedCounts struct {
	header Header
	counts []savedCount
}

type savedCount struct {
	index int
	count uint64
}

// Save copies the area of a stopped thread. The cache must not log.
func (c *Cache) Save(a *Area) SavedCounts {
	c.mu.Lock()
	defer c.mu.Unlock()
	saved := SavedCounts{header: *a.Header}
	for i, count := range a.counts[:len(c.counters.weights)] {
		if count != 0 {
			saved.counts = append(saved.counts, savedCount{i, count})
		}
	}
	return saved
}

// Restore fills the cleared area of a thread that runs from the same cache.
func (s SavedCounts) Restore(a *Area) {
	*a.Header = s.header
	for _, c := range s.counts {
		a.counts[c.index] = c.count
	}
}
