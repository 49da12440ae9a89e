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

// A list numbers its items from 1. ID 0 is a zero item that stands for "none".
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
