//go:build linux && amd64

package translate

import (
	"errors"
	"slices"
	"sync"

	"tracker/counter/codecache"
	"tracker/counter/stacks"
)

// A pool keeps one code cache for each executable that has run recently. It also keeps the counter areas of
// finished runs, whose pages the next run can reuse.
type pool struct {
	mu     sync.Mutex
	limits codecache.Limits
	caches []*sharedCache // the least recently used first
	areas  []*codecache.Areas
	table  *stacks.Table // of the logged caches
	images []*layoutImages
}

// A cacheKey says which runs have their code at the same addresses.
type cacheKey struct {
	executable codecache.FileID
	images     *layoutImages // nil in the usual place
}

type sharedCache struct {
	*codecache.Cache
	key   cacheKey
	users int
	// A superseded cache is dropped once it is idle. Plain runs usually come first, so a cache of another mode
	// supersedes the plain one that seeded it, unless that was seeded too: then both are evidently in use.
	superseded, seeded bool
}

// Idle caches are dropped beyond these bounds, which fit the tools of a build: a shell, a compiler and a linker.
const (
	maxIdleCaches = 64
	maxIdleCode   = 128 << 20
)

func (p *pool) acquire(key cacheKey, mode codecache.Mode) (*sharedCache, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	defer p.dropSuperseded()
	if i := p.find(key, mode); i >= 0 {
		c := p.caches[i]
		c.users++
		c.superseded = false
		p.caches = append(slices.Delete(p.caches, i, i+1), c)
		return c, nil
	}
	defer p.evict()
	cache, err := codecache.New(p.limits, mode)
	if err != nil {
		return nil, err
	}
	c := &sharedCache{Cache: cache, key: key, users: 1}
	// A large seed would make the new cache full at once.
	i := p.find(cacheKey{executable: key.executable},
		codecache.Plain, codecache.Clocked, codecache.Logged, codecache.HeapLogged)
	if i >= 0 && p.caches[i].Size() < p.limits.Code/2 {
		seed := p.caches[i]
		c.SeedFrom(seed.Cache)
		seed.superseded = seed.Mode() == codecache.Plain && !seed.seeded && key.images == nil
		c.seeded = true
	}
	p.caches = append(p.caches, c)
	return c, nil
}

func (p *pool) find(key cacheKey, modes ...codecache.Mode) int {
	return slices.IndexFunc(p.caches, func(c *sharedCache) bool {
		return c.key == key && slices.Contains(modes, c.Mode()) && !c.Full()
	})
}

func (p *pool) addUsers(c *sharedCache, users int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	c.users += users
}

func (p *pool) dropSuperseded() {
	p.caches = slices.DeleteFunc(p.caches, func(c *sharedCache) bool {
		dropped := c.superseded && c.users == 0
		if dropped {
			c.Close()
		}
		return dropped
	})
}

func (p *pool) evict() {
	idle, code := 0, 0
	for i := len(p.caches) - 1; i >= 0; i-- {
		c := p.caches[i]
		if c.users > 0 {
			continue
		}
		if size := c.Size(); !c.Full() && idle < maxIdleCaches && code+size <= maxIdleCode {
			idle++
			code += size
			continue
		}
		c.Close()
		p.caches = slices.Delete(p.caches, i, i+1)
	}
}

// takeImages returns a layout's images. Layouts come one after another, so it drops the idle ones with their caches.
func (p *pool) takeImages(layout int) *layoutImages {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.dropImages(func(l *layoutImages) bool { return l.users == 0 && l.layout != layout })
	i := slices.IndexFunc(p.images, func(l *layoutImages) bool { return l.layout == layout })
	if i < 0 {
		i = len(p.images)
		p.images = append(p.images, &layoutImages{layout: layout, byFile: map[codecache.FileID]*shiftedImage{}})
	}
	p.images[i].users++
	return p.images[i]
}

func (p *pool) returnImages(l *layoutImages) {
	p.mu.Lock()
	defer p.mu.Unlock()
	l.users--
}

func (p *pool) dropImages(unwanted func(*layoutImages) bool) {
	p.images = slices.DeleteFunc(p.images, func(l *layoutImages) bool {
		if !unwanted(l) {
			return false
		}
		l.close()
		for _, c := range p.caches {
			c.superseded = c.superseded || c.key.images == l
		}
		return true
	})
	p.dropSuperseded()
}

func (p *pool) stackTable() *stacks.Table {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.table == nil {
		p.table = stacks.NewTable()
	}
	return p.table
}

func (p *pool) takeAreas() (*codecache.Areas, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.areas) == 0 {
		return codecache.NewAreas()
	}
	areas := p.areas[0]
	p.areas = p.areas[1:]
	return areas, nil
}

func (p *pool) returnAreas(areas *codecache.Areas) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.areas = append(p.areas, areas)
}

func (p *pool) flush() (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.dropImages(func(*layoutImages) bool { return true })
	for _, c := range p.caches {
		err = errors.Join(err, c.Close())
	}
	for _, areas := range p.areas {
		err = errors.Join(err, areas.Close())
	}
	p.caches, p.areas, p.table = nil, nil, nil
	return err
}
