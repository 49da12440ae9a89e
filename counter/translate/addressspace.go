//go:build linux && amd64

package translate

import (
	"fmt"
	"slices"

	"golang.org/x/sys/unix"

	"tracker/counter/codecache"
	"tracker/counter/heap"
)

// An addressSpace is the tracer's model of one process's memory.
type addressSpace struct {
	executable codecache.FileID
	loader     codecache.FileID // zero if it has none
	threads    int
	low        []mapping // those below codecache.ProgramEnd, in order
	highUsed   uint64    // how much from mapsBase on has been allocated
	lowFull    bool      // a library has found no room below codecache.ProgramEnd
	heapSize   uint64    // the program's break, relative to heapBase
	heapMapped uint64
	shifted    []placedImage
	forked     bool    // it may share pages with another process
	inherited  pageSet // if not nil, the only pages that it shares with another process
	bound      memoryBound
	readAtEnd  bool // its memory was read at an exit or an exec

	hasAllocator bool       // a profile has found one
	heap         *heap.Heap // nil unless the command asks for it

	cache    *sharedCache
	attached []*codecache.Module // those whose part of the table is mapped
	groups   []int               // of areas, whose return caches are mapped
}

type mapping struct {
	codecache.Segment
	matchesFile bool // a private file mapping that has never been writable
	executable  bool
}

func (m mapping) isCode() bool { return m.matchesFile && m.executable }

func fileID(path string) (codecache.FileID, error) {
	var stat unix.Stat_t
	if err := unix.Stat(path, &stat); err != nil {
		return codecache.FileID{}, fmt.Errorf("%s: %w", path, err)
	}
	return idOf(&stat), nil
}

func idOf(stat *unix.Stat_t) codecache.FileID {
	return codecache.FileID{Device: stat.Dev, Inode: stat.Ino, Size: stat.Size, Modified: stat.Mtim, Changed: stat.Ctim}
}

func (s *addressSpace) fork() *addressSpace {
	s.forked, s.inherited = true, nil
	return s.copy()
}

func (s *addressSpace) copy() *addressSpace {
	child := *s
	child.threads, child.readAtEnd = 0, false
	child.low = slices.Clone(s.low)
	child.attached = slices.Clone(s.attached)
	return &child
}

// codeAt finds the translatable segment that holds addr.
func (s *addressSpace) codeAt(addr uint64) (codecache.Segment, bool) {
	i := slices.IndexFunc(s.low, func(m mapping) bool { return m.Contains(addr) && m.isCode() })
	if i < 0 {
		return codecache.Segment{}, false
	}
	return s.low[i].Segment, true
}

// split cuts mappings so that low[from:to] are just those from start to end.
func (s *addressSpace) split(start, end uint64) (from, to int) {
	cutAt := func(addr uint64) int {
		i, _ := slices.BinarySearchFunc(s.low, addr, func(m mapping, addr uint64) int {
			if m.End <= addr {
				return -1
			}
			return 1
		})
		if i == len(s.low) || s.low[i].Start >= addr {
			return i
		}
		upper := s.low[i]
		upper.Offset += addr - upper.Start
		upper.Start = addr
		s.low[i].End = addr
		s.low = slices.Insert(s.low, i+1, upper)
		return i + 1
	}
	from = cutAt(start)
	return from, cutAt(end)
}

func (s *addressSpace) remove(start, end uint64) (at int) {
	from, to := s.split(start, end)
	s.low = slices.Delete(s.low, from, to)
	return from
}

func (s *addressSpace) insert(m mapping) {
	if m.End <= codecache.ProgramEnd && m.Start < m.End {
		at := s.remove(m.Start, m.End)
		s.low = slices.Insert(s.low, at, m)
	}
}

func (s *addressSpace) protect(start, end, protection uint64) {
	from, to := s.split(start, end)
	for i := from; i < to; i++ {
		m := &s.low[i]
		m.matchesFile = m.matchesFile && protection&unix.PROT_WRITE == 0
		m.executable = protection&unix.PROT_EXEC != 0
	}
}

// findLow finds the highest free range below codecache.ProgramEnd. The lowest addresses stay free for a non-PIE
// executable, which a loader may yet map.
func (s *addressSpace) findLow(size, alignment uint64) (addr uint64, ok bool) {
	end := uint64(codecache.ProgramEnd)
	for _, m := range slices.Backward(s.low) {
		if size > end || m.End <= (end-size)&^(alignment-1) {
			break
		}
		end = m.Start
	}
	addr = (end - size) &^ (alignment - 1)
	return addr, size <= end && addr >= hugePage
}

// skipHigh keeps allocHigh clear of a range that the program has chosen for itself.
func (s *addressSpace) skipHigh(addr, size uint64) {
	if addr < mapsEnd && addr+size > mapsBase+s.highUsed {
		s.highUsed = min(addr+size, mapsEnd) - mapsBase
	}
}

// allocHigh is a bump allocator for data. There are enough addresses never to reuse one, so the tracer need not
// track munmap there.
func (s *addressSpace) allocHigh(size uint64) (addr uint64, ok bool) {
	addr = mapsBase + s.highUsed
	if size >= hugePage {
		addr = roundUp(addr, hugePage)
	}
	if size > mapsEnd-addr {
		return 0, false
	}
	s.highUsed = addr + size - mapsBase
	return addr, true
}
