// Package ctmark recognizes CTMark in a build of llvm-test-suite, so that its
// results line up with llvm-compile-time-tracker's.
package ctmark

import (
	"regexp"
	"slices"

	"tracker/corpus/compiledb"
)

// Benchmarks are named after their folders, and ordered, as in llvm-compile-time-tracker.
var Benchmarks = []string{
	"kimwitu++", "sqlite3", "consumer-typeset", "Bullet", "tramp3d-v4", "mafft", "ClamAV", "lencod", "SPASS", "7zip",
}

// Match objects and not sources: CTMark's folders are links into the rest of the suite.
var objectPath = regexp.MustCompile(`.*/CTMark/([^/]+)/CMakeFiles/`)

// Recognize returns the benchmark of each compile, with "" for the suite's
// helper tools and other tests. It returns nil if the build holds no CTMark.
func Recognize(compiles []compiledb.Compile) []string {
	benchmarks := make([]string, len(compiles))
	found := false
	for i, compile := range compiles {
		match := objectPath.FindStringSubmatch(compile.Output)
		if match != nil && slices.Contains(Benchmarks, match[1]) {
			benchmarks[i], found = match[1], true
		}
	}
	if !found {
		return nil
	}
	return benchmarks
}
