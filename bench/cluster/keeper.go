package cluster

import (
	"slices"
	"sync"
)

// A keeper shares things that are costly to open among jobs, and keeps those
// that were asked for last even while no job has them.
type keeper[Thing any] struct {
	free func(Thing) error

	lock   sync.Mutex
	kept   map[string]*kept[Thing]
	recent []*kept[Thing] // each counts as one more user; the newest is first
}

// A run goes back and forth between two sides.
const keptUnused = 2

type kept[Thing any] struct {
	key   string
	open  func() (Thing, error)
	users int
}

// take returns the thing of this key, and opens it if need be. Unless it fails, the caller calls release.
func (k *keeper[Thing]) take(key string, open func() (Thing, error)) (thing Thing, release func(), err error) {
	k.lock.Lock()
	if k.kept == nil {
		k.kept = map[string]*kept[Thing]{}
	}
	entry := k.kept[key]
	if entry == nil {
		entry = &kept[Thing]{key: key, open: sync.OnceValues(open)}
		k.kept[key] = entry
	}
	entry.users++
	k.lock.Unlock()

	if thing, err = entry.open(); err != nil {
		k.release(entry)
		return thing, nil, err
	}
	k.keep(entry)
	return thing, func() { k.release(entry) }, nil
}

func (k *keeper[Thing]) keep(entry *kept[Thing]) {
	k.lock.Lock()
	if i := slices.Index(k.recent, entry); i >= 0 {
		k.recent = slices.Delete(k.recent, i, i+1)
	} else {
		entry.users++
	}
	k.recent = slices.Insert(k.recent, 0, entry)
	k.lock.Unlock()
	k.trim(keptUnused)
}

// trim gives up all but the n newest. Each closes once its users have released it.
func (k *keeper[Thing]) trim(n int) {
	k.lock.Lock()
	n = min(n, len(k.recent))
	older := slices.Clone(k.recent[n:])
	k.recent = k.recent[:n]
	k.lock.Unlock()
	for _, entry := range older {
		k.release(entry)
	}
}

func (k *keeper[Thing]) release(entry *kept[Thing]) {
	k.lock.Lock()
	entry.users--
	unused := entry.users == 0
	if unused {
		delete(k.kept, entry.key)
	}
	k.lock.Unlock()
	if thing, err := entry.open(); unused && err == nil {
		k.free(thing)
	}
}
