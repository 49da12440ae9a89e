//go:build linux && amd64

package translate

import (
	"errors"
	"slices"

	"golang.org/x/sys/unix"
)

// A process's memory falls only at a few system calls and at its end, so its peak is the most that its page tables
// hold just before one of those. The kernel's own peak is approximate, and includes files and the counter's memory.

// A peakMemory is the most private memory that any one process of a run has had, in bytes.
type peakMemory struct {
	bytes   uint64
	unknown bool // a reading is missing
}

func (p peakMemory) result() *uint64 {
	if p.unknown {
		return nil
	}
	return &p.bytes
}

func pagesAt(addr, size uint64) span { return span{addr, addr + roundUp(size, pageSize)} }

// discarded returns the addresses whose pages the task's system call may free.
func (t *task) discarded() []span {
	switch t.regs.Orig_rax {
	case unix.SYS_MUNMAP:
		return []span{pagesAt(t.arg(0), t.arg(1))}
	case unix.SYS_MMAP:
		if t.arg(3)&unix.MAP_FIXED != 0 {
			return []span{pagesAt(t.arg(0), t.arg(1))}
		}
	case unix.SYS_MADVISE:
		const guardInstall = 102
		switch int32(t.arg(2)) {
		case unix.MADV_DONTNEED, unix.MADV_DONTNEED_LOCKED, unix.MADV_FREE, guardInstall:
			return []span{pagesAt(t.arg(0), t.arg(1))}
		}
	case unix.SYS_MREMAP:
		tail := span{pagesAt(t.arg(0), t.arg(2)).end, pagesAt(t.arg(0), t.arg(1)).end}
		if t.arg(3)&unix.MREMAP_FIXED != 0 {
			return []span{tail, pagesAt(t.arg(4), t.arg(2))}
		}
		return []span{tail}
	case unix.SYS_BRK:
		if t.arg(0) >= heapBase {
			return []span{{roundUp(t.arg(0), pageSize), pagesAt(heapBase, t.space.heapSize).end}}
		}
	}
	return nil
}

// readMemoryBeforeCall takes a reading if the task's system call may lower its process's memory.
func (t *task) readMemoryBeforeCall() error {
	switch t.regs.Orig_rax {
	case unix.SYS_EXIT_GROUP, unix.SYS_EXECVE, unix.SYS_EXECVEAT:
		return t.readMemoryAtEnd()
	}
	defer t.forgetInheritedPages()
	for _, s := range t.discarded() {
		if s.end <= s.start || t.space.neverWritable(s) {
			continue
		}
		pages, err := t.anonymousPages(s)
		if err == nil && pages == (pageCounts{}) {
			continue
		}
		if err := t.readMemory(); err != nil {
			return err
		}
		if err == nil {
			t.lowerBound(s, pages.own*pageSize)
		}
		break
	}
	return nil
}

// forgetInheritedPages is for a call that may free or move one of them.
func (t *task) forgetInheritedPages() {
	changed := t.discarded()
	if t.regs.Orig_rax == unix.SYS_MREMAP {
		changed = append(changed, pagesAt(t.arg(0), t.arg(1)))
	}
	if slices.ContainsFunc(changed, t.space.inherited.overlaps) {
		t.space.inherited = nil
	}
}

// lowerBound takes the memory in a span off the bound, if the call frees all of it.
func (t *task) lowerBound(s span, bytes uint64) {
	lower := func() { t.space.bound.bytes -= min(t.space.bound.bytes, bytes) }
	switch {
	case t.space.bound.faults == 0:
	case t.regs.Orig_rax == unix.SYS_BRK && t.arg(0) >= heapBase+t.run.layout.heap:
		lower()
	case t.regs.Orig_rax == unix.SYS_MUNMAP && s.start >= mapsBase && s.end <= mapsEnd:
		t.onReturn(func() {
			if t.regs.Rax == 0 {
				lower()
			}
		})
	}
}

// readMemoryAtExit takes the last reading of a process that ends by a signal, or one thread at a time.
func (t *task) readMemoryAtExit() error {
	t.exiting = true
	if t.regs.Orig_rax == unix.SYS_EXIT_GROUP && t.space.readAtEnd {
		return nil
	}
	for _, other := range t.run.tasks {
		if other.space == t.space && !other.exiting {
			return nil
		}
	}
	return t.readMemoryAtEnd()
}

func (t *task) readMemoryAtEnd() error {
	err := t.readMemory()
	t.space.readAtEnd = t.space.readAtEnd || err == nil
	return err
}

func (t *task) readMemory() error {
	peak := &t.run.peak
	if peak.unknown || t.space.bound.isWithin(t, peak.bytes) {
		return nil
	}
	private, err := t.privateMemory()
	if errors.Is(err, unix.ESRCH) {
		return err
	}
	private -= min(private, t.run.layout.stack&^(pageSize-1)) // the padding that moves the stack
	// The count stands without a peak, as for a process that hides its page tables.
	peak.bytes, peak.unknown = max(peak.bytes, private), err != nil
	t.space.bound = t.newMemoryBound(private)
	return nil
}
