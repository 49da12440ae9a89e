// Package heap knows a program's allocator by the standard names of its functions, whoever implements them.
package heap

import (
	"tracker/counter/symbols"
	"tracker/measure"
)

// A Function is one way into an allocator.
type Function struct {
	Name      string
	Signature Signature
}

// A Signature says what a Function's arguments and its result mean.
type Signature uint8

const (
	NotAllocator      Signature = iota
	likeFree                    // (block)
	likeMalloc                  // (size) block
	likeCalloc                  // (count, size) block
	likeRealloc                 // (block, size) block
	likeReallocArray            // (block, count, size) block
	likeMemalign                // (alignment, size) block
	likePosixMemalign           // (&block, alignment, size) error
)

func (f *Function) allocates() bool { return f.Signature != likeFree }

// byName goes by mangled names: the placement forms of operator new, which are no allocator's, demangle like the rest.
var byName = func() map[string]*Function {
	functions := map[string]*Function{}
	for name, s := range map[string]Signature{
		"malloc": likeMalloc, "valloc": likeMalloc, "pvalloc": likeMalloc, "calloc": likeCalloc,
		"realloc": likeRealloc, "reallocarray": likeReallocArray,
		"memalign": likeMemalign, "aligned_alloc": likeMemalign, "posix_memalign": likePosixMemalign,
		"free": likeFree, "free_sized": likeFree, "free_aligned_sized": likeFree,
	} {
		functions[name] = &Function{name, s}
	}
	const sized, aligned, nothrow = "m", "St11align_val_t", "RKSt9nothrow_t"
	for _, more := range []string{"", aligned, nothrow, aligned + nothrow, sized, sized + aligned} {
		functions["_ZdlPv"+more] = &Function{"operator delete", likeFree}
		functions["_ZdaPv"+more] = &Function{"operator delete[]", likeFree}
	}
	for _, more := range []string{"", aligned, nothrow, aligned + nothrow} {
		functions["_Znwm"+more] = &Function{"operator new", likeMalloc}
		functions["_Znam"+more] = &Function{"operator new[]", likeMalloc}
	}
	return functions
}()

// Named returns the function that has a mangled name, or nil.
func Named(mangled string) *Function { return byName[mangled] }

// An Allocator is the functions that one executable or library defines.
type Allocator map[measure.Symbol]*Function

// Find returns nil for a file without a function that allocates.
func Find(file *symbols.File) Allocator {
	found, allocates := Allocator{}, false
	for name, offset := range file.Definitions() {
		f := byName[string(name)]
		if f == nil {
			continue
		}
		// Of aliases, the first by name is the most general: malloc, operator new, operator new[].
		if symbol := file.At(offset).Symbol; found[symbol] == nil || f.Name < found[symbol].Name {
			found[symbol] = f
		}
		allocates = allocates || f.allocates()
	}
	if !allocates {
		return nil
	}
	return found
}
