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
	"path"
)

//go:generate go run ./generate

// Target is the triple of every file.
const Target = "x86_64-unknown-linux-gnu"

//go:embed bitcode all:_sources
var embedded embed.FS

// Files returns the corpus. Each top-level folder is a benchmark and holds
// one .bc file per source file.
func Files() fs.FS { return folder("bitcode") }

// Sources returns the sources of Files, with their shared headers in include.
func Sources() fs.FS { return folder("_sources") }

func folder(name string) fs.FS {
	files, err := fs.Sub(embedded, name)
	if err != nil {
		panic(err) // fs.Sub fails only on a malformed name.
	}
	return files
}

// Flags returns those with which every clang compiles a source alike, but for the folder of shared headers.
func Flags(source string) []string {
	language := []string{"-x", "c++", "-std=c++17"}
	if path.Ext(source) == ".c" {
		language = []string{"-x", "c", "-std=c11"}
	}
	return append(language, "--target="+Target, "-nostdlibinc", "-fPIE", "-fno-stack-protector")
}
