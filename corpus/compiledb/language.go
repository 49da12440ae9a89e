package compiledb

import (
	"cmp"
	"path/filepath"
	"strings"
)

// The languages that are measured, as -x spells them.
const (
	C   = "c"
	CXX = "c++"
)

var languages = map[string]string{
	".c": C, ".cc": CXX, ".cp": CXX, ".cpp": CXX, ".cxx": CXX, ".c++": CXX, ".C": CXX,
	".i": "cpp-output", ".ii": "c++-cpp-output", ".cppm": "c++-module", ".ixx": "c++-module",
	".s": "assembler", ".asm": "assembler", ".sx": "assembler",
	".m": "objective-c", ".mm": "objective-c++", ".cu": "cuda", ".hip": "hip", ".f": "fortran", ".f90": "fortran",
}

// LanguageOf returns the language that a file's name stands for, or "". Case matters only in .C.
func LanguageOf(name string) string {
	extension := filepath.Ext(name)
	return cmp.Or(languages[extension], languages[strings.ToLower(extension)])
}

// IsSource reports whether a name is that of a source in any language.
func IsSource(name string) bool { return LanguageOf(name) != "" }

// Language returns what the command compiles its source as.
func (c Compile) Language() string {
	language := LanguageOf(c.Source)
	if language == C && c.IsCXX() {
		language = CXX
	}
	for i, arg := range c.Args {
		named, isFlag := strings.CutPrefix(arg, "-x")
		if arg == "-x" && i+1 < len(c.Args) {
			named = c.Args[i+1]
		}
		if isFlag && named != "none" {
			language = named
		}
	}
	return language
}

// IsHeader reports whether the command precompiles a header.
func (c Compile) IsHeader() bool {
	extension := filepath.Ext(c.Output)
	return extension == ".pch" || extension == ".gch" || strings.HasSuffix(c.Language(), "-header")
}
