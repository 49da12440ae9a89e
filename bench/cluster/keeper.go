package cluster

import (
	"io"
	"sync"
)

// A keeper shares things that are costly to open among jobs, and keeps the one
// that was asked for last even while no job has it.
type keeper[Thing io.Closer] struct {
	lock   sync.Mutex
	kept   map[string]*kept[Thing]
	newest *kept[Thing]
}

type kept[Thing io.Closer] struct {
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

// keep counts as one more user of an entry, until another takes its place.
func (k *keeper[Thing]) keep(entry *kept[Thing]) {
	k.lock.Lock()
	older := k.newest
	if k.newest = entry; entry != nil {
		entry.users++
	}
	k.lock.Unlock()
	if older != nil {
		k.release(older)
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
		thing.Close()
	}
}

// clear closes what is kept, once its users have released it.
func (k *keeper[Thing]) clear() { k.keep(nil) }
