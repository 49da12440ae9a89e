//go:build linux && amd64

package translate

import (
	"debug/elf"
	"encoding/binary"
	"io"
	"math/bits"
	"os"
	"slices"

	"tracker/counter/codecache"
)

// checkISALevel refuses a file that is marked as needing a higher x86-64 level than the CPU model's. The loader would
// reject the file, and nobody wants the count of that failure. link is a path by which the tracer can open the file.
func (t *task) checkISALevel(link string) error {
	file, err := os.Open(link)
	if err != nil {
		return nil // it may be execute-only
	}
	defer file.Close()
	level := neededISALevel(file)
	if level <= int(t.run.model) {
		return nil
	}
	path, _ := os.Readlink(ownLink(file))
	refusal := refuse(usePerf, "%s needs an x86-64-v%d CPU, and this counter shows it an x86-64-v%d one",
		path, level, t.run.model)
	if level == int(v3) {
		refusal.Remedy = "use --counter " + NameV3
		refusal.Instead = NameV3
		refusal.Untouched = t.Thread == t.run.tree.Root && t.execs == 0 && t.space.onlyLoaderRan()
	}
	return refusal
}

func (s *addressSpace) onlyLoaderRan() bool {
	return !slices.ContainsFunc(s.attached, func(m *codecache.Module) bool { return m.File != s.loader })
}

// neededISALevel is the x86-64 level in a file's GNU property note, or 0. It runs for every command, so unlike
// debug/elf it reads only the program headers and notes.
func neededISALevel(file io.ReaderAt) int {
	read := func(at, size uint64, into any) bool {
		return binary.Read(io.NewSectionReader(file, int64(at), int64(size)), binary.LittleEndian, into) == nil
	}
	var header elf.Header64
	if !read(0, pageSize, &header) || string(header.Ident[:5]) != elf.ELFMAG+string(byte(elf.ELFCLASS64)) {
		return 0
	}
	segments := make([]elf.Prog64, header.Phnum)
	if !read(header.Phoff, uint64(binary.Size(segments)), segments) {
		return 0
	}
	for _, s := range segments {
		if elf.ProgType(s.Type) != elf.PT_NOTE || s.Align != 8 { // property notes are 8-byte aligned, and few others are
			continue
		}
		notes := make([]byte, min(s.Filesz, pageSize))
		if !read(s.Off, s.Filesz, notes) {
			continue
		}
		if level := levelInProperties(gnuProperties(notes)); level != 0 {
			return level
		}
	}
	return 0
}

func word(data []byte, index int) uint64 { return uint64(binary.LittleEndian.Uint32(data[4*index:])) }

// gnuProperties finds the content of the property note among notes that are aligned to 8 bytes.
func gnuProperties(notes []byte) []byte {
	const headerSize, propertyNote = 12, 5
	for len(notes) >= headerSize {
		nameEnd := headerSize + word(notes, 0)
		start := roundUp(nameEnd, 8)
		end := start + roundUp(word(notes, 1), 8)
		if end > uint64(len(notes)) {
			break
		}
		if word(notes, 2) == propertyNote && string(notes[headerSize:nameEnd]) == "GNU\x00" {
			return notes[start:end]
		}
		notes = notes[end:]
	}
	return nil
}

func levelInProperties(properties []byte) int {
	const headerSize, levelsNeeded = 8, 0xc000_8002 // a bit for each level, from the baseline up
	for len(properties) > headerSize {
		if word(properties, 0) == levelsNeeded {
			return bits.Len64(word(properties, 2))
		}
		properties = properties[min(headerSize+roundUp(word(properties, 1), 8), uint64(len(properties))):]
	}
	return 0
}
