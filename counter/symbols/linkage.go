package symbols

import "iter"

// Definitions yields the mangled name and the offset of each function that has a symbol, once for each alias.
func (f *File) Definitions() iter.Seq2[[]byte, uint64] {
	return func(yield func([]byte, uint64) bool) {
		for p := range f.symbolParts {
			if !yield(p.name, p.start) {
				return
			}
		}
	}
}

// Callee follows the operand of a call or a jump, which is at a distance from an offset, through any PLT stub or GOT
// slot. It returns the function that starts there if the file has it, and any mangled name that the loader looks up.
func (f *File) Callee(offset, distance uint64) (callee Extent, linkedName string) {
	if f.elf == nil {
		return Extent{}, ""
	}
	if f.links == nil {
		f.links = &addressMap{file: f, indirect: map[uint64]target{}}
		f.links.readSlots(f.elf)
		f.links.readStubs(f.elf)
	}
	address := f.sections.address(offset) + distance
	if link := f.links.indirect[address]; link.symbols != nil {
		address, linkedName = link.definedAt, string(link.symbols[0].name)
	}
	if code, ok := f.sections.offsets(address, 1); ok {
		callee = f.At(code.start)
	}
	return callee, linkedName
}
