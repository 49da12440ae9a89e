package measure

import (
	"strconv"
	"strings"
)

// Major returns the number of the release: 19 for "Debian LLVM version 19.1.7".
func Major(version string) int {
	first, _, _ := strings.Cut(Release(version), ".")
	number, _ := strconv.Atoi(first)
	return number
}

// Release returns 19.1.7 for "Debian LLVM version 19.1.7".
func Release(version string) string { return version[strings.LastIndex(version, " ")+1:] }
