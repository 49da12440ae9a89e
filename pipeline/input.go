package pipeline

import (
	"fmt"

	"tracker/corpus"
	"tracker/pipeline/toolchain"
)

// An Input is what one counted command works on: a file, or a link of several.
type Input struct {
	Benchmark string `json:"Benchmark"`
	Name      string `json:"Name"`
	Hash      string `json:"Hash"` // of all that the command reads of the corpus
	Size      int64  `json:"Size"` // a guide to its cost
	IsLink    bool   `json:"IsLink"`

	index int // in the corpus's files or links
}

// Path names the input within the corpus.
func (in Input) Path() string { return in.Benchmark + "/" + in.Name }

// Inputs returns what p runs on in a corpus, each benchmark's links after its files.
func (p Pipeline) Inputs(c *corpus.Corpus) (inputs []Input, err error) {
	links := map[string][]Input{}
	for i, link := range c.Links {
		in := Input{Benchmark: link.Benchmark, Name: link.Name, Hash: link.Hash, IsLink: true, index: i}
		for _, object := range link.Objects {
			in.Size += c.Files[object].Size
		}
		links[link.Benchmark] = append(links[link.Benchmark], in)
	}
	for i, file := range c.Files {
		if p.OwnFilesOnly && file.Pipeline != p.Name {
			continue
		}
		if p.Tool == toolchain.Clang && file.Source == nil {
			return nil, fmt.Errorf("%s compiles sources, and the corpus %s has only IR; freeze a project with tracker corpus add NAME PATH, then give --corpus NAME", p.Name, c.Name)
		}
		inputs = append(inputs, p.fileInput(c, i))
		if last := i+1 == len(c.Files) || c.Files[i+1].Benchmark != file.Benchmark; last && p.links() {
			inputs = append(inputs, links[file.Benchmark]...)
			delete(links, file.Benchmark)
		}
	}
	// What is left are programs that are made only of other benchmarks' files.
	for _, link := range c.Links {
		if p.links() {
			inputs = append(inputs, links[link.Benchmark]...)
			delete(links, link.Benchmark)
		}
	}
	return inputs, nil
}

func (p Pipeline) fileInput(c *corpus.Corpus, i int) Input {
	file := c.Files[i]
	in := Input{Benchmark: file.Benchmark, Name: file.Name, Hash: file.Hash, Size: file.Size, index: i}
	if p.Tool == toolchain.Clang {
		in.Hash = file.Source.Hash
	}
	return in
}

// Warnings say what p cannot measure in a corpus.
func (p Pipeline) Warnings(c *corpus.Corpus) []string {
	if p.links() && len(c.Links) == 0 {
		return []string{fmt.Sprintf("%s: the corpus %s describes no link, so the link-time optimizer is not measured.", p.Name, c.Name)}
	}
	return nil
}

// Benchmarks cuts what Inputs gives into the inputs of each benchmark.
func Benchmarks(inputs []Input) (benchmarks [][]Input) {
	start := 0
	for i := range inputs {
		if i+1 == len(inputs) || inputs[i+1].Benchmark != inputs[i].Benchmark {
			benchmarks, start = append(benchmarks, inputs[start:i+1]), i+1
		}
	}
	return benchmarks
}

// BenchmarkNames names those of Benchmarks.
func BenchmarkNames(inputs []Input) (names []string) {
	for _, benchmark := range Benchmarks(inputs) {
		names = append(names, benchmark[0].Benchmark)
	}
	return names
}
