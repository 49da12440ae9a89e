package symbols

import (
	"cmp"
	"debug/elf"
	"encoding/binary"
	"slices"

	"tracker/counter/x86"
)

// addressMap names the addresses of a file, so that they can be compared with those of another build.
type addressMap struct {
	file     *File
	symbols  []elfSymbol       // of functions and data, by address, and named as their parents
	groups   []int             // where the symbols of each address start, and then their number
	starts   []uint64          // the address of each group
	indirect map[uint64]target // the GOT's slots and the PLT's stubs, by what they lead to
	names    map[string]bool   // of the symbols, once they are needed
}

// A target is an address with the symbols that hold it. Without any, nothing is known of it.
type target struct {
	address uint64
	symbols []elfSymbol
	nearby  []elfSymbol // those, and the ones just before and after
}

func readAddressMap(f *File, file *elf.File, table symbolTable) *addressMap {
	p := &addressMap{file: f, symbols: make([]elfSymbol, 0, table.len()), indirect: map[uint64]target{}}
	for i := range table.len() {
		s := table.at(i)
		defined := s.section != int(elf.SHN_UNDEF) && s.section < len(file.Sections)
		if defined && (s.isFunction() || s.kind == elf.STT_OBJECT) && !isAnonymous(s.name) {
			s.name = parentName(s.name)
			p.symbols = append(p.symbols, s)
		}
	}
	slices.SortFunc(p.symbols, func(a, b elfSymbol) int {
		return cmp.Or(cmp.Compare(a.address, b.address), cmp.Compare(b.size, a.size))
	})
	for i, s := range p.symbols {
		if i == 0 || s.address != p.symbols[i-1].address {
			p.groups, p.starts = append(p.groups, i), append(p.starts, s.address)
		}
	}
	p.groups = append(p.groups, len(p.symbols))
	p.readSlots(file)
	p.readStubs(file)
	return p
}

func (p *addressMap) at(address uint64) target {
	i, exact := slices.BinarySearch(p.starts, address)
	if !exact {
		i--
		if i < 0 || address-p.starts[i] >= p.symbols[p.groups[i]].size {
			return p.indirect[address]
		}
	}
	return target{
		address: address,
		symbols: p.symbols[p.groups[i]:p.groups[i+1]],
		nearby:  p.symbols[p.groups[max(i-1, 0)]:p.groups[min(i+2, len(p.starts))]],
	}
}

// lacks reports whether the file has none of these symbols' names.
func (p *addressMap) lacks(symbols []elfSymbol) bool {
	if p.names == nil {
		p.names = make(map[string]bool, len(p.symbols))
		for _, s := range p.symbols {
			p.names[string(s.name)] = true
		}
	}
	return !slices.ContainsFunc(symbols, func(s elfSymbol) bool { return p.names[string(s.name)] })
}

// readSlots finds what each slot of the GOT holds once the file is loaded.
func (p *addressMap) readSlots(file *elf.File) {
	const slotSize, relocationSize = 8, 24
	le := binary.LittleEndian
	for _, section := range file.Sections {
		if section.Name != ".got" && section.Name != ".got.plt" {
			continue
		}
		slots, _ := section.Data()
		for at := 0; at+slotSize <= len(slots); at += slotSize {
			p.indirect[section.Addr+uint64(at)] = p.at(le.Uint64(slots[at:]))
		}
	}
	dynamic := readTable(file, file.SectionByType(elf.SHT_DYNSYM))
	for _, section := range file.Sections {
		if section.Type != elf.SHT_RELA || section.Flags&elf.SHF_ALLOC == 0 {
			continue
		}
		relocations, _ := section.Data()
		for ; len(relocations) >= relocationSize; relocations = relocations[relocationSize:] {
			slot, info, addend := le.Uint64(relocations), le.Uint64(relocations[8:]), le.Uint64(relocations[16:])
			if _, inGOT := p.indirect[slot]; !inGOT {
				continue
			}
			kind, index := elf.R_X86_64(elf.R_TYPE64(info)), int(elf.R_SYM64(info))
			switch {
			case kind == elf.R_X86_64_RELATIVE || kind == elf.R_X86_64_IRELATIVE:
				p.indirect[slot] = p.at(addend)
			case index > 0 && index < dynamic.len():
				p.indirect[slot] = target{symbols: []elfSymbol{{name: parentName(dynamic.at(index).name)}}}
			default:
				p.indirect[slot] = target{}
			}
		}
	}
}

// readStubs gives a stub the place of the slot that it jumps through. Linkers put
// various instructions before that jump, so each of them counts as a start.
func (p *addressMap) readStubs(file *elf.File) {
	var decoder x86.Decoder
	for _, section := range file.Sections {
		if !isPLT(section) {
			continue
		}
		code, _ := section.Data()
		var starts []uint64
		for at := 0; at < len(code); {
			inst, address := decoder.Decode(code[at:]), section.Addr+uint64(at)
			starts = append(starts, address)
			if inst.Kind == x86.IndirectJump && inst.RIPAt != 0 {
				for _, start := range starts {
					p.indirect[start] = p.indirect[inst.RIPOperand(code[at:], address)]
				}
			}
			if inst.Kind != x86.Plain {
				starts = starts[:0]
			}
			at += max(int(inst.Len), 1)
		}
	}
}
