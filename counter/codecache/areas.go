package codecache

import (
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Areas is a file that holds the Area of each thread. A command's processes map it, and so does their tracer, which
// can therefore read a thread's counters even after the thread is killed.
type Areas struct {
	fd     int
	memory arena
	areas  []*Area
}

// MaxAreas is how many threads a command can have at once.
const MaxAreas = 1 << 12

// AreasSize is the size of the file, which has a hole wherever a process keeps return caches.
const AreasSize = MaxAreas / AreasPerGroup * GroupSize

func NewAreas() (*Areas, error) {
	fd, err := newMemfd("counters", AreasSize)
	if err == nil {
		err = seal(fd, 0)
	}
	if err != nil {
		return nil, fmt.Errorf("creating the counters: %w", err)
	}
	return &Areas{fd: fd}, nil
}

func (a *Areas) FD() int { return a.fd }

func (a *Areas) Close() error { return errors.Join(unix.Close(a.fd), a.memory.free()) }

// An Area is one thread's Header and edge counters.
type Area struct {
	*Header
	memory    []byte
	counts    []uint64
	log       []logRecord
	registers [len(loggedRegisters)][]registerPair
	replayed  int // how many of the records
	hugeUpTo  int
	resident  bool // its pages are kept for the next thread
}

// At returns the area at an index, which is at most one past the highest index so far.
func (a *Areas) At(index int) (*Area, error) {
	if index < len(a.areas) {
		return a.areas[index], nil
	}
	memory, err := a.memory.mapShared(a.fd, int64(areaOffset(index)), AreaSize)
	if err != nil {
		return nil, fmt.Errorf("mapping the counters: %w", err)
	}
	const usualThreads = 4
	area := &Area{
		Header: (*Header)(unsafe.Pointer(&memory[0])),
		counts: unsafe.Slice((*uint64)(unsafe.Pointer(&memory[CountersAt])), maxCounters),
		log:    unsafe.Slice((*logRecord)(unsafe.Pointer(&memory[logAt])), logSize/recordSize),
		memory: memory, resident: index < usualThreads,
	}
	for i := range area.registers {
		area.registers[i] = unsafe.Slice((*registerPair)(unsafe.Pointer(&memory[registersAt+i*logSize])), len(area.log))
	}
	a.areas = append(a.areas, area)
	return area, nil
}
