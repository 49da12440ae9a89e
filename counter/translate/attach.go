//go:build linux && amd64

package translate

import (
	"fmt"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"tracker/counter/codecache"
)

func (e *translator) addThread(t *task) (err error) {
	if e.areas == nil {
		if e.areas, err = e.pool.takeAreas(); err != nil {
			return err
		}
	}
	const firstObservation = 400 * time.Millisecond
	t.regs.Gs_base = areasBase + codecache.GSOffset(t.index)
	t.translation = translatorState{
		overcounts: map[codecache.Overcount]uint64{}, started: time.Now(), interval: firstObservation,
	}
	t.translation.area, err = e.areas.At(t.index)
	if err != nil || t.space.cache == nil {
		return err
	}
	e.pool.addUsers(t.space.cache, +1)
	t.space.cache.Prepare(t.translation.area)
	if group := t.index / codecache.AreasPerGroup; !slices.Contains(t.space.groups, group) {
		t.space.groups = append(slices.Clip(t.space.groups), group)
		_, err = t.inject(emptyReturnCaches(group)...)
	}
	return err
}

// emptyReturnCaches are private to a process, since their entries are addresses in its code cache.
func emptyReturnCaches(groups ...int) (calls []call) {
	const size = codecache.GroupSize - codecache.ReturnCachesAt
	for _, group := range groups {
		addr := areasBase + uint64(group)*codecache.GroupSize + codecache.ReturnCachesAt
		calls = append(calls,
			mmapAnonymous(addr, size, readWrite, unix.MAP_FIXED|unix.MAP_NORESERVE),
			madvise(addr, size, unix.MADV_DONTDUMP))
	}
	return calls
}

// load maps the executable's code cache, read-only, with an empty lookup table.
func (e *translator) load(t *task) error {
	cache, err := e.pool.acquire(cacheKey{program{t.run.tool, t.space.executable}, t.run.images, t.run.mode()})
	if err != nil {
		return err
	}
	t.space.cache, t.space.attached = cache, nil
	cache.Reoptimize()
	cache.Prepare(t.translation.area)
	cacheFile, err := t.openTracerFD(cache.FD(), unix.O_RDONLY)
	if err != nil {
		return err
	}
	return e.mapAreas(t, slices.Concat(
		mmapShared(codecache.CodeBase, codecache.CodeSize, unix.PROT_READ|unix.PROT_EXEC, cacheFile, 0),
		mmapShared(tablesBase, codecache.TablesSize, unix.PROT_READ, cacheFile, codecache.CodeSize),
		[]call{{unix.SYS_CLOSE, cacheFile}, emptyTable(codecache.TableBase, codecache.TableSize)},
	)...)
}

// mapAreas gives a process of one thread the run's areas and an empty return cache, along with some other calls.
func (e *translator) mapAreas(t *task, others ...call) error {
	file, err := t.openTracerFD(e.areas.FD(), unix.O_RDWR)
	if err != nil {
		return err
	}
	t.space.groups = []int{t.index / codecache.AreasPerGroup}
	_, err = t.inject(slices.Concat(
		others,
		mmapShared(areasBase, codecache.AreasSize, readWrite, file, 0),
		[]call{{unix.SYS_CLOSE, file}},
		emptyReturnCaches(t.space.groups...),
	)...)
	return err
}

// openTracerFD opens one of the tracer's files in the task, and returns the task's descriptor.
func (t *task) openTracerFD(fd int, mode uint64) (uint64, error) {
	if err := poke(t, t.scratch(), fmt.Appendf(nil, "/proc/%d/fd/%d\x00", os.Getpid(), fd)); err != nil {
		return 0, err
	}
	taskFD, err := t.inject(call{unix.SYS_OPEN, t.scratch(), mode})
	if isInjectedError(err) {
		return 0, refuse("change user or root before the count starts, or "+usePerf,
			"it cannot open the code cache, perhaps after changing its user or root (%v)", err)
	}
	return taskFD, err
}

// mmapShared keeps the mapping out of core dumps, which would fill all its holes.
func mmapShared(addr, size, protection, fd, offset uint64) []call {
	return []call{
		{unix.SYS_MMAP, addr, size, protection, unix.MAP_SHARED | unix.MAP_FIXED, fd, offset},
		madvise(addr, size, unix.MADV_DONTDUMP),
	}
}

func emptyTable(addr, size uint64) call {
	return mmapAnonymous(addr, size, unix.PROT_READ, unix.MAP_FIXED|unix.MAP_NORESERVE)
}

// collect uses the registers of the thread's last stop.
func (e *translator) collect(t *task) {
	cache := t.space.cache
	if cache == nil || t.translation.area == nil {
		return
	}
	if !t.outsideEngine && codecache.Inside(t.regs.Rip) {
		t.subtract(cache.OvercountAtExit(t.regs.Rip, t.regs.Rax, t.translation.area.Header))
	}
	t.replay(codecache.Overcount{})
	if profile := t.run.profile; profile != nil {
		functions, allocations := cache.Functions(t.translation.area, t.translation.overcounts)
		profile.add(functions...)
		profile.allocations += allocations
		t.space.hasAllocator = t.space.hasAllocator || cache.HasAllocator(t.space.attached)
		clear(t.translation.overcounts)
	}
	t.counted += cache.Collect(t.translation.area)
	e.pool.addUsers(cache, -1)
}

func (e *translator) uncollected(t *task) uint64 { return t.translation.area.Total }

func (e *translator) close() {
	if e.areas != nil {
		e.pool.returnAreas(e.areas)
		e.areas = nil
	}
}

// moveToNewCache takes the only thread of a process out of a full cache. The thread's registers must hold the
// program's values.
func (e *translator) moveToNewCache(t *task) error {
	systemTime := t.translation.area.SystemTime
	e.collect(t)
	t.space.cache = nil
	t.translation.area.SystemTime = systemTime
	return e.load(t)
}

// attach maps a segment's part of the lookup table into the process, unless it is there already.
func (t *task) attach(segment codecache.Segment) (*codecache.Module, error) {
	s := t.space
	if i := slices.IndexFunc(s.attached, func(m *codecache.Module) bool { return m.Segment == segment }); i >= 0 {
		return s.attached[i], nil
	}
	t.noteCode(segment)
	module, err := s.cache.Module(segment, t)
	if err == nil && (t.run.profile != nil || t.run.stacks != nil) {
		err = s.cache.ReadSymbols(module, t.run.debugFolder, t.openSegment)
	}
	if err != nil {
		return nil, err
	}
	addr, size := module.TablePart()
	// With an old size of zero, mremap maps the same pages a second time.
	_, err = t.inject(mremapFixed(tablesBase+module.TableOffset, 0, size, addr))
	s.attached = append(s.attached, module)
	return module, err
}

// unmapped detaches the modules whose segments have been unmapped or changed.
func (e *translator) unmapped(t *task) error {
	var calls []call
	t.space.attached = slices.DeleteFunc(t.space.attached, func(m *codecache.Module) bool {
		segment, _ := t.space.codeAt(m.Start)
		if segment != m.Segment {
			calls = append(calls, emptyTable(m.TablePart()))
		}
		return segment != m.Segment
	})
	if calls != nil {
		calls = append(calls, emptyReturnCaches(t.space.groups...)...)
	}
	_, err := t.inject(calls...)
	return err
}
