package cluster

import (
	"slices"
	"sync"
)

// A refCache shares reference-counted values that are costly to open. It keeps
// the most recently used ones open even while no job holds them.
type refCache[V any] struct {
	free func(V) error

	lock    sync.Mutex
	entries map[string]*cacheEntry[V]
	recent  []*cacheEntry[V] // newest first; each holds one reference
}

// A run alternates between two sides.
const recentEntries = 2

type cacheEntry[V any] struct {
	key  string
	open func() (V, error)
	refs int
}

// acquire returns the value for a key, opening it if need be. On success the caller must call release.
func (c *refCache[V]) acquire(key string, open func() (V, error)) (value V, release func(), err error) {
	c.lock.Lock()
	if c.entries == nil {
		c.entries = map[string]*cacheEntry[V]{}
	}
	entry := c.entries[key]
	if entry == nil {
		entry = &cacheEntry[V]{key: key, open: sync.OnceValues(open)}
		c.entries[key] = entry
	}
	entry.refs++
	c.lock.Unlock()

	if value, err = entry.open(); err != nil {
		c.release(entry)
		return value, nil, err
	}
	c.markRecent(entry)
	return value, func() { c.release(entry) }, nil
}

func (c *refCache[V]) markRecent(entry *cacheEntry[V]) {
	c.lock.Lock()
	if i := slices.Index(c.recent, entry); i >= 0 {
		c.recent = slices.Delete(c.recent, i, i+1)
	} else {
		entry.refs++
	}
	c.recent = slices.Insert(c.recent, 0, entry)
	c.lock.Unlock()
	c.trim(recentEntries)
}

// trim drops all but the n most recent entries. Each is freed on its last release.
func (c *refCache[V]) trim(n int) {
	c.lock.Lock()
	n = min(n, len(c.recent))
	older := slices.Clone(c.recent[n:])
	c.recent = c.recent[:n]
	c.lock.Unlock()
	for _, entry := range older {
		c.release(entry)
	}
}

func (c *refCache[V]) release(entry *cacheEntry[V]) {
	c.lock.Lock()
	entry.refs--
	unused := entry.refs == 0
	if unused {
		delete(c.entries, entry.key)
	}
	c.lock.Unlock()
	if value, err := entry.open(); unused && err == nil {
		c.free(value)
	}
}
