package symbols

import (
	"bytes"
	"cmp"
	"debug/elf"
	"os"
	"path"
	"slices"
	"sort"

	"tracker/measure"
)

// OtherCopies returns the names of those changed functions that both builds link from different object files, one of
// which has none of the patched sources. Only an inline function or a template can be in two object files, and then
// its source is in a header. A name is given only if that holds for all of its changed overloads.
//
// The sources are named without their folders, as symbol tables have them.
func OtherCopies(oldFiles, newFiles []string, changed []measure.Symbol, patched map[string]bool) ([]string, error) {
	var sides [2]map[string]sharedFunction
	for side, paths := range [][]string{oldFiles, newFiles} {
		files, err := openAll(paths)
		defer closeAll(files)
		if err != nil {
			return nil, err
		}
		sides[side] = map[string]sharedFunction{}
		for _, file := range files {
			addSharedFunctions(sides[side], file)
		}
	}
	moved := map[measure.Symbol]bool{}
	for name, next := range sides[1] {
		old, known := sides[0][name]
		if known && old.apartFrom(next) && (old.inUnpatched(patched) || next.inUnpatched(patched)) {
			moved[next.symbol()] = true
		}
	}
	explained := map[string]bool{}
	for _, symbol := range changed {
		others, seen := explained[symbol.Name]
		explained[symbol.Name] = moved[symbol] && (others || !seen)
	}
	var names []string
	for name, is := range explained {
		if is {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names, nil
}

// A sharedFunction is one that several object files may define.
type sharedFunction struct {
	definition
	// between has the sources of the nearest static functions before and after it, or "" where there is none.
	// A linker keeps the code of an object file together.
	between [2]string
}

func (f sharedFunction) apartFrom(other sharedFunction) bool {
	return !slices.Contains(other.between[:], f.between[0]) && !slices.Contains(other.between[:], f.between[1])
}

// inUnpatched reports whether the function is certainly from a source that the patch leaves alone.
func (f sharedFunction) inUnpatched(patched map[string]bool) bool {
	return f.between[0] != "" && f.between[0] == f.between[1] && !patched[f.between[0]]
}

// addSharedFunctions adds those of a file by their mangled names, unless its code is not in the order of its sources.
func addSharedFunctions(functions map[string]sharedFunction, content *os.File) {
	f := ReadWith("", content.Name(), content)
	defer f.Close() // the table is in memory
	statics, shared := readLinkage(f.table)
	if !inSourceOrder(statics) {
		return
	}
	for _, p := range f.parts {
		if shared[p.address] == nil {
			continue
		}
		found := sharedFunction{definition: definition{file: f, fn: &f.functions[p.function]}}
		after := sort.Search(len(statics), func(i int) bool { return statics[i].address > p.address })
		if after > 0 {
			found.between[0] = statics[after-1].source
		}
		if after < len(statics) {
			found.between[1] = statics[after].source
		}
		for _, alias := range shared[p.address] {
			functions[string(alias)] = found
		}
	}
}

type staticFunction struct {
	address uint64
	source  string
}

// readLinkage returns the static functions in order, and by address the names of the weak or hidden C++ functions.
// A table lists each source's local symbols after its name. Those that the linker made local are marked as hidden,
// or follow an empty name.
func readLinkage(table symbolTable) (statics []staticFunction, shared map[uint64][][]byte) {
	shared = map[uint64][][]byte{}
	source := ""
	for i := range table.len() {
		switch s := table.at(i); {
		case s.kind == elf.STT_FILE:
			_, source = path.Split(string(s.name))
		case !s.isFunction() || !s.isDefined() || s.binding == elf.STB_GLOBAL:
		case s.binding == elf.STB_LOCAL && !s.hidden && source != "":
			statics = append(statics, staticFunction{s.address, source})
		case bytes.HasPrefix(s.name, []byte("_Z")) && len(parentName(s.name)) == len(s.name):
			shared[s.address] = append(shared[s.address], s.name)
		}
	}
	slices.SortFunc(statics, func(a, b staticFunction) int { return cmp.Compare(a.address, b.address) })
	return statics, shared
}

// inSourceOrder is false for a program whose functions were ordered by a profile.
func inSourceOrder(statics []staticFunction) bool {
	const groups = 5 // a linker sets apart cold, exit, start-up and hot code
	sources, runs := map[string]bool{}, 0
	for i, s := range statics {
		sources[s.source] = true
		if i == 0 || s.source != statics[i-1].source {
			runs++
		}
	}
	return runs <= groups*len(sources)
}
