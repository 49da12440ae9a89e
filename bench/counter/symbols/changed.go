package symbols

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"

	"tracker/bench/counter"
)

// Changed gives the functions of the new files that the old files lack, or have
// only with other code. Each is the Symbol that a profile would give it.
func Changed(oldFiles, newFiles []string) ([]counter.Symbol, error) {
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
	if olds, news, err = withoutCommon(olds, news); err != nil || len(news) == 0 {
		return nil, err
	}
	before := inventoryOf(olds)
	var changed []counter.Symbol
	for _, file := range news {
		f := Read(file.Name(), file)
		for i := range f.functions {
			if fn := &f.functions[i]; f.code(fn) != 0 && before.add(f, fn) {
				changed = append(changed, f.symbol(fn))
			}
		}
	}
	return changed, nil
}

// An inventory is a set of Symbols that demangles only to settle a doubt.
type inventory struct {
	mangled   map[counter.Symbol]bool
	demangled map[counter.Symbol]bool
	waiting   map[uint64][]string // the names that have yet to be demangled, by their code
}

func inventoryOf(files []*os.File) inventory {
	v := inventory{map[counter.Symbol]bool{}, map[counter.Symbol]bool{}, map[uint64][]string{}}
	for _, file := range files {
		f := Read(file.Name(), file)
		for i := range f.functions {
			name, code := string(f.functions[i].mangled), f.code(&f.functions[i])
			v.mangled[counter.Symbol{Name: name, Code: code}], v.waiting[code] = true, append(v.waiting[code], name)
		}
	}
	return v
}

// add reports whether the function is new to the inventory.
func (v inventory) add(f *File, fn *function) bool {
	code := f.code(fn)
	if v.mangled[counter.Symbol{Name: string(fn.mangled), Code: code}] {
		return false
	}
	for _, name := range v.waiting[code] {
		v.demangled[counter.Symbol{Name: readable(name), Code: code}] = true
	}
	delete(v.waiting, code)
	known := v.demangled[f.symbol(fn)]
	v.demangled[f.symbol(fn)] = true
	return !known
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
			if same, err := sameContent(a, b); err != nil {
				return nil, nil, err
			} else if same {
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
