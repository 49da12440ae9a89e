package cluster

import (
	"slices"
	"sync"
)

// A refCache shares things that are costly to open among jobs, and keeps those
// that were asked for last even while no job has them.
type refCache[Thing any] struct {
	free func(Thing) error

	lock    sync.Mutex
	entries map[string]*cacheEntry[Thing]
	recent  []*cacheEntry[Thing] // each counts as one more user; the newest is first
}

// A run goes back and forth between two sides.
const recentEntries = 2

type cacheEntry[Thing any] struct {
	key  string
	open func() (Thing, error)
	refs int
}

// acquire returns the thing of this key, and opens it if need be. Unless it fails, the caller calls release.
func (k *refCache[Thing]) acquire(key string, open func() (Thing, error)) (thing Thing, release func(), err error) {
	k.lock.Lock()
	if k.entries == nil {
		k.entries = map[string]*cacheEntry[Thing]{}
	}
	entry := k.entries[key]
	if entry == nil {
		entry = &cacheEntry[Thing]{key: key, open: sync.OnceValues(open)}
		k.entries[key] = entry
	}
	entry.refs++
	k.lock.Unlock()

	if thing, err = entry.open(); err != nil {
		k.release(entry)
		return thing, nil, err
	}
	k.markRecent(entry)
	return thing, func() { k.release(entry) }, nil
}

func (k *refCache[Thing]) markRecent(entry *cacheEntry[Thing]) {
	k.lock.Lock()
	if i := slices.Index(k.recent, entry); i >= 0 {
		k.recent = slices.Delete(k.recent, i, i+1)
	} else {
		entry.refs++
	}
	k.recent = slices.Insert(k.recent, 0, entry)
	k.lock.Unlock()
	k.trim(recentEntries)
}

// trim gives up all but the n newest. Each closes once its users have released it.
func (k *refCache[Thing]) trim(n int) {
	k.lock.Lock()
	n = min(n, len(k.recent))
	older := slices.Clone(k.recent[n:])
	k.recent = k.recent[:n]
	k.lock.Unlock()
	for _, entry := range older {
		k.release(entry)
	}
}

func (k *refCache[Thing]) release(entry *cacheEntry[Thing]) {
	k.lock.Lock()
	entry.refs--
	unused := entry.refs == 0
	if unused {
		delete(k.entries, entry.key)
	}
	k.lock.Unlock()
	if thing, err := entry.open(); unused && err == nil {
		k.free(thing)
	}
}
