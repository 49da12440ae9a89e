package codecache

import "tracker/counter/x86"

// A profile says how often each block ran. A nil profile is empty.
type profile struct {
	blocks []blockProfile
}

type blockProfile struct {
	runs, taken uint64
	lookups     uint64 // entries through the lookup table; zeroed once the block has a new landing pad
}

// reoptimizeFactor is how much the observed instructions must grow between reoptimizations.
const reoptimizeFactor = 8

// Reoptimize retranslates all the code that has run, if enough has been observed since the last time. The hot side
// of each branch then has no counter, and hot code is contiguous. Running threads switch to the new code at their
// next indirect branch.
func (c *Cache) Reoptimize() {
	c.mu.Lock()
	defer c.mu.Unlock()
	k := &c.counters
	if int64(k.total) >= int64(max(c.limits.Reoptimize, k.optimizedAt*reoptimizeFactor)) && !c.full() {
		k.optimizedAt = k.total
		c.retranslate(c.profile())
	}
}

// Generation changes with each reoptimization.
func (c *Cache) Generation() uint64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.counters.optimizedAt
}

func (c *Cache) retranslate(p *profile) {
	t := c.newBatch(nil, p)
	t.budget = 0
	for id, p := range t.profile.blocks {
		if b := c.blocks.at(blockID(id)); p.lookups > 0 {
			t.queue.push(edge{kind: lookupEdge, module: b.module, addr: b.addr, runs: p.lookups}, 0)
		}
	}
	t.finish()
}

// profile derives every block's runs from the edge counters, by conservation of flow.
func (c *Cache) profile() *profile {
	p := &profile{blocks: make([]blockProfile, c.blocks.last+1)}
	entered, left := make([]uint64, c.fragments.last+1), make([]uint64, c.fragments.last+1)
	follow := func(from, to fragmentID, count uint64) {
		entered[to] += count
		id := c.fragments.at(from).block
		if b := c.blocks.at(id); b.terminator.Kind == x86.Branch && b.target == c.blocks.at(c.fragments.at(to).block).addr {
			p.blocks[id].taken += count
		}
	}
	for i, count := range c.counters.observed[:len(c.counters.weights)] {
		if count == 0 {
			continue
		}
		e := c.counters.edges.at(int32(i + 1))
		follow(e.from, e.to, count)
		left[e.from] += count
		if e.byLookup {
			p.blocks[c.fragments.at(e.to).block].lookups += count
		}
	}
	for id := c.fragments.last; id > 0; id-- {
		if entered[id] == 0 {
			continue
		}
		f := c.fragments.at(id)
		p.blocks[f.block].runs += entered[id]
		// The counters of a running thread are not all read at one instant.
		follow(id, f.next, entered[id]-min(left[id], entered[id]))
	}
	return p
}

func (p *profile) of(id blockID) blockProfile {
	if p == nil || int(id) >= len(p.blocks) {
		return blockProfile{}
	}
	return p.blocks[id]
}

func (p *profile) runs(id blockID) uint64 { return p.of(id).runs }

func (p *profile) mostlyTaken(id blockID) bool { return p.of(id).taken > p.of(id).runs/2 }

// sideExitRuns is how often a branch went the less frequent way.
func (p *profile) sideExitRuns(id blockID) uint64 {
	b := p.of(id)
	return min(b.taken, b.runs-min(b.taken, b.runs))
}

// takePadRequest reports, only once, that a block needs a new landing pad.
func (p *profile) takePadRequest(id blockID) bool {
	if p.of(id).lookups == 0 {
		return false
	}
	p.blocks[id].lookups = 0
	return true
}
