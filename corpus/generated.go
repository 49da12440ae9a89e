package corpus

import (
	"fmt"
	"regexp"
	"strings"

	"tracker/corpus/stress"
)

// InMemory returns a file that is held in memory.
func InMemory(benchmark, name, content string) File {
	f := File{Benchmark: benchmark, Name: name, Base: name, Size: int64(len(content))}
	f.load = func() (string, error) { return content, nil }
	f.hash()
	return f
}

var targetLine = regexp.MustCompile(`(?m)^[ \t]*target[ \t]+(triple|datalayout)[ \t]*=.*\n`)

// EmptyModule returns a module for the same target as like, with one empty function.
// A pipeline's cost on that module is its start-up cost.
func EmptyModule(like string) File { return moduleLike(like, "define void @f() {\n  ret void\n}\n") }

// BareModule is like EmptyModule, but defines no function.
func BareModule(like string) File { return moduleLike(like, "declare void @f()\n") }

func moduleLike(like, body string) File {
	return InMemory("start-up", "empty.ll", strings.Join(targetLine.FindAllString(like, 2), "")+body)
}

// Of returns a corpus of one file.
func Of(file File) *Corpus { return &Corpus{Name: file.Benchmark, Files: []File{file}} }

// OfFamily returns a family's module of size n.
func OfFamily(family stress.Family, n int) File {
	f := InMemory(family.Name, fmt.Sprintf("%d.ll", n), family.IR(n))
	f.Pipeline = family.Pipeline
	return f
}

func stressCorpus() *Corpus {
	c := &Corpus{Name: Stress, Target: stress.Target}
	for _, family := range stress.Families() {
		c.Files = append(c.Files, OfFamily(family, family.Sizes[0]))
	}
	return c
}

// Replaced returns f with other IR, which has this hash and is loaded when it is needed.
func (f File) Replaced(hash string, size int64, load func() (string, error)) File {
	return File{
		Benchmark: f.Benchmark, Name: f.Name, Pipeline: f.Pipeline, Hash: hash, Size: size, path: f.Name, load: load,
	}
}

// Failed returns f as a file that no tool can be given.
func (f File) Failed(reason error) File {
	failed := File{Benchmark: f.Benchmark, Name: f.Name, Pipeline: f.Pipeline, Unreadable: reason}
	failed.hash()
	return failed
}
