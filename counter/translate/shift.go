//go:build linux && amd64

package translate

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"tracker/counter/codecache"
)

// A rebuild moves code and static data within their pages, which mmap cannot do. So a layout maps a shifted copy of
// each position-independent file, and gives the loader a base address that is not a multiple of the page size.

// A placedImage is a shifted image in an address space.
type placedImage struct {
	*shiftedImage
	start uint64 // of its first page
}

func (p placedImage) contains(addr uint64) bool { return addr >= p.start && addr < p.start+p.size }

// mapShifted maps a shifted image of the file at link, and returns the address of the file's first byte.
// It returns 0 if the run's layout leaves code in place, or the file cannot be shifted.
func (t *task) mapShifted(link string, file codecache.FileID) (base uint64, err error) {
	if t.run.images == nil {
		return 0, nil
	}
	image, err := t.run.images.of(link, file)
	if image == nil {
		return 0, err
	}
	room, ok := t.space.findLow(image.size+libraryAlignment, libraryAlignment)
	if !ok {
		return 0, nil
	}
	placed := placedImage{image, room + image.offset&^(pageSize-1)}
	fd, err := t.openTracerFD(int(image.copy.Fd()), unix.O_RDONLY)
	if err != nil {
		return 0, err
	}
	var calls []call
	for _, part := range image.parts {
		start, size := placed.start+part.start, part.end-part.start
		calls = append(calls,
			call{unix.SYS_MMAP, start, size, part.protection, unix.MAP_PRIVATE | unix.MAP_FIXED, fd, part.start})
		t.space.insert(mapping{
			Segment:     codecache.Segment{File: file, Offset: part.fileOffset, Start: start, End: start + size},
			matchesFile: part.protection&unix.PROT_WRITE == 0,
			executable:  part.protection&unix.PROT_EXEC != 0,
		})
	}
	if _, err := t.inject(append(calls, call{unix.SYS_CLOSE, fd})...); err != nil {
		return 0, err
	}
	t.space.shifted = append(slices.Clip(t.space.shifted), placed)
	return room + image.offset, nil
}

// shiftLibrary answers the calls by which glibc's loader maps a file. The first maps all of a shifted image, so the
// later ones have nothing to do. It reports false for any other call.
func (t *task) shiftLibrary(m mapping, link string) (handled bool, err error) {
	addr, flags := t.arg(0), t.arg(3)
	switch {
	case flags == unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_FIXED && t.space.isLoading(addr):
		// The image has its zeros, and their last page may now hold the start of the next segment.
		return true, t.returnValue(addr)
	case flags&unix.MAP_DENYWRITE == 0:
		return false, nil
	case flags&unix.MAP_FIXED != 0 && t.space.isShifted(addr):
		return true, t.returnValue(addr)
	case addr != 0 || m.Offset != 0 || !m.matchesFile:
		return false, nil
	}
	base, err := t.mapShifted(link, m.File)
	if base == 0 {
		return err != nil, err
	}
	return true, t.returnValue(base)
}

// isLoading reports an address in the latest shifted image, if none of its code has run yet.
func (s *addressSpace) isLoading(addr uint64) bool {
	if len(s.shifted) == 0 {
		return false
	}
	latest := s.shifted[len(s.shifted)-1]
	ran := func(m *codecache.Module) bool { return latest.contains(m.Start) }
	return latest.contains(addr) && !slices.ContainsFunc(s.attached, ran)
}

// isShifted reports an address that would start a page, if its image were not shifted.
func (s *addressSpace) isShifted(addr uint64) bool {
	return slices.ContainsFunc(s.shifted, func(p placedImage) bool {
		return p.contains(addr) && addr%pageSize == p.offset%pageSize
	})
}

// imageAt returns the shifted image that a segment is part of, or nil.
func (s *addressSpace) imageAt(segment codecache.Segment) *shiftedImage {
	if i := slices.IndexFunc(s.shifted, func(p placedImage) bool { return p.contains(segment.Start) }); i >= 0 {
		return s.shifted[i].shiftedImage
	}
	return nil
}

// openOriginal is openSegment for a shifted image.
func (image *shiftedImage) openOriginal() (path string, file *os.File, err error) {
	link := ownLink(image.original)
	if path, err = os.Readlink(link); err != nil {
		return "", nil, err
	}
	file, err = os.Open(link)
	return strings.TrimSuffix(path, " (deleted)"), file, err
}

// ownLink is the path in /proc of one of the tracer's files.
func ownLink(file *os.File) string { return fmt.Sprint("/proc/self/fd/", file.Fd()) }

// noteCode records a segment that the run executes.
func (t *task) noteCode(segment codecache.Segment) {
	t.run.ranUnshifted = t.run.ranUnshifted || t.space.imageAt(segment) == nil
}
