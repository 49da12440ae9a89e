package codecache

import "io"

// A Seed is what a cache has learned, by file and offset, so that it holds wherever the files are mapped.
// It is a small part of the cache's size.
type Seed struct {
	// Instructions is how many its profile is of.
	Instructions uint64
	files        map[FileID]*fileSeed
}

type fileSeed struct {
	blocks  []seedBlock
	symbols *sharedSymbols // nil if the cache has not read them
}

type seedBlock struct {
	offset uint64
	blockProfile
}

// Observed is the number of instructions that the cache's profile is of.
func (c *Cache) Observed() uint64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.counters.total
}

// Seed returns what the cache has learned so far. The caller must Close it.
func (c *Cache) Seed() *Seed {
	c.mu.Lock()
	defer c.mu.Unlock()
	seed := &Seed{Instructions: c.counters.total, files: map[FileID]*fileSeed{}}
	for _, m := range c.modules {
		if seed.files[m.File] != nil {
			continue
		}
		seed.files[m.File] = &fileSeed{symbols: m.symbols}
		if m.symbols != nil {
			m.symbols.share()
		}
	}
	for id, p := range c.profile().blocks {
		if b := c.blocks.at(blockID(id)); p.runs > 0 && !b.external {
			m := c.modules[b.module]
			file := seed.files[m.File]
			file.blocks = append(file.blocks, seedBlock{m.fileOffset(b.addr), p})
		}
	}
	return seed
}

func (s *Seed) Close() {
	for _, file := range s.files {
		if file.symbols != nil {
			file.symbols.Close()
		}
	}
}

// SeedFrom has each new module start with all of its file's code that has run before, laid out by the seed's
// profile. That is several times faster than translating on demand.
func (c *Cache) SeedFrom(seed *Seed) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.seeds = map[FileID]*fileSeed{}
	for id, file := range seed.files {
		c.seeds[id] = new(*file)
		if file.symbols != nil {
			c.symbolFiles = append(c.symbolFiles, file.symbols.share())
		}
	}
	c.counters.optimizedAt = seed.Instructions
}

// plant translates the part of a seed that lies in a new module. Each block is planted once.
func (c *Cache) plant(s *fileSeed, m *Module, process io.ReaderAt) {
	m.symbols = s.symbols
	known := int(c.blocks.last + 1)
	seeded := &profile{blocks: make([]blockProfile, known, known+len(s.blocks))}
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
