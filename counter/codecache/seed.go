package codecache

import "io"

// A seed is what another cache has learned of one file, by offset, so that it holds wherever the file is mapped.
type seed struct {
	blocks  []seedBlock
	symbols *sharedSymbols // nil if the other cache has not read them
}

type seedBlock struct {
	offset uint64
	blockProfile
}

// SeedFrom has each new module start with all of its file's code that has run from another cache, laid out by the
// other's profile. That is several times faster than translating on demand.
func (c *Cache) SeedFrom(other *Cache) {
	other.mu.Lock()
	defer other.mu.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.seeds = map[FileID]*seed{}
	for _, m := range other.modules {
		if c.seeds[m.File] != nil {
			continue
		}
		c.seeds[m.File] = &seed{symbols: m.symbols}
		if m.symbols != nil {
			c.symbolFiles = append(c.symbolFiles, m.symbols.share())
		}
	}
	for id, p := range other.profile().blocks {
		if b := other.blocks.at(blockID(id)); p.runs > 0 && !b.external {
			m := other.modules[b.module]
			s := c.seeds[m.File]
			s.blocks = append(s.blocks, seedBlock{m.fileOffset(b.addr), p})
		}
	}
	c.counters.optimizedAt = other.counters.total
}

// plant translates the part of a seed that lies in a new module. Each block is planted once.
func (c *Cache) plant(s *seed, m *Module, process io.ReaderAt) {
	m.symbols = s.symbols
	seeded := &profile{blocks: make([]blockProfile, c.blocks.last+1)}
	var elsewhere []seedBlock
	for _, theirs := range s.blocks {
		addr := theirs.offset - m.Offset + m.Start
		if !m.Contains(addr) {
			elsewhere = append(elsewhere, theirs)
			continue
		}
		// blockAt assigns consecutive IDs to the blocks that it decodes.
		if own := c.blockAt(m, uint32(addr), process); int(own) == len(seeded.blocks) {
			seeded.blocks = append(seeded.blocks, theirs.blockProfile)
		}
	}
	s.blocks = elsewhere
	c.retranslate(seeded)
}
