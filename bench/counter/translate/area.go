//go:build linux && amd64

package translate

import (
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"tracker/bench/counter/codecache"
)

type translatorState struct {
	started  time.Time
	interval time.Duration // from then until the counters are next observed
}

// area is the address of the task's counters.
func (t *task) area() uint64 { return areasBase + uint64(t.slot)*codecache.AreaSize }

// newArea points gs at the task's area, and gives the calls that clear it.
func (t *task) newArea() []call {
	t.regs.Gs_base = t.area()
	t.translation = translatorState{started: time.Now(), interval: firstObservation}
	calls := []call{
		mapZeros(t.area(), codecache.AreaSize, readWrite, unix.MAP_FIXED|unix.MAP_NORESERVE),
		advice(t.area(), codecache.AreaSize, unix.MADV_DONTFORK),
	}
	if t.space.cache.Counters()*8 > hugePage/8 {
		calls = append(calls, advice(t.area(), codecache.AreaSize, unix.MADV_HUGEPAGE))
	}
	return calls
}

func (e translator) executed(t *task) (uint64, error) {
	executed, err := t.readCounters()
	if codecache.Inside(t.regs.Rip) {
		executed -= t.space.cache.Locate(t.regs.Rip).Owed
	}
	return executed, err
}

// A window of counters stays in the CPU's cache while it is summed.
type window [16 << 10]uint64

var windows = sync.Pool{New: func() any { return new(window) }}

// readCounters gives the instructions that the task's counters stand for, and
// lets the cache learn from them.
func (t *task) readCounters() (executed uint64, err error) {
	cache, buffer := t.space.cache, windows.Get().(*window)
	defer windows.Put(buffer)
	for first, n := 0, cache.Counters(); first < n; first += len(buffer) {
		counts := buffer[:min(len(buffer), n-first)]
		bytes := unsafe.Slice((*byte)(unsafe.Pointer(&counts[0])), len(counts)*8)
		if _, err := t.ReadAt(bytes, int64(t.area())+codecache.CountersAt+int64(first)*8); err != nil {
			return 0, err
		}
		executed += cache.Instructions(first, counts)
		cache.Observe(first, counts)
	}
	cache.Reorganize()
	return executed, nil
}

const firstObservation = 400 * time.Millisecond

// observeNowAndThen lets a long process gain from its own profile.
func (t *task) observeNowAndThen() {
	if s := &t.translation; time.Since(s.started) > s.interval {
		s.interval = 4 * time.Since(s.started)
		_, _ = t.readCounters() // only speed depends on it
	}
}
