package symbols

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"os"
	"slices"

	"tracker/measure"
)

// Changed returns the functions of the new files that the old files lack or have with different code, each as the
// Symbol that a profile would give it. Code also differs if it calls or refers to another symbol, which
// Symbol.Code does not capture. Functions without a symbol are left out, since nothing pairs them up.
func Changed(oldFiles, newFiles []string) ([]measure.Symbol, error) {
	olds, err := openAll(oldFiles)
	defer closeAll(olds)
	if err != nil {
		return nil, err
	}
	news, err := openAll(newFiles)
	defer closeAll(news)
	if err != nil {
		return nil, err
	}
	olds, news, err = withoutCommon(olds, news)
	if err != nil || len(news) == 0 {
		return nil, err
	}
	before := indexFunctions(olds)
	var changed []measure.Symbol
	listed := map[measure.Symbol]bool{}
	for _, file := range news {
		for d := range definitionsIn(file) {
			if !before.has(d) && !listed[d.symbol()] {
				listed[d.symbol()] = true
				changed = append(changed, d.symbol())
			}
		}
	}
	return changed, nil
}

// A definition is a function in one file.
type definition struct {
	file   *File
	fn     *function
	bodies []body
}

func definitionsIn(content *os.File) iter.Seq[*definition] {
	return func(yield func(*definition) bool) {
		f := ReadWith("", content.Name(), content)
		defer f.Close() // the table is in memory
		if f.elf == nil {
			return
		}
		addresses := readAddressMap(f)
		for i := range f.functions {
			d := &definition{file: f, fn: &f.functions[i]}
			if d.fn.isStubs() {
				continue
			}
			d.bodies = addresses.bodiesOf(d.fn)
			if !yield(d) {
				return
			}
		}
	}
}

func (d *definition) code() uint64           { return d.file.code(d.fn) }
func (d *definition) symbol() measure.Symbol { return d.file.symbol(d.fn) }

// names returns the mangled name and its aliases, of which another build may keep any.
func (d *definition) names() []string {
	names := []string{string(d.fn.mangled)}
	for _, b := range d.bodies {
		for _, alias := range b.addresses.at(b.address).symbols {
			if !bytes.Equal(alias.name, d.fn.mangled) {
				names = append(names, string(alias.name))
			}
		}
	}
	return names
}

// oldFunctions indexes the old files. It demangles only when a lookup by mangled name fails.
type oldFunctions struct {
	mangled   map[measure.Symbol][]*definition // under each of their aliases
	demangled map[measure.Symbol][]*definition
	pending   map[uint64][]*definition // not yet demangled, by code hash
}

func indexFunctions(files []*os.File) oldFunctions {
	o := oldFunctions{
		mangled:   map[measure.Symbol][]*definition{},
		demangled: map[measure.Symbol][]*definition{},
		pending:   map[uint64][]*definition{},
	}
	for _, file := range files {
		for d := range definitionsIn(file) {
			o.pending[d.code()] = append(o.pending[d.code()], d)
			for _, name := range d.names() {
				key := measure.Symbol{Name: name, Code: d.code()}
				o.mangled[key] = append(o.mangled[key], d)
			}
		}
	}
	return o
}

// has reports whether an old function has the name, the code and the references of d.
func (o oldFunctions) has(d *definition) bool {
	return slices.ContainsFunc(o.candidates(d), func(old *definition) bool {
		return !slices.ContainsFunc(d.bodies, func(b body) bool { return !slices.ContainsFunc(old.bodies, b.sameAs) })
	})
}

// candidates returns the old functions with d's code hash and mangled name, or failing that its demangled name.
func (o oldFunctions) candidates(d *definition) []*definition {
	if exact := o.mangled[measure.Symbol{Name: string(d.fn.mangled), Code: d.code()}]; exact != nil {
		return exact
	}
	for _, old := range o.pending[d.code()] {
		o.demangled[old.symbol()] = append(o.demangled[old.symbol()], old)
	}
	delete(o.pending, d.code())
	return o.demangled[d.symbol()]
}

func openAll(paths []string) (files []*os.File, err error) {
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			return files, err
		}
		files = append(files, file)
	}
	return files, nil
}

func closeAll(files []*os.File) {
	for _, file := range files {
		file.Close()
	}
}

// withoutCommon leaves out the files whose content both sides have.
func withoutCommon(olds, news []*os.File) (onlyOld, onlyNew []*os.File, err error) {
	common := map[*os.File]bool{}
	for _, a := range olds {
		for _, b := range news {
			same, err := sameContent(a, b)
			if err != nil {
				return nil, nil, err
			}
			if same {
				common[a], common[b] = true, true
			}
		}
	}
	isCommon := func(f *os.File) bool { return common[f] }
	return slices.DeleteFunc(slices.Clone(olds), isCommon), slices.DeleteFunc(slices.Clone(news), isCommon), nil
}

func sameContent(a, b *os.File) (bool, error) {
	infoA, errA := a.Stat()
	infoB, errB := b.Stat()
	if err := errors.Join(errA, errB); err != nil || infoA.Size() != infoB.Size() {
		return false, err
	}
	if os.SameFile(infoA, infoB) {
		return true, nil
	}
	const chunk = 64 << 10
	x, y := make([]byte, chunk), make([]byte, chunk)
	for at := int64(0); at < infoA.Size(); at += chunk {
		n := min(chunk, infoA.Size()-at)
		_, errA = io.ReadFull(io.NewSectionReader(a, at, n), x[:n])
		_, errB = io.ReadFull(io.NewSectionReader(b, at, n), y[:n])
		if err := errors.Join(errA, errB); err != nil || !bytes.Equal(x[:n], y[:n]) {
			return false, err
		}
	}
	return true, nil
}
