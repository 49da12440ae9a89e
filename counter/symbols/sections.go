package symbols

import (
	"debug/elf"
	"encoding/binary"
	"io"
	"iter"
)

// codeSections are the sections of a file that hold instructions.
type codeSections []*elf.Section

func codeSectionsOf(file *elf.File) (sections codeSections) {
	for _, s := range file.Sections {
		if s.Flags&elf.SHF_EXECINSTR != 0 && s.Type != elf.SHT_NOBITS {
			sections = append(sections, s)
		}
	}
	return sections
}

// holding returns nil for an address that is not code.
func (sections codeSections) holding(address uint64) *elf.Section {
	for _, s := range sections {
		if address-s.Addr < s.Size {
			return s
		}
	}
	return nil
}

// offsets returns where some code is in the file, unless it is empty or not within one section.
func (sections codeSections) offsets(address, size uint64) (span, bool) {
	s := sections.holding(address)
	if s == nil || size > s.Size-(address-s.Addr) {
		return span{}, false
	}
	start := s.Offset + address - s.Addr
	return span{start, start + size}, start+size > start
}

// address is the reverse of offsets.
func (sections codeSections) address(offset uint64) uint64 {
	for _, s := range sections {
		if offset-s.Offset < s.Size {
			return s.Addr + offset - s.Offset
		}
	}
	return 0
}

// dataOf returns nil for a section that is nil or damaged.
func dataOf(section *elf.Section) []byte {
	if section == nil {
		return nil
	}
	data, _ := section.Data()
	return data
}

// piecesOf yields the whole records of a section, some at a time in one buffer.
func piecesOf(section *elf.Section, recordSize int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		const records = 2048
		content, buffer := section.Open(), make([]byte, records*recordSize)
		for {
			n, err := io.ReadFull(content, buffer)
			if !yield(buffer[:n-n%recordSize]) || err != nil {
				return
			}
		}
	}
}

type relocation struct {
	address, addend uint64
	kind            elf.R_X86_64
	symbol          int // in .dynsym
}

// relocations yields those that the loader applies.
func relocations(file *elf.File) iter.Seq[relocation] {
	const size = 24
	le := binary.LittleEndian
	return func(yield func(relocation) bool) {
		for _, section := range file.Sections {
			if section.Type != elf.SHT_RELA || section.Flags&elf.SHF_ALLOC == 0 {
				continue
			}
			for data := range piecesOf(section, size) {
				for ; len(data) > 0; data = data[size:] {
					info := le.Uint64(data[8:])
					kind, symbol := elf.R_X86_64(elf.R_TYPE64(info)), int(elf.R_SYM64(info))
					if !yield(relocation{le.Uint64(data), le.Uint64(data[16:]), kind, symbol}) {
						return
					}
				}
			}
		}
	}
}
