//go:build linux && amd64

package translate

import (
	"debug/elf"
	"encoding/binary"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"tracker/counter/codecache"
)

// libraryAlignment keeps a library in place when the one before it grows a little.
const libraryAlignment = 256 << 10

func sysMmap(t *task) error {
	addr, size, protection, flags := t.arg(0), roundUp(t.arg(1), pageSize), t.arg(2), t.arg(3)
	if flags&unix.MAP_32BIT != 0 {
		t.setArg(3, flags&^unix.MAP_32BIT)
	}
	m := mapping{executable: protection&unix.PROT_EXEC != 0}
	path := t.ProcPath(fmt.Sprint("fd/", int32(t.arg(4))))
	if flags&(unix.MAP_ANONYMOUS|unix.MAP_SHARED) == 0 && protection&unix.PROT_WRITE == 0 {
		file, err := fileID(path)
		m.File, m.Offset = file, t.arg(5)
		m.matchesFile = err == nil && !openForWriting(path)
	}
	if m.isCode() && m.File.Size != 0 { // devices have no size
		if err := t.checkISALevel(path); err != nil {
			return err
		}
	}
	if handled, err := t.shiftLibrary(m, path); handled {
		return err
	}
	t.space.skipHigh(addr, size)
	m.Start, m.End = addr, addr+size
	if flags&unix.MAP_FIXED != 0 {
		return t.changeMemory(addr, size, func() { t.space.insert(m) })
	}
	if flags&unix.MAP_FIXED_NOREPLACE != 0 {
		t.onReturn(func() {
			if t.regs.Rax == addr {
				t.space.insert(m)
			}
		})
		return nil
	}
	if addr != 0 && !reserved(addr, size) && addr >= codecache.ProgramEnd {
		return nil // the program chooses for itself
	}
	ok := false
	if flags&unix.MAP_32BIT != 0 || mayHoldCode(m, protection, flags, size, path) {
		addr, ok = t.space.findLow(size, libraryAlignment)
		t.space.lowFull = t.space.lowFull || !ok && m.matchesFile
		// A PROT_NONE mapping may not be for a library after all, so it must leave room for real ones.
		ok = ok && (protection != unix.PROT_NONE || addr >= codecache.ProgramEnd/2 || flags&unix.MAP_32BIT != 0)
	}
	if !ok {
		if high, ok := t.space.allocHigh(size); ok {
			t.setArg(0, high)
		}
		return nil
	}
	m.Start, m.End = addr, addr+size
	t.space.insert(m)
	t.setArg(0, addr)
	// A mere hint would be ignored: the kernel wants extra room to align a large file.
	t.setArg(3, t.arg(3)|unix.MAP_FIXED_NOREPLACE)
	t.onReturn(func() {
		if t.regs.Rax != addr {
			t.space.remove(m.Start, m.End)
		}
	})
	return nil
}

// openForWriting reads a descriptor's access mode from its link in /proc.
func openForWriting(link string) bool {
	info, err := os.Lstat(link)
	return err != nil || info.Mode()&unix.S_IWUSR != 0
}

// mayHoldCode recognises the first mapping that a loader makes for a library.
func mayHoldCode(m mapping, protection, flags, size uint64, path string) bool {
	if protection == unix.PROT_NONE && flags == unix.MAP_PRIVATE|unix.MAP_ANONYMOUS {
		return size < codecache.ProgramEnd/4 // glibc's reservation for a library aligned to more than a page
	}
	if !m.matchesFile || m.executable || flags&unix.MAP_DENYWRITE != 0 {
		return m.matchesFile
	}
	if m.Offset != 0 || m.File.Size == 0 { // devices have no size
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var header elf.Header64
	err = binary.Read(file, binary.LittleEndian, &header)
	return err == nil && string(header.Ident[:4]) == elf.ELFMAG && elf.Type(header.Type) == elf.ET_DYN
}

// reserved reports whether a range overlaps the counter's own memory.
func reserved(addr, size uint64) bool {
	overlaps := func(start, end uint64) bool { return addr < end && addr+size > start }
	return overlaps(codecache.CodeBase, codecache.TableBase+codecache.TableSize) || overlaps(injectBase, heapBase)
}

// changeMemory handles a call that changes the mappings in a range. It calls change to update the addressSpace,
// and detaches any module in the range once the call has returned.
func (t *task) changeMemory(addr, size uint64, change func()) error {
	if addr%pageSize != 0 || size == 0 || addr+size < addr {
		return nil // the call will fail
	}
	if reserved(addr, size) {
		return refuse("build it without sanitizers if it has any, or "+usePerf,
			"it needs the addresses at %#x, where the counter keeps its own memory", addr)
	}
	change()
	overlaps := func(m *codecache.Module) bool { return addr < m.End && addr+size > m.Start }
	if slices.ContainsFunc(t.space.attached, overlaps) {
		t.tryOnReturn(func() error { return t.run.engine.unmapped(t) })
	}
	return nil
}

func sysMunmap(t *task) error {
	addr, size := t.arg(0), roundUp(t.arg(1), pageSize)
	return t.changeMemory(addr, size, func() {
		// The range holds no code from now on, but another thread must not get it until the call returns.
		t.space.protect(addr, addr+size, unix.PROT_WRITE)
		if addr < codecache.ProgramEnd {
			t.onReturn(func() { t.space.remove(addr, addr+size) })
		}
	})
}

func sysMprotect(t *task) error {
	addr, size := t.arg(0), roundUp(t.arg(1), pageSize)
	if t.space.isShifted(addr) { // the loader protects the gaps between segments
		return t.returnValue(0)
	}
	return t.changeMemory(addr, size, func() { t.space.protect(addr, addr+size, t.arg(2)) })
}

func sysMremap(t *task) error {
	oldSize, size, flags, to := roundUp(t.arg(1), pageSize), roundUp(t.arg(2), pageSize), t.arg(3), t.arg(4)
	switch {
	case flags&unix.MREMAP_FIXED != 0:
		t.space.skipHigh(to, size)
		taken := mapping{Segment: codecache.Segment{Start: to, End: to + size}}
		if err := t.changeMemory(to, size, func() { t.space.insert(taken) }); err != nil {
			return err
		}
	case size <= oldSize && flags&unix.MREMAP_DONTUNMAP == 0:
		return nil
	default:
		// Allocate even if the mapping cannot move: growth in place also uses up addresses.
		to, ok := t.space.allocHigh(size)
		if !ok || flags&unix.MREMAP_MAYMOVE == 0 {
			return nil
		}
		t.setArg(3, flags|unix.MREMAP_FIXED)
		t.setArg(4, to)
	}
	return sysMunmap(t)
}

// sysBrk keeps the heap at heapBase: the kernel's own starts at a random address.
func sysBrk(t *task) error {
	const step = 16 * hugePage
	s := t.space
	size := t.arg(0) - heapBase
	var calls []call
	mapped := max(s.heapMapped, roundUp(size, step))
	kept := roundUp(size, pageSize)
	switch {
	case size < t.run.layout.heap, size > mapsBase-heapBase:
		return t.returnValue(heapBase + s.heapSize)
	case mapped > s.heapMapped:
		addr, more := heapBase+s.heapMapped, mapped-s.heapMapped
		calls = []call{mmapAnonymous(addr, more, readWrite, unix.MAP_FIXED_NOREPLACE)}
	case kept < s.heapSize:
		calls = []call{madvise(heapBase+kept, roundUp(s.heapSize, pageSize)-kept, unix.MADV_DONTNEED)}
	}
	if _, err := t.inject(calls...); err == nil {
		s.heapSize, s.heapMapped = size, mapped
	} else if !isInjectedError(err) {
		return err
	}
	return t.returnValue(heapBase + s.heapSize)
}
