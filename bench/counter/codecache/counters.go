package codecache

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

// addCounter gives the offset of a new counter in each thread's area.
func (c *Cache) addCounter(d door, to copyID) int32 {
	k := &c.counters
	left := c.copies.at(c.copies.at(d.from).next).ahead
	k.weights = append(k.weights, int32(c.copies.at(to).ahead-left))
	k.doors.add(countedDoor{d.from, to, d.kind == byLookup})
	return int32(CountersAt + (len(k.weights)-1)*counterSize)
}

// Counters is how many counters a thread's area has by now.
func (c *Cache) Counters() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.counters.weights)
}

// Instructions is what a thread's counters, from the first'th on, stand for.
// A part of them may stand for a negative number, which wraps around.
func (c *Cache) Instructions(first int, counts []uint64) (sum uint64) {
	c.mu.Lock()
	weights := c.counters.weights[first:][:len(counts)]
	c.mu.Unlock()
	for i, count := range counts {
		sum += count * uint64(weights[i])
	}
	return sum
}

// Observe adds a thread's counters, from the first'th on, to the profile.
// It affects only speed.
func (c *Cache) Observe(first int, counts []uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	k := &c.counters
	seen, weights := k.seen[first:][:len(counts)], k.weights[first:][:len(counts)]
	var sum uint64
	for i, count := range counts {
		seen[i] += count
		sum += count * uint64(weights[i])
	}
	k.total += sum
}
