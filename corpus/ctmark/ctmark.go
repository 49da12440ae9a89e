// Package ctmark recognises CTMark in a build of llvm-test-suite, so that its
// results line up with llvm-compile-time-tracker's.
package ctmark

import (
	"regexp"
	"slices"

	"tracker/corpus/compiledb"
)

// Benchmarks are in llvm-compile-time-tracker's order, which names them after their folders.
var Benchmarks = []string{
	"kimwitu++", "sqlite3", "consumer-typeset", "Bullet", "tramp3d-v4", "mafft", "ClamAV", "lencod", "SPASS", "7zip",
}

// The sources will not do: CTMark's folders are links into the rest of the suite.
var objectPath = regexp.MustCompile(`.*/CTMark/([^/]+)/CMakeFiles/`)

// Recognize returns the benchmark of each compile, with "" for the suite's
// helper tools and other tests. It returns nil if the build holds no CTMark.
func Recognize(compiles []compiledb.Compile) []string {
	benchmarks, found := make([]string, len(compiles)), false
	for i, compile := range compiles {
		if match := objectPath.FindStringSubmatch(compile.Output); match != nil && slices.Contains(Benchmarks, match[1]) {
			benchmarks[i], found = match[1], true
		}
	}
	if !found {
		return nil
	}
	return benchmarks
}
