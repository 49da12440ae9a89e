//go:build linux && amd64

package translate

import (
	"errors"
	"slices"
	"sync"

	"tracker/bench/counter/codecache"
)

// A cachePool keeps one code cache for each executable that has run lately.
type cachePool struct {
	mu     sync.Mutex
	limits codecache.Limits
	caches []*sharedCache // the least recently used first
}

type sharedCache struct {
	*codecache.Cache
	executable codecache.FileID
	users      int
}

// Idle caches are dropped beyond these bounds, which hold a shell, a driver, a
// compiler and a linker, or two builds of opt.
const (
	maxIdleCaches = 64
	maxIdleCode   = 160 << 20
)

func (p *cachePool) acquire(executable codecache.FileID) (*sharedCache, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, c := range p.caches {
		if c.executable == executable && !c.Full() {
			c.users++
			p.caches = append(slices.Delete(p.caches, i, i+1), c)
			return c, nil
		}
	}
	p.evict()
	cache, err := codecache.New(p.limits)
	if err != nil {
		return nil, err
	}
	c := &sharedCache{Cache: cache, executable: executable, users: 1}
	p.caches = append(p.caches, c)
	return c, nil
}

func (p *cachePool) share(c *sharedCache, users int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	c.users += users
}

func (p *cachePool) evict() {
	idle, code := 0, 0
	for i := len(p.caches) - 1; i >= 0; i-- {
		c := p.caches[i]
		if c.users > 0 {
			continue
		}
		if size := c.Size(); !c.Full() && idle < maxIdleCaches && code+size <= maxIdleCode {
			idle, code = idle+1, code+size
			continue
		}
		c.Close()
		p.caches = slices.Delete(p.caches, i, i+1)
	}
}

func (p *cachePool) close() (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.caches {
		err = errors.Join(err, c.Close())
	}
	p.caches = nil
	return err
}
