package symbols

import (
	"bytes"
	"cmp"
	"debug/elf"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"tracker/measure"
)

// Prefixes for the names of code that has no symbol. The file's short name follows.
const (
	unnamedPrefix = measure.UnnamedPrefix + "in "
	stubsPrefix   = measure.StubsPrefix + "in "
)

func isStubs(name []byte) bool { return bytes.HasPrefix(name, []byte(stubsPrefix)) }

var versionSuffix = regexp.MustCompile(`(-[0-9][0-9.]*(git|svn|rc[0-9]*)?)?(\.so(\..*)?)?$`)

// shortName is a file's name without its folder and version.
func shortName(path string) string {
	name := filepath.Base(path)
	if name == "ld.so" || strings.HasPrefix(name, "ld-linux") {
		return "ld.so"
	}
	return versionSuffix.ReplaceAllString(name, "")
}

// shortNameOf prefers the name by which a library is loaded.
func shortNameOf(path string, file *elf.File) string {
	if sonames, _ := file.DynString(elf.DT_SONAME); len(sonames) > 0 {
		path = sonames[0]
	}
	return shortName(path)
}

// parentName drops the suffixes that GCC and LLVM give to clones and split-off parts.
func parentName(name []byte) []byte {
	if bytes.IndexByte(name, '.') < 0 { // far quicker than a search from the end
		return name
	}
	for {
		dot := bytes.LastIndexByte(name, '.')
		if dot <= 0 {
			return name
		}
		switch string(bytes.TrimRight(name[dot+1:], "0123456789")) {
		case "", "cold", "part", "isra", "constprop", "lto_priv", "localalias",
			"llvm", "__uniq", "specialized", "__part", "eh", "warm", "org":
			name = name[:dot]
		default:
			return name
		}
	}
}

// isSplitOff reports whether a part is reached only from the rest of its function.
func isSplitOff(name []byte) bool {
	for word := range bytes.SplitSeq(name[len(parentName(name)):], []byte(".")) {
		switch string(word) {
		case "cold", "warm", "eh", "__part":
			return true
		}
	}
	return false
}

// isAnonymous reports whether a name is one that a compiler gives to a literal, and that may differ in each build.
func isAnonymous(name []byte) bool {
	return len(name) == 0 || name[0] == '.' ||
		bytes.HasPrefix(name, []byte("anon.")) || bytes.HasPrefix(name, []byte("__unnamed_"))
}

// compareAliases puts first the name that people know: malloc before __libc_malloc.
func compareAliases(a, b []byte) int {
	underscores := func(name []byte) int { return len(name) - len(bytes.TrimLeft(name, "_")) }
	return cmp.Or(underscores(a)-underscores(b), len(a)-len(b), bytes.Compare(a, b))
}

func demangled(mangled string) string {
	const longestName = 12 // as a power of two: templates can expand without bound
	return demangle.Filter(mangled, demangle.NoParams, demangle.NoEnclosingParams, demangle.MaxLength(longestName))
}
