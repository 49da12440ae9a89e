package codecache

import (
	"errors"
	"unsafe"

	"golang.org/x/sys/unix"
)

// An arena hands out memory that is zero, costs nothing until it is used, never
// moves and is freed all at once. A compiler's cache has millions of records; on
// Go's heap they would be copied as they grow, and let as much garbage pile up.
type arena struct {
	regions [][]byte
	err     error // of the first allocation that failed
}

// allocate gives n items, which must hold no pointers, or nil after an error.
func allocate[T any](a *arena, n int) []T {
	var item T
	size := n * int(unsafe.Sizeof(item))
	region, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE)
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

const hugePage = 2 << 20

// mapShared maps part of a file for writing, aligned so that it can have huge pages.
func (a *arena) mapShared(fd int, offset int64, size int) ([]byte, error) {
	room, err := unix.Mmap(-1, 0, size+hugePage, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return nil, err
	}
	a.regions = append(a.regions, room)
	memory := room[-uintptr(unsafe.Pointer(&room[0]))%hugePage:][:size]
	if _, err := unix.MmapPtr(fd, offset, unsafe.Pointer(&memory[0]), uintptr(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_FIXED); err != nil {
		return nil, err
	}
	return memory, unix.Madvise(memory, unix.MADV_DONTDUMP)
}

// useHugePages backs shared memory with huge pages once enough of it is used,
// which saves each process most of its page faults. Kernels before 6.1 decline.
// It gives how far that is done, for the next call.
func useHugePages(memory []byte, done, used int) int {
	for ; used > max(done, hugePage/4); done += hugePage {
		_ = unix.Madvise(memory[done:][:1], unix.MADV_POPULATE_WRITE) // there must be a page to start from
		_ = unix.Madvise(memory[done:][:hugePage], unix.MADV_COLLAPSE)
	}
	return done
}

// newMemfd makes a file in memory, which takes up only what is written to it.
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

// seal fixes a file's size for good, and forbids what else is given.
func seal(fd, forbidden int) error {
	_, err := unix.FcntlInt(uintptr(fd), unix.F_ADD_SEALS, forbidden|unix.F_SEAL_SHRINK|unix.F_SEAL_GROW|unix.F_SEAL_SEAL)
	return err
}
