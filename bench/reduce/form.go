package reduce

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tracker/corpus"
	"tracker/pipeline"
)

// A Language decides what cuts a file.
type Language string

const (
	IR     Language = "ir"     // llvm-reduce
	Source Language = "source" // C-Vise: C, C++ and Objective-C
	Text   Language = "text"   // C-Vise, without its passes for C: assembly, and other tools' files
)

func languageOf(name string) Language {
	switch {
	case corpus.IsIR(name):
		return IR
	case corpus.Matches(corpus.SourcePatterns, name) && !hasExtension(name, ".s"):
		return Source
	}
	return Text
}

func hasExtension(name, extension string) bool {
	return strings.EqualFold(filepath.Ext(name), extension)
}

// A form is one way to write the input down as a loose file, with the command that goes with it. Candidates
// are measured as tracker run would measure that file, so the command that heads the result reproduces it.
type form struct {
	language Language
	path     string // of the result
	pipeline pipeline.Pipeline
	args     []string // of both sides
	input    *form    // of a first form: the file where it lies, under its own command

	// These are set by sides.open.
	plans   [2]pipeline.Plan
	startup [2]int64

	warnings []string // the kinds that the input draws
}

// at returns the same command for a result at another path.
func (f *form) at(path string) *form {
	return &form{language: languageOf(path), path: path, pipeline: f.pipeline, args: f.args}
}

// isCompiled reports whether f is a source that clang compiles, and so can also preprocess or turn into IR.
func (f *form) isCompiled() bool { return f.language == Source && f.pipeline.CompilesSources() }

// file returns a text as the result's file.
func (f *form) file(text string) corpus.File {
	file := corpus.InMemory("", filepath.Base(f.path), text)
	if corpus.Matches(corpus.SourcePatterns, f.path) {
		dir, _ := filepath.Abs(filepath.Dir(f.path)) // without a working directory, nothing can be written either
		file.AsSourceIn(dir)
	}
	return file
}

// DefaultOutput is the result's name, without its extension.
const DefaultOutput = "reduced"

// firstForm returns the input as it is written. Its path has the input's kind of extension, whatever --output has.
func (r *reduction) firstForm() (f *form, text string, err error) {
	p, file := r.Pipelines[0], r.Corpus.Files[0]
	f = &form{pipeline: p, args: r.Args}
	if p.CompilesSources() && file.Source != nil {
		path, args, err := p.Unfrozen(r.Corpus, file.Source)
		if err != nil {
			return nil, "", err
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, "", err
		}
		name := filepath.Base(path)
		if !corpus.Matches(corpus.SourcePatterns, name) {
			name += ".c" // its -x has the last word
		}
		file, f.args = corpus.InMemory("", name, string(content)), slices.Concat(args, r.Args)
		file.AsSourceIn(filepath.Dir(path))
	}
	var content strings.Builder
	if file.Unreadable != nil {
		return nil, "", file.Unreadable
	}
	if err := file.CopyTo(&content); err != nil {
		return nil, "", err
	}
	extension := filepath.Ext(file.Base)
	if file.IsIR() {
		extension = ".ll"
	}
	f.path = cmp.Or(r.Output, DefaultOutput+extension)
	if filepath.Ext(f.path) != extension && !(file.IsIR() && hasExtension(f.path, ".ll")) {
		f.path = strings.TrimSuffix(f.path, filepath.Ext(f.path)) + extension
	}
	f = f.at(f.path)
	if f.language != IR && strings.ContainsRune(content.String(), 0) {
		return nil, "", fmt.Errorf("%s is neither IR nor text, so nothing here can cut it", file.Name)
	}
	f.input = f.at(filepath.Join(file.IncludeDir, file.Base))
	moved := file.IncludeDir != "" && f.file(content.String()).IncludeDir != file.IncludeDir
	if moved && p.CompilesSources() && extension != ".s" { // the result is not beside what it includes
		f.args = slices.Concat([]string{"-iquote", file.IncludeDir}, f.args)
	}
	return f, content.String(), r.checkOutput(f)
}

// checkOutput refuses a name that the result of a first form cannot have.
func (r *reduction) checkOutput(first *form) error {
	output := cmp.Or(r.Output, first.path)
	switch {
	case output == first.path:
	case first.language == IR:
		return fmt.Errorf("--output is %q; under %s the result is IR as text, so give a name that ends in .ll",
			output, first.pipeline.Name)
	case !first.isCompiled() || languageOf(output) != Source && !hasExtension(output, ".ll"):
		return fmt.Errorf("--output is %q; give a name that ends in %s, as the input's does",
			output, filepath.Ext(first.path))
	}
	if _, err := first.pipeline.Inputs(corpus.Of(first.file(""))); err != nil {
		return fmt.Errorf("the result would be %s, which %s does not take; add such a pattern to its files",
			first.path, first.pipeline.Name)
	}
	return r.checkNotInput(output)
}
