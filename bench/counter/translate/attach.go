//go:build linux && amd64

package translate

import (
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"tracker/bench/counter/codecache"
)

// load maps the executable's code cache, read-only, with an empty lookup table.
func (e translator) load(t *task) (err error) {
	s := t.space
	if s.cache, err = e.caches.acquire(s.executable); err != nil {
		return err
	}
	if err := poke(t, t.scratch(), fmt.Appendf(nil, "/proc/%d/fd/%d\x00", os.Getpid(), s.cache.FD())); err != nil {
		return err
	}
	fd, err := t.inject(call{unix.SYS_OPEN, t.scratch(), unix.O_RDONLY})
	if isInjectedError(err) {
		return refuse("it cannot open the code cache, perhaps after changing its user or root (%v)", err)
	} else if err != nil {
		return err
	}
	const shared = unix.MAP_SHARED | unix.MAP_FIXED
	_, err = t.inject(append(t.newArea(),
		call{unix.SYS_MMAP, codecache.CodeBase, codecache.CodeSize, unix.PROT_READ | unix.PROT_EXEC, shared, fd},
		call{unix.SYS_MMAP, tablesBase, codecache.TablesSize, unix.PROT_READ, shared, fd, codecache.CodeSize},
		call{unix.SYS_CLOSE, fd},
		emptyTable(codecache.TableBase, codecache.TableSize))...)
	return err
}

func emptyTable(addr, size uint64) call {
	return mapZeros(addr, size, unix.PROT_READ, unix.MAP_FIXED|unix.MAP_NORESERVE)
}

func (e translator) adopt(t *task, forked bool) error {
	if forked {
		e.caches.share(t.space.cache, +1)
	}
	_, err := t.inject(t.newArea()...)
	return err
}

func (e translator) release(s *space) {
	if s.cache != nil {
		e.caches.share(s.cache, -1)
	}
	s.cache, s.attached = nil, nil
}

// moveToNewCache takes the only thread of a process out of a cache that is
// full. Its registers are the program's.
func (e translator) moveToNewCache(t *task) error {
	executed, err := t.readCounters()
	if err != nil {
		return err
	}
	t.counted += executed
	e.release(t.space)
	return e.load(t)
}

// attach makes sure that the process can look up the code of a segment.
func (t *task) attach(segment codecache.Segment) (*codecache.Module, error) {
	s := t.space
	if i := slices.IndexFunc(s.attached, func(m *codecache.Module) bool { return m.Segment == segment }); i >= 0 {
		return s.attached[i], nil
	}
	module, err := s.cache.Module(segment)
	if err != nil {
		return nil, err
	}
	addr, size := module.TablePart()
	// With an old size of zero, mremap maps the same pages a second time.
	_, err = t.inject(call{unix.SYS_MREMAP, tablesBase + module.TableOffset, 0, size, unix.MREMAP_MAYMOVE | unix.MREMAP_FIXED, addr})
	s.attached = append(s.attached, module)
	return module, err
}

// unmapped detaches the modules whose segments are no longer as they were.
func (e translator) unmapped(t *task) error {
	var calls []call
	t.space.attached = slices.DeleteFunc(t.space.attached, func(m *codecache.Module) bool {
		segment, _ := t.space.code(m.Start)
		if segment != m.Segment {
			calls = append(calls, emptyTable(m.TablePart()))
		}
		return segment != m.Segment
	})
	_, err := t.inject(calls...)
	return err
}
