//go:build linux && amd64

package translate

import (
	"errors"
	"slices"
	"sync"

	"tracker/counter/codecache"
	"tracker/counter/stacks"
)

// A pool keeps one code cache for each program that has run recently. It also keeps the counter areas of
// finished runs, whose pages the next run can reuse.
type pool struct {
	mu        sync.Mutex
	limits    codecache.Limits
	largeCode int
	caches    []*sharedCache // the least recently used first
	seeds     []programSeed  // likewise
	made      map[cacheKey]int
	areas     []*codecache.Areas
	table     *stacks.Table // of the logged caches
	images    []*layoutImages

	startups startups
}

// A program is an executable, and the Tool of the command that ran it.
type program struct {
	tool       string
	executable codecache.FileID
}

// A cacheKey says which runs can share their translated code.
type cacheKey struct {
	program
	images *layoutImages // nil in the usual place
	mode   codecache.Mode
}

type sharedCache struct {
	*codecache.Cache
	key        cacheKey
	users      int
	superseded bool // it is dropped once it is idle
	passedOver int  // how many caches have been made since it was acquired
}

// Idle caches are dropped beyond these bounds, which fit the tools of a build: a shell, a compiler and a linker.
const (
	maxIdleCaches = 64
	maxIdleCode   = 128 << 20
)

// A cache with this much code is a compiler's, and takes several times as much memory in all.
const largeCode = 4 << 20

func (p *pool) acquire(key cacheKey) (*sharedCache, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	defer p.dropSuperseded()
	if i := slices.IndexFunc(p.caches, func(c *sharedCache) bool { return c.key == key && !c.Full() }); i >= 0 {
		c := p.caches[i]
		c.users++
		c.superseded, c.passedOver = false, 0
		p.caches = append(slices.Delete(p.caches, i, i+1), c)
		return c, nil
	}
	defer p.evict()
	cache, err := codecache.New(p.limits, key.mode)
	if err != nil {
		return nil, err
	}
	for _, other := range p.caches {
		if other.key.program == key.program {
			p.keepSeed(other)
		}
		// Work comes one tool, mode and layout after another. A cache that had to be made again shows otherwise,
		// and so is kept for longer each time.
		if other.passedOver++; other.Size() > p.largeCode && other.passedOver >= p.made[other.key] {
			other.superseded = true
		}
	}
	if i := p.findSeed(key.program); i >= 0 {
		cache.SeedFrom(p.seeds[i].Seed)
	}
	if p.made == nil {
		p.made = map[cacheKey]int{}
	}
	p.made[key]++
	c := &sharedCache{Cache: cache, key: key, users: 1}
	p.caches = append(p.caches, c)
	return c, nil
}

// reacquire is acquire for one particular cache, and reports whether that is still to be used.
func (p *pool) reacquire(c *sharedCache) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !slices.Contains(p.caches, c) || c.Full() {
		return false
	}
	c.users++
	c.superseded, c.passedOver = false, 0
	p.dropSuperseded()
	return true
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
			p.keepSeed(c)
			p.close(c)
		}
		return dropped
	})
}

func (p *pool) close(c *sharedCache) error {
	p.startups.endAllIn(c)
	return c.Close()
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
		p.close(c)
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
	if l == nil {
		return
	}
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
	for _, c := range p.caches {
		err = errors.Join(err, p.close(c))
	}
	for _, l := range p.images {
		l.close()
	}
	for _, seed := range p.seeds {
		seed.Close()
	}
	p.startups.forget()
	for _, areas := range p.areas {
		err = errors.Join(err, areas.Close())
	}
	p.caches, p.seeds, p.made, p.areas, p.table, p.images = nil, nil, nil, nil, nil, nil
	return err
}
