// Package corpus finds the inputs to measure, hashes them, and groups them
// into benchmarks.
package corpus

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"tracker/corpus/starter"
	"tracker/corpus/textfile"
	"tracker/internal/proc"
	"tracker/store"
	"tracker/store/cache"
)

// The built-in corpora.
const (
	Starter = "starter" // ordinary programs
	Stress  = "stress"  // each family of package stress, at one size
)

var builtIn = []string{Starter, Stress}

// The paths in a frozen command line. They are constant because a path's length
// changes the count, and absolute because clang requires that of some.
const (
	// Root is where a tool sees Corpus.Tree.
	Root = proc.Cwd + "/corpus"
	// ResourceDir is where a tool sees the measured clang's resource directory.
	ResourceDir     = proc.Cwd + "/clang/resource"
	ResourceInclude = ResourceDir + "/include"
)

// A Corpus is a set of files, grouped by benchmark in the order of display.
type Corpus struct {
	Name     string
	Files    []File
	Links    []Link
	Tree     string   // the frozen sources, headers and libraries; empty if there is only IR
	Target   string   // a triple; empty if unknown
	Clang    string   // the version that made the bitcode; empty if unknown
	Warnings []string // why measuring this corpus would mislead

	checkTree func() error
}

// A File is a module of IR, as text or as bitcode, or a loose file of another kind.
type File struct {
	Benchmark  string
	Name       string // unique within the benchmark
	Hash       string
	Size       int64
	Source     *Source // nil if there is only IR
	Unreadable error   // if set, Hash is of the error's text
	Pipeline   string  // the pipeline that the file is made for, if any

	// Base is the name by which a tool is given a loose file. IncludeDir is the
	// folder of such a file, if the file may include others from there.
	Base, IncludeDir string
	// AssemblerDir is the current folder, if the file has .incbin or .include, which search there.
	AssemblerDir string

	folder   fs.FS // nil if the content comes from load
	path     string
	load     func() (string, error)
	frozenIn string // the corpus's name, if the file is in the data folder
}

// A Source says how clang compiles a file from the frozen tree.
type Source struct {
	Hash string   // of Args and the whole tree
	Args []string // without the output, or flags for optimization, debug info and LTO
}

// LenientFlags make warnings of what has become an error since clang 14, or is one in C++17. Each is known to
// clang 14, because looking up an unknown one is costly. So is AllWarningsOff, by an amount that differs by release.
var LenientFlags = []string{
	"-Wno-error=implicit-function-declaration", "-Wno-error=implicit-int", "-Wno-error=int-conversion",
	"-Wno-error=incompatible-pointer-types", "-Wno-error=return-type", "-Wno-error=register",
	"-Wno-error=c++11-narrowing",
}

// AllWarningsOff follows -w for a source that LenientFlags are not enough for.
const AllWarningsOff = "-Wno-everything"

// Language returns the value of the source's -x.
func (s *Source) Language() string { return s.Args[slices.Index(s.Args, "-x")+1] }

// A Link says how ld.lld makes a program or a shared library from the frozen tree.
type Link struct {
	Benchmark string
	Name      string
	Hash      string   // of Args, the objects' sources and the whole tree
	Objects   []int    // indices in Corpus.Files
	Args      []string // without the output
}

// ObjectName is what Link.Args calls the object of Files[i], relative to the work directory.
func ObjectName(i int) string { return fmt.Sprintf("%d.o", i) }

// Load reads a built-in corpus, a corpus frozen in data, a folder or a single
// file. A frozen corpus shadows a folder of the same name; ./name reaches the folder.
// The corpus stays on disk until data is closed, even if it is replaced meanwhile.
// Of a folder it takes the IR, and the files that match some patterns.
func Load(name string, data *store.Store, patterns ...string) (*Corpus, error) {
	if name == Stress {
		return stressCorpus(), nil
	}
	if isFrozen(name, data) {
		return loadFrozen(name, data)
	}
	files, err := FindLoose(name, patterns)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read the corpus %s: %w; "+
			"--corpus takes starter, stress, a name from tracker corpus list, "+
			"a folder, or one file of IR or source", name, err)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the corpus %s: %w", name, err)
	}
	if len(files) == 0 {
		return nil, noFiles(name, patterns)
	}
	c := &Corpus{Name: name, Files: files}
	if name == Starter {
		c.Target = starter.Target
		return c, c.addStarterSources(data)
	}
	return c, nil
}

// CopyTo writes the file's content, and fails if that no longer matches f.Hash.
func (f File) CopyTo(w io.Writer) error {
	hash, err := f.read(w)
	if f.frozenIn != "" && (errors.Is(err, fs.ErrNotExist) || err == nil && hash != f.Hash) {
		return damaged(f.frozenIn, fmt.Errorf("its copy of %s/%s was altered or deleted", f.Benchmark, f.Name))
	}
	if err == nil && hash != f.Hash {
		return fmt.Errorf("%s changed during the run; run again to measure it as it is now", f.path)
	}
	return err
}

// read copies the file to w without a byte-order mark, which LLVM would reject.
func (f File) read(w io.Writer) (hash string, err error) {
	var content io.Reader
	if f.folder == nil {
		text, err := f.load()
		if err != nil {
			return "", err
		}
		content = strings.NewReader(text)
	} else {
		file, err := f.folder.Open(f.path)
		if err != nil {
			return "", err
		}
		defer file.Close()
		content = file
	}
	return cache.Hash(io.TeeReader(textfile.StripBOM(content), w))
}
