// Package starter embeds the built-in corpus: unoptimized x86-64 bitcode of
// the C and C++ programs under _sources.
//
// The bitcode is committed so that measuring needs only opt. It comes from
// clang 14 because LLVM reads older bitcode but not newer. Remaking it from
// changed sources changes every count measured on this corpus.
package starter

import (
	"embed"
	"io/fs"
)

//go:generate go run ./generate

// Target is the triple of every file.
const Target = "x86_64-unknown-linux-gnu"

//go:embed bitcode
var embedded embed.FS

// Files returns the corpus. Each top-level folder is a benchmark and holds
// one .bc file per source file.
func Files() fs.FS {
	files, err := fs.Sub(embedded, "bitcode")
	if err != nil {
		panic(err) // fs.Sub fails only on a malformed name.
	}
	return files
}
