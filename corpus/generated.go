package corpus

import (
	"fmt"
	"io"

	"tracker/corpus/stress"
)

// InMemory returns a file of IR, as text or as bitcode, that is on no disk.
func InMemory(benchmark, name, content string) File {
	f := File{Benchmark: benchmark, Name: name, Size: int64(len(content)), content: content}
	f.Hash, f.Unreadable = f.read(io.Discard)
	return f
}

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
