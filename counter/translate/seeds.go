//go:build linux && amd64

package translate

import (
	"slices"

	"tracker/counter/codecache"
)

// A programSeed starts the program's later caches: those of other modes and layouts, and one that was dropped.
type programSeed struct {
	program
	*codecache.Seed
}

// maxSeeds is enough for a compiler and a linker on both sides of a comparison.
const maxSeeds = 4

func (p *pool) findSeed(of program) int {
	return slices.IndexFunc(p.seeds, func(s programSeed) bool { return s.program == of })
}

// keepSeed takes a cache's seed, unless its program has one that is nearly as good.
func (p *pool) keepSeed(c *sharedCache) {
	if c.Size() >= p.limits.Code/2 { // its seed would make a new cache full at once
		return
	}
	if i := p.findSeed(c.key.program); i >= 0 {
		old := p.seeds[i]
		p.seeds = slices.Delete(p.seeds, i, i+1)
		if c.Observed()/2 <= old.Instructions {
			p.seeds = append(p.seeds, old)
			return
		}
		defer old.Close()
	}
	if len(p.seeds) == maxSeeds {
		p.seeds[0].Close()
		p.seeds = slices.Delete(p.seeds, 0, 1)
	}
	p.seeds = append(p.seeds, programSeed{c.key.program, c.Seed()})
}
