//go:build linux && amd64

package translate

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"tracker/counter/codecache"
	"tracker/counter/heap"
)

// followHeap gives the task its part in its process's heap. A child starts with an empty one.
func (t *task) followHeap() {
	if t.space.threads == 1 {
		t.space.heap = heap.New()
	}
	t.shadow.Heap = t.space.heap.NewThread(t.shadow.Stack, writtenPages{t})
}

// replayHeap replays the other threads of the process too, since one that waits may hold blocks that are not yet seen.
func (t *task) replayHeap(over codecache.Overcount) {
	var others []*task
	for _, other := range t.run.byIndex {
		sibling := other != nil && other != t && other.space == t.space
		if sibling && other.translation.area != nil && other.translation.area.Advanced() {
			others = append(others, other)
		}
	}
	t.shadow.Heap.CatchUp(len(others) == 0, func() {
		for _, other := range others {
			t.space.cache.ReplayRunning(other.translation.area, other.shadow)
		}
		t.space.cache.Replay(t.translation.area, over, t.shadow)
	})
	if largest := t.run.largestHeap; largest == nil || t.space.heap.Peak() > largest.Peak() {
		t.run.largestHeap = t.space.heap
	}
}

// reportCallToHeap comes before a system call's rule, which may change the arguments.
func (t *task) reportCallToHeap() {
	thread := t.shadow.Heap
	if thread == nil {
		return
	}
	// What lies below ProgramEnd is static data, which the loader maps and does not hold.
	mapsOnSuccess := func(size uint64, unmapped span) {
		t.onReturn(func() {
			if mapped := pagesAt(t.regs.Rax, size); int64(mapped.start) >= codecache.ProgramEnd {
				thread.Unmap(unmapped.start, unmapped.end)
				thread.Map(mapped.start, mapped.end)
			}
		})
	}
	switch t.regs.Orig_rax {
	case unix.SYS_MMAP:
		if t.arg(3)&unix.MAP_ANONYMOUS != 0 || t.arg(2)&unix.PROT_WRITE != 0 {
			mapsOnSuccess(t.arg(1), span{})
		}
	case unix.SYS_MREMAP:
		mapsOnSuccess(t.arg(2), pagesAt(t.arg(0), t.arg(1)))
	case unix.SYS_MUNMAP, unix.SYS_MADVISE, unix.SYS_BRK:
	case unix.SYS_EXIT, unix.SYS_EXIT_GROUP, unix.SYS_EXECVE, unix.SYS_EXECVEAT:
	default:
		return
	}
	t.replay(codecache.Overcount{})
	for _, s := range t.discarded() {
		if t.regs.Orig_rax == unix.SYS_MADVISE {
			thread.Discard()
		} else {
			thread.Unmap(s.start, s.end)
		}
	}
	if t.regs.Orig_rax == unix.SYS_BRK && t.arg(0) <= mapsBase {
		thread.Map(pagesAt(heapBase, t.space.heapSize).end, roundUp(t.arg(0), pageSize))
	}
}

type writtenPages struct{ *task }

// Total is far quicker than privateMemory. Before Linux 6.16 it may be off by some pages for each CPU.
func (p writtenPages) Total() uint64 {
	var size, resident, shared uint64
	statm, _ := os.ReadFile(p.ProcPath("statm"))
	if _, err := fmt.Sscan(string(statm), &size, &resident, &shared); err != nil {
		return 0
	}
	return (resident - shared) * pageSize
}

func (p writtenPages) Within(start, end uint64) (bytes uint64) {
	const part, largest = 1 << 30, 16 << 30 // a reservation beyond that is too slow to look through
	if end-start > largest {
		return 0
	}
	for start &^= pageSize - 1; start < end; start += part {
		pages, _ := p.anonymousPages(span{start, min(start+part, roundUp(end, pageSize))})
		bytes += pages.own * pageSize
	}
	return bytes
}
