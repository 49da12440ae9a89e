package symbols

import (
	"cmp"
	"debug/elf"
	"encoding/binary"
	"slices"

	"tracker/counter/x86"
)

// An addressMap resolves a file's addresses to symbols, so that references can be compared between builds.
type addressMap struct {
	file     *File
	symbols  []elfSymbol       // of functions and data, by address, and named as their parents
	groups   []int             // the index of the first symbol at each address, and finally len(symbols)
	starts   []uint64          // the address of each group
	indirect map[uint64]target // what each GOT slot and PLT stub leads to
	names    map[string]bool   // of the symbols; built on demand
}

// A target is an address with the symbols that contain it. It has no symbols if it is unknown.
type target struct {
	address uint64
	symbols []elfSymbol
	nearby  []elfSymbol // those, and the ones just before and after

	definedAt uint64 // of a symbol that the loader looks up, if the file has it too
}

func readAddressMap(f *File) *addressMap {
	table := f.table
	m := &addressMap{file: f, symbols: make([]elfSymbol, 0, table.len()), indirect: map[uint64]target{}}
	for i := range table.len() {
		s := table.at(i)
		if s.isDefined() && (s.isFunction() || s.kind == elf.STT_OBJECT) && !isAnonymous(s.name) {
			s.name = parentName(s.name)
			m.symbols = append(m.symbols, s)
		}
	}
	slices.SortFunc(m.symbols, func(a, b elfSymbol) int {
		return cmp.Or(cmp.Compare(a.address, b.address), cmp.Compare(b.size, a.size))
	})
	for i, s := range m.symbols {
		if i == 0 || s.address != m.symbols[i-1].address {
			m.groups = append(m.groups, i)
			m.starts = append(m.starts, s.address)
		}
	}
	m.groups = append(m.groups, len(m.symbols))
	m.readSlots(f.elf)
	m.readStubs(f.elf)
	return m
}

func (m *addressMap) at(address uint64) target {
	i, exact := slices.BinarySearch(m.starts, address)
	if !exact {
		i--
		if i < 0 || address-m.starts[i] >= m.symbols[m.groups[i]].size {
			return m.indirect[address]
		}
	}
	return target{
		address: address,
		symbols: m.symbols[m.groups[i]:m.groups[i+1]],
		nearby:  m.symbols[m.groups[max(i-1, 0)]:m.groups[min(i+2, len(m.starts))]],
	}
}

// lacks reports whether the file has none of these symbols' names.
func (m *addressMap) lacks(symbols []elfSymbol) bool {
	if m.names == nil {
		m.names = make(map[string]bool, len(m.symbols))
		for _, s := range m.symbols {
			m.names[string(s.name)] = true
		}
	}
	return !slices.ContainsFunc(symbols, func(s elfSymbol) bool { return m.names[string(s.name)] })
}

// readSlots finds what each slot of the GOT holds once the file is loaded.
func (m *addressMap) readSlots(file *elf.File) {
	const slotSize = 8
	le := binary.LittleEndian
	for _, section := range file.Sections {
		if section.Name != ".got" && section.Name != ".got.plt" {
			continue
		}
		slots, _ := section.Data()
		for at := 0; at+slotSize <= len(slots); at += slotSize {
			m.indirect[section.Addr+uint64(at)] = m.at(le.Uint64(slots[at:]))
		}
	}
	dynamic := readTable(file, file.SectionByType(elf.SHT_DYNSYM))
	for r := range relocations(file) {
		switch _, inGOT := m.indirect[r.address]; {
		case !inGOT:
		case r.kind == elf.R_X86_64_RELATIVE || r.kind == elf.R_X86_64_IRELATIVE:
			m.indirect[r.address] = m.at(r.addend)
		case r.symbol > 0 && r.symbol < dynamic.len():
			s := dynamic.at(r.symbol)
			m.indirect[r.address] = target{symbols: []elfSymbol{{name: parentName(s.name)}}, definedAt: s.address}
		default:
			m.indirect[r.address] = target{}
		}
	}
}

// readStubs gives each PLT stub the target of the slot that it jumps through. Linkers put various instructions
// before that jump, so each of them counts as a start of the stub.
func (m *addressMap) readStubs(file *elf.File) {
	var decoder x86.Decoder
	for _, section := range file.Sections {
		if !isPLT(section) {
			continue
		}
		code, _ := section.Data()
		var starts []uint64
		for at := 0; at < len(code); {
			inst := decoder.Decode(code[at:])
			address := section.Addr + uint64(at)
			starts = append(starts, address)
			if inst.Kind == x86.IndirectJump && inst.RIPAt != 0 {
				for _, start := range starts {
					m.indirect[start] = m.indirect[inst.RIPOperand(code[at:], address)]
				}
			}
			if inst.Kind != x86.Plain {
				starts = starts[:0]
			}
			at += max(int(inst.Len), 1)
		}
	}
}
