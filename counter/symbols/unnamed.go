package symbols

import (
	"slices"
	"sort"

	"tracker/measure"
)

// unnamedCode holds the functions that have a frame and no symbol.
type unnamedCode struct {
	file      *File
	functions []unnamedFunction // sorted, and disjoint from each other and from the file's parts

	// These take a pass over the whole file, so they wait for the first description.
	callers *callerIndex
	holders holders

	symbols map[int]measure.Symbol // by function, filled in on demand
	reached []reached              // by the last search for an origin, nearest first
	seen    []bool                 // by function, whether it is among those
	refuted map[call]bool          // sites that decoding has shown to be none
}

type unnamedFunction struct {
	span     // of offsets in the file
	address  uint64
	splitOff bool
}

func readUnnamedCode(f *File) *unnamedCode {
	u := &unnamedCode{
		file: f, symbols: map[int]measure.Symbol{}, refuted: map[call]bool{},
	}
	if f.elf == nil {
		return u
	}
	frames := sortByKey(readFrames(f.elf), func(f *frame) uint64 { return f.start })
	u.functions = make([]unnamedFunction, 0, len(frames))
	named, end := f.parts, uint64(0)
	for _, frame := range frames {
		code, ok := f.sections.offsets(frame.start, frame.end-frame.start)
		if !ok || code.start < end {
			continue
		}
		for len(named) > 0 && named[0].end <= code.start {
			named = named[1:]
		}
		if len(named) == 0 || named[0].start >= code.end {
			fn := unnamedFunction{span: code, address: frame.start, splitOff: frame.splitOff}
			u.functions = append(u.functions, fn)
			end = code.end
		}
	}
	u.functions = slices.Clone(u.functions) // without the spare room
	return u
}

// search returns the first function that ends after an offset.
func (u *unnamedCode) search(offset uint64) int {
	return sort.Search(len(u.functions), func(i int) bool { return u.functions[i].end > offset })
}

// at returns the extent of an offset that no symbol covers. The next symbol starts at limit.
func (u *unnamedCode) at(offset, limit uint64) Extent {
	i := u.search(offset)
	if i == len(u.functions) {
		return Extent{Symbol: u.file.unknown, Start: offset, End: limit}
	}
	fn := &u.functions[i]
	if offset < fn.start {
		return Extent{Symbol: u.file.unknown, Start: offset, End: min(limit, fn.start)}
	}
	symbol, known := u.symbols[i]
	if !known {
		if u.callers == nil {
			u.callers = indexCallers(u.file, u.functions)
			u.holders = readHolders(u)
			u.seen = make([]bool, len(u.functions))
		}
		symbol = measure.Symbol{Name: u.file.unknown.Name + u.describe(i), Code: max(u.callers.decode(fn.span).hash, 1)}
		u.symbols[i] = symbol
	}
	return Extent{symbol, fn.start, fn.end, !fn.splitOff}
}
