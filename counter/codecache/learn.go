package codecache

// SeedFrom fills an empty cache with all that has run from another, laid out by
// its profile. That takes a fraction of the time that traps would.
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
	learned := &profile{blocks: make([]blockProfile, 1, other.blocks.last+1)}
	for id, p := range other.profile().blocks {
		if p.runs == 0 {
			continue
		}
		theirs := other.blocks.at(blockID(id))
		own := c.blockAt(c.modules[theirs.module], theirs.addr, nil)
		c.blocks.at(own).afterCall = theirs.afterCall
		learned.blocks = append(learned.blocks, p) // IDs follow one another
	}
	c.counters.optimizedAt = other.counters.total
	c.retranslate(learned)
	for _, m := range c.modules {
		m.seed = nil
	}
	return nil
}
