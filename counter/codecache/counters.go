package codecache

import "golang.org/x/sys/unix"

// counters describes each door's counter, in the order of a thread's area.
type counters struct {
	weights     []int32 // instructions per count
	edges       list[int32, countedEdge]
	observed    []uint64 // the counts of all threads so far
	total       uint64   // in instructions
	optimizedAt uint64   // the instructions that the current layout is based on
}

type countedEdge struct {
	from, to fragmentID
	byLookup bool
}

func (k *counters) reserve(a *arena) {
	k.weights, k.observed = allocate[int32](a, maxCounters)[:0], allocate[uint64](a, maxCounters)
	k.edges.reserve(a, maxCounters)
}

// addCounter gives the offset of a new counter in each thread's area, and its weight.
func (c *Cache) addCounter(d edge, to fragmentID) (offset, weight int32) {
	k := &c.counters
	left := c.fragments.at(c.fragments.at(d.from).next).traceLen
	weight = int32(c.fragments.at(to).traceLen - left)
	k.weights = append(k.weights, weight)
	k.edges.add(countedEdge{d.from, to, d.kind == lookupEdge})
	return int32(CountersAt + (len(k.weights)-1)*counterSize), weight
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

// Collect gives the instructions that a thread has counted, and clears its area.
// The thread must not be running. The cache learns from the counts.
func (c *Cache) Collect(a *Area) uint64 {
	instructions, used := c.observe(a)
	*a.Header = Header{}
	if a.resident || unix.Madvise(a.memory, unix.MADV_REMOVE) != nil {
		clear(a.counts[:used])
	}
	return instructions
}

// Observe lets the cache learn from a thread that may still be running.
func (c *Cache) Observe(a *Area) {
	c.observe(a)
	c.Prepare(a)
}

func (c *Cache) observe(a *Area) (instructions uint64, used int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	k := &c.counters
	weights := k.weights
	counts, seen := a.counts[:len(weights)], k.observed[:len(weights)]
	for i, weight := range weights {
		seen[i] += counts[i]
		instructions += counts[i] * uint64(weight) // a negative weight wraps around
	}
	k.total += instructions
	return instructions, len(weights)
}
