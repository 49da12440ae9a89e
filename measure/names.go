package measure

import "strings"

// The names that the counter gives to code without a symbol start with one of these.
const (
	// UnnamedPrefix is followed by "in" and the short name of an executable or library, and then by any description:
	// "(no symbol) in libLLVM, called by llvm::SROAPass::run".
	UnnamedPrefix = "(no symbol) "
	// StubsPrefix is followed by "in" and the short name.
	StubsPrefix = "(PLT stubs) "
)

// Unnamed reports whether the code has no symbol, so that Name only says where it is or what uses it.
func (s Symbol) Unnamed() bool { return strings.HasPrefix(s.Name, UnnamedPrefix) }

// Stubs reports whether s stands for the linker's stubs, through which a file calls shared libraries.
func (s Symbol) Stubs() bool { return strings.HasPrefix(s.Name, StubsPrefix) }

// UnnamedIn returns the short name of the file that holds unnamed code.
func (s Symbol) UnnamedIn() string {
	file, _, _ := strings.Cut(strings.TrimPrefix(s.Name, UnnamedPrefix+"in "), ", ")
	return file
}
