package codecache

// SeedFrom fills an empty cache with all the code that has run from another, laid out by the other's profile. That
// is several times faster than translating on demand.
func (c *Cache) SeedFrom(other *Cache) error {
	other.mu.Lock()
	defer other.mu.Unlock()
	for _, theirs := range other.modules {
		m, err := c.Module(theirs.Segment)
		if err != nil {
			return err
		}
		m.seed = theirs
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	seeded := &profile{blocks: make([]blockProfile, 1, other.blocks.last+1)}
	for id, p := range other.profile().blocks {
		if p.runs == 0 {
			continue
		}
		theirs := other.blocks.at(blockID(id))
		own := c.blockAt(c.modules[theirs.module], theirs.addr, nil)
		c.blocks.at(own).afterCall = theirs.afterCall
		seeded.blocks = append(seeded.blocks, p) // blockAt assigns consecutive IDs, so p lands at index own
	}
	c.counters.optimizedAt = other.counters.total
	c.retranslate(seeded)
	for _, m := range c.modules {
		m.seed = nil
	}
	return nil
}
