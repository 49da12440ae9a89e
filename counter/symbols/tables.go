package symbols

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"math"
	"slices"
	"strings"
)

// readHolders finds the unnamed functions that no code refers to, because a table does: virtual functions,
// static constructors and the entry point.
func readHolders(u *unnamedCode) map[int][]origin {
	file, holders := u.file.elf, map[int][]origin{}
	add := func(address uint64, holder origin) {
		if i, ok := u.callers.functionAt(address); ok {
			holders[i] = append(holders[i], holder)
		}
	}
	// gold keeps .data.rel.ro.local apart.
	constants, constructors := readPointers(file, ".data.rel.ro"), readPointers(file, ".init_array")
	relocate(file, slices.Concat(constants, constructors))
	add(file.Entry, origin{startup, "the entry point"})
	for _, section := range constructors {
		for _, address := range section.words {
			add(address, origin{startup, "a static constructor"})
		}
	}
	// A virtual table is an offset that is not positive, the address of the class's type_info, and the functions.
	// The second word of a type_info is the address of its name.
	isFunction := func(word uint64) bool { return word == imported || u.file.sections.holding(word) != nil }
	for _, section := range constants {
		for words, i := section.words, 1; i+1 < len(words); i++ {
			name := constants.at(words[i] + 8)
			if name == nil || int64(words[i-1]) > 0 || !isFunction(words[i+1]) {
				continue
			}
			class := readTypeName(file, *name)
			for ; class != "" && i+1 < len(words) && isFunction(words[i+1]); i++ {
				add(words[i+1], origin{virtualTable, class})
			}
		}
	}
	return holders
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
			data := dataOf(section)
			words := make([]uint64, len(data)/8)
			for i := range words {
				words[i] = binary.LittleEndian.Uint64(data[8*i:])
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
		case r.symbol < dynamic.len() && dynamic.at(r.symbol).isDefined():
			*word = dynamic.at(r.symbol).address + r.addend
		default:
			*word = imported
		}
	}
}

// readTypeName returns the mangled name of a class, or "" if the address holds something else.
func readTypeName(file *elf.File, address uint64) string {
	for _, p := range file.Progs {
		if p.Type != elf.PT_LOAD || address-p.Vaddr >= p.Filesz {
			continue
		}
		var buffer [1024]byte
		n, _ := p.ReadAt(buffer[:], int64(address-p.Vaddr))
		name, _, whole := bytes.Cut(buffer[:n], []byte{0})
		name = bytes.TrimPrefix(name, []byte("*")) // GCC's mark of a class that is local to its file
		if whole && len(name) > 1 && strings.IndexByte("NSZ123456789", name[0]) >= 0 {
			return string(name)
		}
	}
	return ""
}

func className(mangled string) string {
	return strings.TrimPrefix(demangled("_ZTS"+mangled), "typeinfo name for ")
}
