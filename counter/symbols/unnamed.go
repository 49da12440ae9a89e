package symbols

import (
	"cmp"
	"fmt"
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
	holders map[int][]origin // by function, the tables that point to it
}

type unnamedFunction struct {
	span     // of offsets in the file
	address  uint64
	splitOff bool
	symbol   measure.Symbol // filled in on demand
}

func readUnnamedCode(f *File) *unnamedCode {
	u := &unnamedCode{file: f}
	if f.elf == nil {
		return u
	}
	frames := readFrames(f.elf)
	slices.SortFunc(frames, func(a, b frame) int { return cmp.Compare(a.start, b.start) })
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
	if fn.symbol.Name == "" {
		if u.callers == nil {
			u.callers = indexCallers(u)
			u.holders = readHolders(u)
		}
		fn.symbol.Name = u.file.unknown.Name + u.describe(i)
		fn.symbol.Code = max(u.callers.decode(fn.span).hash, 1)
	}
	return Extent{fn.symbol, fn.start, fn.end, !fn.splitOff}
}

// An origin is something with a name that leads to a function without one.
type origin struct {
	kind originKind
	name string // mangled
}

// Of origins at the same distance, an earlier kind says more about a function.
type originKind int

const (
	virtualTable originKind = iota
	namedCaller
	startup
)

func compareOrigins(a, b origin) int {
	return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.name, b.name))
}

// describe searches breadth first through a function's callers for the nearest origin. Names break ties, since
// addresses would give another answer after each link.
func (u *unnamedCode) describe(function int) string {
	seen := map[int]bool{function: true}
	for level, distance := []int{function}, 0; len(level) > 0; distance++ {
		if nearest := u.originsOf(level); len(nearest) > 0 {
			return ", " + nearest[0].phrase(distance, len(nearest) > 1)
		}
		var next []int
		for _, callee := range level {
			for offset := range u.callers.sites(callee) {
				i := u.search(offset)
				if i == len(u.functions) || seen[i] {
					continue
				}
				if caller := &u.functions[i]; caller.contains(offset) && u.callers.confirm(caller.span, callee) {
					seen[i], next = true, append(next, i)
				}
			}
		}
		level = next
	}
	return u.neighbour(function)
}

// originsOf returns the first two origins that lead straight to any of some functions.
func (u *unnamedCode) originsOf(functions []int) (first []origin) {
	type candidate struct {
		origin
		caller *part // nil for a table
		callee int
	}
	var candidates []candidate
	for _, callee := range functions {
		for _, holder := range u.holders[callee] {
			candidates = append(candidates, candidate{origin: holder})
		}
		var last *part
		for offset := range u.callers.sites(callee) {
			if last != nil && last.contains(offset) {
				continue
			}
			if p, inside := u.file.partAt(offset); inside && !u.file.functions[p.function].isStubs() {
				candidates = append(candidates, candidate{origin{namedCaller, string(parentName(p.name))}, p, callee})
				last = p
			}
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int { return compareOrigins(a.origin, b.origin) })
	for _, c := range candidates {
		if len(first) == 2 || len(first) == 1 && c.kind != first[0].kind {
			break
		}
		if !slices.Contains(first, c.origin) && (c.caller == nil || u.callers.confirm(c.caller.span, c.callee)) {
			first = append(first, c.origin)
		}
	}
	return first
}

// phrase describes a function that is so many calls below one that the origin leads straight to.
func (o origin) phrase(distance int, shared bool) string {
	subject := o.name
	switch o.kind {
	case virtualTable:
		subject = "a virtual function of " + className(o.name)
	case namedCaller:
		subject, distance = demangled(o.name), distance+1
	}
	if shared {
		subject += " and others"
	}
	switch distance {
	case 0:
		return subject
	case 1:
		return "called by " + subject
	}
	return fmt.Sprintf("%d calls below %s", distance, subject)
}

// neighbour describes a function by the symbol before it, which is likely to be from the same source file.
func (u *unnamedCode) neighbour(function int) string {
	f, start := u.file, u.functions[function].start
	i := sort.Search(len(f.parts), func(i int) bool { return f.parts[i].start > start })
	if i == 0 || f.functions[f.parts[i-1].function].isStubs() {
		return ""
	}
	return ", placed after " + demangled(string(parentName(f.parts[i-1].name)))
}
