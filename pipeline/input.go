package pipeline

import (
	"fmt"

	"tracker/corpus"
	"tracker/measure"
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
		if p.OwnFilesOnly && file.Pipeline != p.Name {
			continue
		}
		if p.CompilesSources() && file.Source == nil {
			return nil, fmt.Errorf("%s compiles sources, and the corpus %s has only IR; "+
				"freeze a project with tracker corpus add NAME PATH, then give --corpus NAME", p.Name, c.Name)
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
	return inputs, nil
}

func (p Pipeline) fileInput(c *corpus.Corpus, i int) measure.Input {
	file := c.Files[i]
	in := measure.Input{Benchmark: file.Benchmark, Name: file.Name, Hash: file.Hash, Size: file.Size, Index: i}
	if p.CompilesSources() {
		in.Hash = file.Source.Hash
	}
	return in
}
