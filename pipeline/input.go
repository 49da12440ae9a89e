package pipeline

import (
	"cmp"
	"fmt"
	"strings"

	"tracker/corpus"
	"tracker/measure"
	"tracker/pipeline/toolchain"
)

// Inputs returns what p runs on in a corpus, each benchmark's links after its files.
func (p Pipeline) Inputs(c *corpus.Corpus) (inputs []measure.Input, err error) {
	var wanted []corpus.Link
	if p.links() {
		wanted = c.Links
	}
	links := map[string][]measure.Input{} // by benchmark
	for i, link := range wanted {
		in := measure.Input{Benchmark: link.Benchmark, Name: link.Name, Hash: link.Hash, IsLink: true, Index: i}
		for _, object := range link.Objects {
			in.Size += c.Files[object].Size
		}
		links[link.Benchmark] = append(links[link.Benchmark], in)
	}
	for i, file := range c.Files {
		if p.OwnFilesOnly && file.Pipeline != cmp.Or(p.Selected, p.Name) {
			continue
		}
		if !p.takes(file) {
			if c.Tree != "" {
				return nil, p.cannotTake(c)
			}
			continue
		}
		inputs = append(inputs, p.fileInput(c, i))
		if i+1 == len(c.Files) || c.Files[i+1].Benchmark != file.Benchmark {
			inputs = append(inputs, links[file.Benchmark]...)
			delete(links, file.Benchmark)
		}
	}
	// The remaining links use only other benchmarks' files.
	for _, link := range wanted {
		inputs = append(inputs, links[link.Benchmark]...)
		delete(links, link.Benchmark)
	}
	if len(inputs) == 0 && !p.OwnFilesOnly {
		return nil, p.cannotTake(c)
	}
	return inputs, nil
}

// FilePatterns match the loose files that p takes, apart from IR.
func (p Pipeline) FilePatterns() []string {
	if p.Files == nil && p.CompilesSources() {
		return corpus.SourcePatterns
	}
	return p.Files
}

func (p Pipeline) takes(file corpus.File) bool {
	switch {
	case p.Files != nil:
		return corpus.Matches(p.Files, nameOf(file))
	case p.CompilesSources():
		return file.Source != nil || corpus.Matches(corpus.SourcePatterns, file.Base) || p.AsIs && file.IsIR()
	}
	return file.IsIR()
}

func (p Pipeline) cannotTake(c *corpus.Corpus) error {
	switch {
	case p.Files != nil:
		return fmt.Errorf("%s takes %s, and the corpus %s has no such files; give --corpus a folder of them, or one",
			p.Name, strings.Join(p.Files, " and "), c.Name)
	case p.CompilesSources():
		return fmt.Errorf("%s compiles sources, and the corpus %s has only IR; give --corpus a source file, or "+
			"freeze a project with tracker corpus add NAME PATH and give --corpus NAME", p.Name, c.Name)
	}
	return fmt.Errorf("%s runs %s on IR, and the corpus %s has none; choose a pipeline such as clang or clang-O3, "+
		"or make IR of sources with tracker corpus add", p.Name, p.Tool, c.Name)
}

// byName reports whether the tool is given a copy of the file in its work directory.
func (p Pipeline) byName(file corpus.File) bool {
	if p.CompilesSources() {
		return file.Source == nil
	}
	return p.AsIs
}

// nameOf returns the name of that copy, which no tool takes for an option.
func nameOf(file corpus.File) string {
	name := cmp.Or(file.Base, "input.bc")
	if strings.ContainsAny(name[:1], "-@") {
		return "./" + name
	}
	return name
}

// mirrors reports whether the copy lies among links to the file's neighbours, which it may include.
func (p Pipeline) mirrors(file corpus.File) bool {
	return p.CompilesSources() && p.byName(file) && file.IncludeDir != ""
}

// pathOf returns where the copy is, from the work directory.
func (p Pipeline) pathOf(file corpus.File) string {
	if p.mirrors(file) {
		return toolchain.SourceDir + "/" + file.Base
	}
	return nameOf(file)
}

func (p Pipeline) fileInput(c *corpus.Corpus, i int) measure.Input {
	file := c.Files[i]
	in := measure.Input{Benchmark: file.Benchmark, Name: file.Name, Hash: file.Hash, Size: file.Size, Index: i}
	if p.byName(file) {
		in.Hash = measure.Hash(file.Hash, p.pathOf(file), file.IncludeDir+file.AssemblerDir)
	} else if p.CompilesSources() {
		in.Hash = file.Source.Hash
	}
	return in
}
