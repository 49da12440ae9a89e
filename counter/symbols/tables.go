package symbols

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"math"
	"slices"
	"strings"
)

// holders are the tables that point to unnamed functions.
type holders struct {
	origins    []origin
	byFunction multimap // indexes into origins
}

// readHolders finds the unnamed functions that no code refers to, because a table does: virtual functions,
// static constructors and the entry point.
func readHolders(u *unnamedCode) holders {
	file, h := u.file.elf, holders{byFunction: newMultimap(len(u.functions))}
	begin := func(kind originKind, name []byte) { h.origins = append(h.origins, origin{kind, name}) }
	add := func(address uint64) {
		if i, ok := u.callers.functionAt(address); ok {
			h.byFunction.add(i, len(h.origins)-1)
		}
	}
	// gold keeps .data.rel.ro.local apart.
	constants, constructors := readPointers(file, ".data.rel.ro"), readPointers(file, ".init_array")
	relocate(file, slices.Concat(constants, constructors))
	begin(startup, []byte("the entry point"))
	add(file.Entry)
	begin(startup, []byte("a static constructor"))
	for _, section := range constructors {
		for _, address := range section.words {
			add(address)
		}
	}
	// A virtual table is an offset that is not positive, the address of the class's type_info, and the functions.
	// The second word of a type_info is the address of its name.
	isFunction := func(word uint64) bool { return word == imported || u.file.sections.holding(word) != nil }
	buffer := make([]byte, 1024)
	for _, section := range constants {
		for words, i := section.words, 1; i+1 < len(words); i++ {
			name := constants.at(words[i] + 8)
			if name == nil || int64(words[i-1]) > 0 || !isFunction(words[i+1]) {
				continue
			}
			if class := readTypeName(file, *name, buffer); class != nil {
				begin(virtualTable, bytes.Clone(class))
				for ; i+1 < len(words) && isFunction(words[i+1]); i++ {
					add(words[i+1])
				}
			}
		}
	}
	return h
}

// pointers are some sections, read as words.
type pointers []wordSection

type wordSection struct {
	address uint64
	words   []uint64
}

// imported stands for an address in another file.
const imported = math.MaxInt64

// readPointers reads the sections whose names have a prefix.
func readPointers(file *elf.File, prefix string) (p pointers) {
	for _, section := range file.Sections {
		if strings.HasPrefix(section.Name, prefix) {
			const plausible = 64 << 20 // a damaged header can give any size
			words := make([]uint64, 0, min(section.Size, plausible)/8)
			for data := range piecesOf(section, 8) {
				for ; len(data) > 0; data = data[8:] {
					words = append(words, binary.LittleEndian.Uint64(data))
				}
			}
			p = append(p, wordSection{section.Addr, words})
		}
	}
	return p
}

// at returns nil for an address outside the sections.
func (p pointers) at(address uint64) *uint64 {
	for _, section := range p {
		if i := (address - section.address) / 8; i < uint64(len(section.words)) {
			return &section.words[i]
		}
	}
	return nil
}

// relocate gives the words the values that they would have if the file were loaded where it is linked.
func relocate(file *elf.File, p pointers) {
	dynamic := symbolTable{entries: dataOf(file.SectionByType(elf.SHT_DYNSYM))}
	for r := range relocations(file) {
		switch word := p.at(r.address); {
		case word == nil:
		case r.kind == elf.R_X86_64_RELATIVE:
			*word = r.addend
		case r.symbol < dynamic.len() && dynamic.withoutName(r.symbol).isDefined():
			*word = dynamic.withoutName(r.symbol).address + r.addend
		default:
			*word = imported
		}
	}
}

// readTypeName returns the mangled name of a class, in the buffer, or nil if the address holds something else.
func readTypeName(file *elf.File, address uint64, buffer []byte) []byte {
	for _, p := range file.Progs {
		if p.Type != elf.PT_LOAD || address-p.Vaddr >= p.Filesz {
			continue
		}
		n, _ := p.ReadAt(buffer, int64(address-p.Vaddr))
		name, _, whole := bytes.Cut(buffer[:n], []byte{0})
		name = bytes.TrimPrefix(name, []byte("*")) // GCC's mark of a class that is local to its file
		if whole && len(name) > 1 && strings.IndexByte("NSZ123456789", name[0]) >= 0 {
			return name
		}
	}
	return nil
}
