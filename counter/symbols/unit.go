package symbols

import (
	"debug/dwarf"
	"encoding/binary"
	"math"
	"path"
	"slices"
	"strings"

	"tracker/measure"
)

// A unit is a DWARF compile unit. The first lookup indexes its line sequences and its functions. Each of those is
// kept only once it is asked for, since most of a compiler's code never runs.
type unit struct {
	*debugInfo
	entry *dwarf.Entry

	indexed   bool
	program   *dwarf.LineReader
	paths     map[*dwarf.LineFile]string
	sequences spanMap[*sequence]
	functions spanMap[*subprogram]
}

// A sequence is the part of a line table for one contiguous run of code.
type sequence struct {
	start dwarf.LineReaderPos
	read  bool
	rows  spanMap[position]
}

type position struct {
	file *dwarf.LineFile
	line int
}

// A subprogram is a function that has code of its own.
type subprogram struct {
	offset dwarf.Offset
	read   bool
	body   *scope // nil if its entries are damaged
}

// A scope is the body of a function, or of a call that was inlined.
type scope struct {
	function string
	caller   position
	inlined  spanMap[*scope]
}

func (u *unit) at(address uint64) []measure.SourceLine {
	if !u.indexed {
		u.index()
	}
	seq, ok := u.sequences.at(address)
	if !ok {
		return nil
	}
	if !seq.read {
		u.readRows(seq)
	}
	innermost, _ := seq.rows.at(address)
	s := &scope{} // clang's line tables have no entry for a function that inlines nothing
	if fn, ok := u.functions.at(address); ok {
		if !fn.read {
			u.readBody(fn)
		}
		s = fn.body
	}
	frames := make([]measure.SourceLine, 0, 16)
	for s != nil {
		where := innermost
		callee, _ := s.inlined.at(address)
		if callee != nil {
			where = callee.caller
		}
		if where.file != nil && where.line > 0 {
			frame := measure.SourceLine{File: u.pathOf(where.file), Line: where.line, Function: s.function}
			frames = append(frames, frame)
		} else if len(frames) == 0 {
			return nil
		}
		s = callee
	}
	slices.Reverse(frames)
	return append([]measure.SourceLine(nil), frames...)
}

// index leaves a damaged unit without sequences.
func (u *unit) index() {
	defer ignoreDamage()
	u.indexed, u.paths = true, map[*dwarf.LineFile]string{}
	u.program, _ = u.data.LineReader(u.entry)
	if u.program == nil || !u.indexFunctions() {
		return
	}
	var sequences spanMap[*sequence]
	var row dwarf.LineEntry
	for start := u.program.Tell(); u.program.Next(&row) == nil; start = u.program.Tell() {
		first := row.Address
		for !row.EndSequence && u.program.Next(&row) == nil {
		}
		if code := (span{first, row.Address}); row.EndSequence && u.isLinked(code) {
			sequences.add(code, &sequence{start: start})
		}
	}
	sequences.sort()
	u.sequences = sequences
}

// indexFunctions visits every entry, because the code of a lambda or a local class may be described inside a function.
func (u *unit) indexFunctions() (ok bool) {
	reader := u.data.Reader()
	reader.Seek(u.entry.Offset)
	for depth := 0; ; {
		entry, _ := reader.Next()
		if entry == nil {
			return false
		}
		if entry.Tag == dwarf.TagSubprogram && entry.Children {
			fn := &subprogram{offset: entry.Offset}
			for _, code := range u.rangesOf(entry) {
				u.functions.add(code, fn)
			}
		}
		if entry.Children {
			depth++
		} else if entry.Tag == 0 {
			depth--
		}
		if depth <= 0 {
			u.functions.sort()
			return true
		}
	}
}

func (u *unit) readRows(seq *sequence) {
	defer ignoreDamage()
	seq.read = true
	u.program.Seek(seq.start)
	var rows spanMap[position]
	var last, row dwarf.LineEntry
	for !last.EndSequence && u.program.Next(&row) == nil {
		where, n := position{last.File, last.Line}, len(rows)
		switch {
		case last.File == nil || row.Address <= last.Address: // of several rows at an address, the last one holds
		case n > 0 && rows[n-1].value == where && rows[n-1].end == last.Address:
			rows[n-1].end = row.Address
		default:
			rows.add(span{last.Address, row.Address}, where)
		}
		last = row
	}
	seq.rows = rows
}

func (u *unit) readBody(fn *subprogram) {
	defer ignoreDamage()
	fn.read = true
	reader, body := u.data.Reader(), &scope{}
	reader.Seek(fn.offset)
	if _, err := reader.Next(); err == nil && u.readInlined(reader, body) {
		body.inlined.sort()
		fn.body = body
	}
}

// readInlined adds to a scope the inlined calls among the children of the entry that was just read.
func (u *unit) readInlined(reader *dwarf.Reader, parent *scope) (ok bool) {
	for {
		entry, _ := reader.Next()
		switch {
		case entry == nil || entry.Tag == 0:
			return entry != nil
		case entry.Tag == dwarf.TagInlinedSubroutine:
			origin, _ := entry.Val(dwarf.AttrAbstractOrigin).(dwarf.Offset)
			call := &scope{function: u.nameOf(origin), caller: u.callerOf(entry)}
			if entry.Children && !u.readInlined(reader, call) {
				return false
			}
			call.inlined.sort()
			for _, code := range u.rangesOf(entry) {
				parent.inlined.add(code, call)
			}
		case entry.Tag == dwarf.TagLexDwarfBlock || entry.Tag == dwarf.TagTryDwarfBlock ||
			entry.Tag == dwarf.TagCatchDwarfBlock:
			if entry.Children && !u.readInlined(reader, parent) {
				return false
			}
		default:
			reader.SkipChildren()
		}
	}
}

func (u *unit) callerOf(inlined *dwarf.Entry) position {
	files := u.program.Files()
	file, ok := inlined.Val(dwarf.AttrCallFile).(int64)
	line, _ := inlined.Val(dwarf.AttrCallLine).(int64)
	if !ok || file < 0 || file >= int64(len(files)) {
		return position{}
	}
	return position{files[file], int(line)}
}

// pathOf joins a file's name to the folder of the compilation, which debug/dwarf does only before DWARF 5.
func (u *unit) pathOf(file *dwarf.LineFile) string {
	name, known := u.paths[file]
	if known {
		return name
	}
	name = path.Clean(file.Name)
	folder, _ := u.entry.Val(dwarf.AttrCompDir).(string)
	if !path.IsAbs(name) && u.lineVersion() >= 5 && !strings.HasPrefix(name, path.Clean(folder)+"/") {
		name = path.Join(folder, name)
	}
	u.paths[file] = name
	return name
}

// lineVersion reads the header of a line table that debug/dwarf has accepted.
func (u *unit) lineVersion() uint16 {
	offset, _ := u.entry.Val(dwarf.AttrStmtList).(int64)
	header := u.lineBytes[offset:]
	if binary.LittleEndian.Uint32(header) == math.MaxUint32 { // 64-bit DWARF
		header = header[8:]
	}
	return binary.LittleEndian.Uint16(header[4:])
}
