package symbols

import (
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"io"

	"tracker/measure"
)

// maxDebugBytes limits the DWARF sections that are read, by their uncompressed size. They are held in memory.
// GCC's line tables take 8 bytes for each byte of code, and clang's 4.
const maxDebugBytes = 1 << 30

// LinesAt returns the source of the instruction at an offset in the file, the innermost inlined function first. It
// returns nil for code that has no line tables in the file itself, and for all code of a file past maxDebugBytes.
//
// Where the compiler gave an inlined instruction no line, the result starts at the call that was inlined.
func (f *File) LinesAt(offset uint64) []measure.SourceLine { return f.debugInfo().at(offset) }

// HasLines reports whether LinesAt can return anything but nil.
func (f *File) HasLines() bool { return len(f.debugInfo().units) > 0 }

func (f *File) debugInfo() *debugInfo {
	if f.lines == nil {
		f.lines = readDebugInfo(f.content, maxDebugBytes)
	}
	return f.lines
}

// A debugInfo is the DWARF of a file. Its zero value has no lines.
type debugInfo struct {
	data      *dwarf.Data
	lineBytes []byte          // the section .debug_line
	sections  spanMap[uint64] // of code, by offset: what to add for the address
	code      spanMap[uint64] // the same sections, by address
	units     spanMap[*unit]  // by address
	names     map[dwarf.Offset]string
}

func (d *debugInfo) at(offset uint64) []measure.SourceLine {
	shift, ok := d.sections.at(offset)
	if !ok {
		return nil
	}
	u, ok := d.units.at(offset + shift)
	if !ok {
		return nil
	}
	return u.at(offset + shift)
}

// readDebugInfo finds which compile unit has which code, and leaves the units unparsed.
func readDebugInfo(content io.ReaderAt, limit uint64) (d *debugInfo) {
	d = &debugInfo{names: map[dwarf.Offset]string{}}
	defer ignoreDamage()
	file, err := elf.NewFile(content)
	if err != nil || file.Class != elf.ELFCLASS64 || file.Machine != elf.EM_X86_64 {
		return d
	}
	d.data, d.lineBytes = loadDWARF(file, limit)
	if d.data == nil {
		return d
	}
	for _, s := range file.Sections {
		if s.Flags&elf.SHF_EXECINSTR != 0 && s.Addr != 0 {
			d.sections.add(span{s.Offset, s.Offset + s.Size}, s.Addr-s.Offset)
			d.code.add(span{s.Addr, s.Addr + s.Size}, 0)
		}
	}
	d.sections.sort()
	d.code.sort()
	var units spanMap[*unit]
	for reader := d.data.Reader(); ; reader.SkipChildren() {
		entry, _ := reader.Next()
		if entry == nil {
			break
		}
		// A split unit keeps its inlined calls in another file, without which a line could get the wrong function.
		const gnuSplitFile = 0x2130
		if entry.Tag == dwarf.TagCompileUnit && entry.Val(gnuSplitFile) == nil {
			u := &unit{debugInfo: d, entry: entry}
			for _, code := range d.rangesOf(entry) {
				units.add(code, u)
			}
		}
	}
	units.sort()
	d.units = units
	return d
}

// ignoreDamage is deferred around debug/dwarf, which may panic on malformed input. What was not parsed has no lines.
func ignoreDamage() { _ = recover() }

// loadDWARF reads only the sections that lines need: elf.File.DWARF also reads those of variables and macros.
func loadDWARF(file *elf.File, limit uint64) (data *dwarf.Data, lineBytes []byte) {
	sinceVersion5 := []string{"addr", "line_str", "rnglists", "str_offsets"}
	content := map[string][]byte{}
	sections := map[string]*elf.Section{}
	for _, name := range append([]string{"abbrev", "info", "line", "ranges", "str"}, sinceVersion5...) {
		if s := cmp.Or(file.Section(".debug_"+name), file.Section(".zdebug_"+name)); s != nil {
			s.Open() // sets the Size of a .zdebug section
			if s.Size > limit {
				return nil, nil
			}
			sections[name], limit = s, limit-s.Size
		}
	}
	if sections["line"] == nil {
		return nil, nil
	}
	for name, s := range sections {
		content[name] = make([]byte, s.Size)
		if _, err := io.ReadFull(s.Open(), content[name]); err != nil {
			return nil, nil
		}
	}
	data, err := dwarf.New(content["abbrev"], nil, nil, content["info"], content["line"], nil, content["ranges"],
		content["str"])
	if err != nil {
		return nil, nil
	}
	for _, name := range sinceVersion5 {
		if data.AddSection(".debug_"+name, content[name]) != nil {
			return nil, nil
		}
	}
	return data, content["line"]
}

// isLinked is false for the addresses of code that the linker discarded. It moves their start to 0, 1 or -1,
// from where a long function can reach into real code.
func (d *debugInfo) isLinked(code span) bool {
	_, ok := d.code.at(code.start)
	return ok && code.start < code.end
}

// rangesOf returns the addresses of an entry's code.
func (d *debugInfo) rangesOf(entry *dwarf.Entry) (linked []span) {
	ranges, _ := d.data.Ranges(entry)
	for _, r := range ranges {
		if code := (span{r[0], r[1]}); d.isLinked(code) {
			linked = append(linked, code)
		}
	}
	return linked
}

// nameOf returns the name of the function that an entry declares, or is an instance of.
func (d *debugInfo) nameOf(offset dwarf.Offset) string {
	name, known := d.names[offset]
	if !known {
		name = d.readName(offset)
		d.names[offset] = name
	}
	return name
}

func (d *debugInfo) readName(offset dwarf.Offset) string {
	const longestChain, oldLinkageName = 8, 0x2007
	name, reader := "(inlined function)", d.data.Reader()
	for range longestChain {
		reader.Seek(offset)
		entry, _ := reader.Next()
		if entry == nil {
			break
		}
		if mangled, ok := cmp.Or(entry.Val(dwarf.AttrLinkageName), entry.Val(oldLinkageName)).(string); ok {
			return demangled(mangled)
		}
		if plain, ok := entry.Val(dwarf.AttrName).(string); ok && plain != "" {
			name = plain
		}
		next, ok := cmp.Or(entry.Val(dwarf.AttrAbstractOrigin), entry.Val(dwarf.AttrSpecification)).(dwarf.Offset)
		if !ok {
			break
		}
		offset = next
	}
	return name
}
