// Package symbols maps offsets in an x86-64 ELF file to functions, identified in a way that is stable across builds.
package symbols

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"io"
	"math"
	"slices"
	"sort"
	"strings"

	"tracker/measure"
)

// A File holds the symbols of an executable or a library. It demangles and hashes each function on demand, and is
// not safe for concurrent use.
type File struct {
	content    io.ReaderAt
	elf        *elf.File // nil if the content is not x86-64 ELF
	debug      *elf.File // its separate debug file, or nil
	closeDebug func()
	sections   codeSections
	table      symbolTable // the fullest one
	parts      []part      // sorted and disjoint
	functions  []function
	unnamed    *unnamedCode   // read on demand
	unknown    measure.Symbol // for code that has neither a symbol nor a frame
	image      span           // its fixed load addresses; empty if it is position-independent

	names map[string]string // demangled, by mangled
	lines *debugInfo        // read on demand
	links *addressMap       // likewise; it has only the GOT and the PLT
}

type span struct{ start, end uint64 }

func (s span) contains(n uint64) bool { return n >= s.start && n < s.end }

// A part is the code of one ELF symbol, by its offsets in the file.
type part struct {
	span
	address  uint64 // of its start, as the file is linked
	name     []byte
	function int32
	sibling  int32 // the part before it in the same function, or -1
}

// A function is a symbol with the clones and split-off parts that the compiler made of it.
type function struct {
	mangled  []byte
	lastPart int32
	symbol   measure.Symbol // filled in on demand
}

func (fn *function) isStubs() bool { return isStubs(fn.mangled) }

// An Extent is some code that belongs to one function.
type Extent struct {
	measure.Symbol
	Start, End uint64 // offsets in the file
	Entry      bool   // the function starts where the extent does
}

// Read reads the symbols of the file at path, or those of its debug file. A file that is not valid ELF has none.
// The content must stay readable while the File is in use.
func Read(path string, content io.ReaderAt) *File { return ReadWith(SystemDebugFolder, path, content) }

// ReadWith is Read with another folder of debug files. With "", it looks only beside the file.
func ReadWith(debugFolder, path string, content io.ReaderAt) *File {
	f := &File{content: content, closeDebug: func() {}, names: map[string]string{}}
	file, err := elf.NewFile(content)
	if err != nil || file.Class != elf.ELFCLASS64 || file.Machine != elf.EM_X86_64 {
		f.unknown.Name = unnamedPrefix + shortName(path)
		return f
	}
	name := shortNameOf(path, file)
	f.elf, f.sections, f.unknown.Name = file, codeSectionsOf(file), unnamedPrefix+name
	if debug := findDebugFile(debugFolder, path, file); debug != nil {
		f.debug, f.closeDebug = debug.File, debug.close
	}
	if file.Type == elf.ET_EXEC {
		f.image = imageOf(file)
	}
	f.table = f.fullestTable()
	parts := stubParts(file, stubsPrefix+name)
	f.parts = disjoint(slices.AppendSeq(slices.Grow(parts, f.table.len()), f.symbolParts))
	f.groupParts()
	return f
}

// Close closes the debug file, if there is one. The content is the caller's.
func (f *File) Close() error {
	f.closeDebug()
	return nil
}

func (f *File) fullestTable() symbolTable {
	for _, file := range []*elf.File{f.elf, f.debug} {
		if file != nil && hasSymbols(file) {
			return readTable(file, file.SectionByType(elf.SHT_SYMTAB))
		}
	}
	return readTable(f.elf, f.elf.SectionByType(elf.SHT_DYNSYM))
}

// At returns the extent that starts at an offset in the file.
func (f *File) At(offset uint64) Extent {
	e := f.Around(offset)
	e.Start, e.Entry = offset, e.Entry && offset == e.Start
	return e
}

// Around is At with the code before the offset too, if the function's bounds are known.
func (f *File) Around(offset uint64) Extent {
	p, inside := f.partAt(offset)
	if inside {
		symbol := f.symbol(&f.functions[p.function])
		return Extent{symbol, p.start, p.end, symbol.Code != 0 && !isSplitOff(p.name)}
	}
	if f.unnamed == nil {
		f.unnamed = readUnnamedCode(f)
	}
	if p == nil {
		return f.unnamed.at(offset, math.MaxUint64)
	}
	return f.unnamed.at(offset, p.start)
}

// NameAt returns the name of the function at an offset in the file, or "" if it has no symbol.
func (f *File) NameAt(offset uint64) string {
	if p, inside := f.partAt(offset); inside && !f.functions[p.function].isStubs() {
		return f.symbol(&f.functions[p.function]).Name
	}
	return ""
}

// partAt returns the part that holds an offset, or else the next one, or else nil.
func (f *File) partAt(offset uint64) (p *part, inside bool) {
	i := sort.Search(len(f.parts), func(i int) bool { return f.parts[i].end > offset })
	if i == len(f.parts) {
		return nil, false
	}
	return &f.parts[i], offset >= f.parts[i].start
}

func (f *File) symbol(fn *function) measure.Symbol {
	if fn.symbol.Name == "" {
		fn.symbol = measure.Symbol{Name: f.demangled(fn.mangled), Code: f.code(fn)}
	}
	return fn.symbol
}

// demangled remembers each name, since one origin describes many functions, and most likely runs too.
func (f *File) demangled(mangled []byte) string {
	name, known := f.names[string(mangled)]
	if !known {
		key := string(mangled)
		name = demangled(key)
		f.names[key] = name
	}
	return name
}

func imageOf(file *elf.File) span {
	image := span{start: math.MaxUint64}
	for _, p := range file.Progs {
		if p.Type == elf.PT_LOAD {
			// The address just past the last array is an address too.
			image = span{min(image.start, p.Vaddr), max(image.end, p.Vaddr+p.Memsz+1)}
		}
	}
	return image
}

// A symbolTable is read in place: elf.File.Symbols would copy every name.
type symbolTable struct{ entries, names []byte }

type elfSymbol struct {
	name          []byte // without its version
	kind          elf.SymType
	binding       elf.SymBind
	hidden        bool
	section       int
	address, size uint64
}

// readTable returns an empty table if the section is nil or damaged.
func readTable(file *elf.File, section *elf.Section) (t symbolTable) {
	if section != nil && int(section.Link) < len(file.Sections) {
		t.entries, t.names = dataOf(section), dataOf(file.Sections[section.Link])
	}
	return t
}

func (t symbolTable) len() int { return len(t.entries) / elf.Sym64Size }

func (t symbolTable) at(i int) elfSymbol {
	s := t.withoutName(i)
	s.name = t.name(i)
	return s
}

func (t symbolTable) name(i int) []byte {
	start := int(binary.LittleEndian.Uint32(t.entries[i*elf.Sym64Size:]))
	name, _, _ := bytes.Cut(t.names[min(start, len(t.names)):], []byte{0})
	name, _, _ = bytes.Cut(name, []byte("@"))
	return name
}

func (t symbolTable) withoutName(i int) elfSymbol {
	le := binary.LittleEndian
	entry := t.entries[i*elf.Sym64Size:]
	return elfSymbol{
		kind: elf.ST_TYPE(entry[4]), section: int(le.Uint16(entry[6:])),
		binding: elf.ST_BIND(entry[4]), hidden: elf.ST_VISIBILITY(entry[5]) == elf.STV_HIDDEN,
		address: le.Uint64(entry[8:]), size: le.Uint64(entry[16:]),
	}
}

func (s elfSymbol) isDefined() bool {
	return s.section != int(elf.SHN_UNDEF) && s.section < int(elf.SHN_LORESERVE)
}

func (s elfSymbol) isFunction() bool { return s.kind == elf.STT_FUNC || s.kind == elf.STT_GNU_IFUNC }

// symbolParts goes by address, since a debug file may number its sections in another way.
func (f *File) symbolParts(yield func(part) bool) {
	for i := range f.table.len() {
		if s := f.table.withoutName(i); s.isFunction() && s.isDefined() {
			code, ok := f.sections.offsets(s.address, s.size)
			if name := f.table.name(i); ok && len(name) > 0 && !yield(part{span: code, address: s.address, name: name}) {
				return
			}
		}
	}
}

func isPLT(s *elf.Section) bool {
	return s.Name == ".plt" || s.Name == ".iplt" || strings.HasPrefix(s.Name, ".plt.")
}

func stubParts(file *elf.File, name string) (parts []part) {
	for _, s := range file.Sections {
		if isPLT(s) {
			parts = append(parts, part{span: span{s.Offset, s.Offset + s.Size}, address: s.Addr, name: []byte(name)})
		}
	}
	return parts
}

// disjoint sorts parts, and drops those that are empty, aliases or inside another.
func disjoint(parts []part) []part {
	parts = sortByKey(parts, func(p *part) uint64 { return p.start })
	for rest := parts; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].start == rest[0].start {
			n++
		}
		slices.SortFunc(rest[:n], func(a, b part) int {
			return cmp.Or(cmp.Compare(b.end, a.end), compareAliases(a.name, b.name))
		})
		rest = rest[n:]
	}
	kept := parts[:0]
	for _, p := range parts {
		if p.end <= p.start {
			continue
		}
		if len(kept) > 0 {
			last := &kept[len(kept)-1]
			if p.end <= last.end {
				continue
			}
			last.end = min(last.end, p.start)
		}
		kept = append(kept, p)
	}
	return kept
}

// groupParts joins the parts that are named after one symbol.
func (f *File) groupParts() {
	const unseen = -1
	families := map[string]int32{}
	for _, p := range f.parts {
		if parent := parentName(p.name); len(parent) < len(p.name) {
			families[string(parent)] = unseen
		}
	}
	f.functions = make([]function, 0, len(f.parts))
	for i := range f.parts {
		p := &f.parts[i]
		parent := parentName(p.name)
		index, related := families[string(parent)]
		if !related || index == unseen {
			index = int32(len(f.functions))
			f.functions = append(f.functions, function{mangled: parent, lastPart: -1})
			if related {
				families[string(parent)] = index
			}
		}
		fn := &f.functions[index]
		p.function = index
		p.sibling = fn.lastPart
		fn.lastPart = int32(i)
	}
}
