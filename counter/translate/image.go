//go:build linux && amd64

package translate

import (
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"tracker/counter/codecache"
)

// A shiftedImage is the memory image of an ELF file, moved by a part of a page.
type shiftedImage struct {
	original, copy *os.File
	offset         uint64 // of the file's first byte from an aligned address; the copy has only the part within a page
	size           uint64
	parts          []imagePart // in order; a later one replaces any page that it shares
}

// An imagePart is the pages of one loadable segment.
type imagePart struct {
	start, end uint64 // in the copy
	fileOffset uint64 // of start, as in codecache.Segment
	protection uint64
}

// newShiftedImage returns nil for a file that cannot be shifted. It takes ownership of the file.
func newShiftedImage(original *os.File, random *rand.Rand) (*shiftedImage, error) {
	image := &shiftedImage{original: original}
	segments, alignment := loadableSegments(original)
	const tries = 16
	for try := 0; segments != nil && image.parts == nil && try < tries; try++ {
		image.offset = random.Uint64N(libraryAlignment) &^ (alignment - 1)
		image.parts = shiftedParts(segments, image.offset%pageSize)
	}
	if image.parts == nil {
		return nil, original.Close()
	}
	image.size = image.parts[len(image.parts)-1].end
	if err := image.write(segments); err != nil {
		return nil, errors.Join(fmt.Errorf("copying a program's code for a layout run: %w", err), image.close())
	}
	return image, nil
}

// loadableSegments also returns the alignment that the code may rely on. It returns nil for a file that has fixed
// addresses, or does not state its alignment.
func loadableSegments(content io.ReaderAt) (segments []*elf.Prog, alignment uint64) {
	file, err := elf.NewFile(content)
	if err != nil || file.Type != elf.ET_DYN || len(file.Sections) == 0 {
		return nil, 0
	}
	alignment = 16 // of SSE operands
	for _, section := range file.Sections {
		if section.Flags&elf.SHF_ALLOC != 0 && section.Flags&elf.SHF_EXECINSTR == 0 {
			alignment = max(alignment, section.Addralign)
		}
	}
	segments = slices.DeleteFunc(file.Progs, func(p *elf.Prog) bool { return p.Type != elf.PT_LOAD })
	if len(segments) == 0 || segments[0].Vaddr != 0 || segments[0].Off != 0 {
		return nil, 0
	}
	return segments, alignment
}

// shiftedParts returns nil for no shift, or for one that would put two segments on a page that they cannot share.
func shiftedParts(segments []*elf.Prog, shift uint64) (parts []imagePart) {
	if shift == 0 {
		return nil
	}
	var clearedEnd uint64 // a loader may clear the rest of the page on which a segment's zeros begin
	for _, s := range segments {
		if s.Vaddr+shift < clearedEnd {
			return nil
		}
		if s.Memsz > s.Filesz {
			clearedEnd = roundUp(s.Vaddr+shift+s.Filesz, pageSize)
		}
		start := (s.Vaddr + shift) &^ (pageSize - 1)
		part := imagePart{
			start: start, end: roundUp(s.Vaddr+shift+s.Memsz, pageSize),
			fileOffset: s.Off - (s.Vaddr + shift - start), protection: protectionOf(s.Flags),
		}
		if n := len(parts); n > 0 && parts[n-1].end > part.start {
			last := &parts[n-1]
			const both = unix.PROT_WRITE | unix.PROT_EXEC
			if (last.protection|part.protection)&both == both {
				return nil
			}
			if last.protection&^part.protection != 0 { // the shared page needs the earlier segment's protection
				part.fileOffset += last.end - part.start
				part.start = last.end
			}
		}
		if part.start < part.end {
			parts = append(parts, part)
		}
	}
	return parts
}

func protectionOf(flags elf.ProgFlag) uint64 {
	protection := uint64(unix.PROT_READ)
	if flags&elf.PF_W != 0 {
		protection |= unix.PROT_WRITE
	}
	if flags&elf.PF_X != 0 {
		protection |= unix.PROT_EXEC
	}
	return protection
}

func (image *shiftedImage) write(segments []*elf.Prog) error {
	fd, err := unix.MemfdCreate("shifted-image", unix.MFD_CLOEXEC)
	if err != nil {
		return err
	}
	image.copy = os.NewFile(uintptr(fd), "shifted-image")
	if err := image.copy.Truncate(int64(image.size)); err != nil {
		return err
	}
	buffer := make([]byte, 256<<10)
	for _, s := range segments {
		at := io.NewOffsetWriter(image.copy, int64(s.Vaddr+image.offset%pageSize))
		if _, err := io.CopyBuffer(at, s.Open(), buffer); err != nil {
			return err
		}
	}
	return nil
}

func (image *shiftedImage) close() error {
	image.copy.Close() // it is nil after a failure
	return image.original.Close()
}

// layoutImages are the shifted images of one layout, which its runs share.
type layoutImages struct {
	layout int
	users  int // guarded by the pool

	mu     sync.Mutex
	byFile map[codecache.FileID]*shiftedImage // nil for a file that cannot be shifted
}

// of finds or makes the image of the file at link.
func (l *layoutImages) of(link string, file codecache.FileID) (*shiftedImage, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if image, known := l.byFile[file]; known {
		return image, nil
	}
	original, err := os.Open(link)
	if err != nil {
		return nil, nil // it may be execute-only
	}
	image, err := newShiftedImage(original, rand.New(rand.NewPCG(uint64(l.layout), 0)))
	if err == nil {
		l.byFile[file] = image
	}
	return image, err
}

func (l *layoutImages) close() {
	for _, image := range l.byFile {
		if image != nil {
			image.close()
		}
	}
}
