package codecache

import "golang.org/x/sys/unix"

// counters describes each door's counter, in the order of a thread's area.
type counters struct {
	weights []int32 // instructions per count
	doors   list[int32, countedDoor]
	seen    []uint64 // the counts of all threads so far
	total   uint64   // in instructions
	planned uint64   // the instructions that the current layout is based on
}

type countedDoor struct {
	from, to copyID
	byLookup bool
}

func (k *counters) reserve(a *arena) {
	k.weights, k.seen = allocate[int32](a, maxCounters)[:0], allocate[uint64](a, maxCounters)
	k.doors.reserve(a, maxCounters)
}

// addCounter gives the offset of a new counter in each thread's area, and its weight.
func (c *Cache) addCounter(d door, to copyID) (offset, weight int32) {
	k := &c.counters
	left := c.copies.at(c.copies.at(d.from).next).ahead
	weight = int32(c.copies.at(to).ahead - left)
	k.weights = append(k.weights, weight)
	k.doors.add(countedDoor{d.from, to, d.kind == byLookup})
	return int32(CountersAt + (len(k.weights)-1)*counterSize), weight
}

// Prepare readies an area for a thread that is about to run from the cache.
func (c *Cache) Prepare(a *Area) {
	c.mu.Lock()
	used := CountersAt + len(c.counters.weights)*counterSize
	c.mu.Unlock()
	if a.keep {
		a.hugeUpTo = useHugePages(a.memory, a.hugeUpTo, used)
	}
}

// Collect gives the instructions that a thread has counted, and clears its area.
// The thread must not be running. The cache learns from the counts.
func (c *Cache) Collect(a *Area) uint64 {
	instructions, used := c.observe(a)
	*a.Header = Header{}
	if a.keep || unix.Madvise(a.memory, unix.MADV_REMOVE) != nil {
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
	counts, seen := a.counts[:len(weights)], k.seen[:len(weights)]
	for i, weight := range weights {
		seen[i] += counts[i]
		instructions += counts[i] * uint64(weight) // a negative weight wraps around
	}
	k.total += instructions
	return instructions, len(weights)
}
