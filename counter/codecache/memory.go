package codecache

import (
	"errors"
	"unsafe"

	"golang.org/x/sys/unix"
)

// An arena allocates zeroed memory that costs nothing until it is touched, never moves, and is freed all at once.
// A compiler's cache has millions of records. On Go's heap they would be copied as they grow, and would let as
// much garbage pile up.
type arena struct {
	regions [][]byte
	err     error // of the first allocation that failed
}

// allocate returns n items, which must hold no pointers, or nil after an error.
func allocate[T any](a *arena, n int) []T {
	var item T
	size := n * int(unsafe.Sizeof(item))
	region, err := unix.Mmap(-1, 0, size, readWrite, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE)
	if err != nil {
		a.err = errors.Join(a.err, err)
		return nil
	}
	a.regions = append(a.regions, region)
	return unsafe.Slice((*T)(unsafe.Pointer(&region[0])), n)
}

func (a *arena) free() (err error) {
	for _, region := range a.regions {
		err = errors.Join(err, unix.Munmap(region))
	}
	a.regions = nil
	return err
}

const (
	hugePage  = 2 << 20
	readWrite = unix.PROT_READ | unix.PROT_WRITE
)

// mapShared maps part of a file for writing, aligned so that it can have huge pages.
func (a *arena) mapShared(fd int, offset int64, size int) ([]byte, error) {
	room, err := unix.Mmap(-1, 0, size+hugePage, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return nil, err
	}
	a.regions = append(a.regions, room)
	memory := room[-uintptr(unsafe.Pointer(&room[0]))%hugePage:][:size]
	_, err = unix.MmapPtr(fd, offset, unsafe.Pointer(&memory[0]), uintptr(size), readWrite,
		unix.MAP_SHARED|unix.MAP_FIXED)
	if err != nil {
		return nil, err
	}
	return memory, unix.Madvise(memory, unix.MADV_DONTDUMP)
}

// useHugePages backs shared memory with huge pages once enough of it is used, which saves each process most of its
// page faults. It has no effect before Linux 6.1. It returns the value of done for the next call.
func useHugePages(memory []byte, done, used int) int {
	for ; used > max(done, hugePage/4); done += hugePage {
		_ = unix.Madvise(memory[done:][:1], unix.MADV_POPULATE_WRITE) // MADV_COLLAPSE needs one resident page
		_ = unix.Madvise(memory[done:][:hugePage], unix.MADV_COLLAPSE)
	}
	return done
}

// newMemfd makes a sparse file in memory.
func newMemfd(name string, size int64) (int, error) {
	fd, err := unix.MemfdCreate(name, unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return -1, err
	}
	if err := unix.Ftruncate(fd, size); err != nil {
		unix.Close(fd)
		return -1, err
	}
	return fd, nil
}

// seal fixes a file's size for good, and adds the given seals.
func seal(fd, seals int) error {
	_, err := unix.FcntlInt(uintptr(fd), unix.F_ADD_SEALS, seals|unix.F_SEAL_SHRINK|unix.F_SEAL_GROW|unix.F_SEAL_SEAL)
	return err
}

// A list is an array in an arena that numbers its items from 1. ID 0 is a zero item that stands for "none".
type list[ID ~int32, T any] struct {
	items []T
	last  ID
}

func (l *list[ID, T]) reserve(a *arena, n int) { l.items = allocate[T](a, n) }

func (l *list[ID, T]) add(item T) ID {
	l.last++
	l.items[l.last] = item
	return l.last
}

func (l *list[ID, T]) at(id ID) *T { return &l.items[id] }

// fill is the share of the list's room that is used.
func (l *list[ID, T]) fill() float64 { return float64(l.last) / float64(len(l.items)) }
