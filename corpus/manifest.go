package corpus

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"tracker/measure"
)

// The layout of a frozen corpus's folder.
const (
	TreeDir      = "tree"
	IRDir        = "ir" // each file is named by its hash
	manifestFile = "manifest.json"

	manifestVersion = 1
)

// A Manifest describes a frozen corpus.
type Manifest struct {
	Version  int          `json:"version"`
	Origin   string       `json:"origin"`
	Clang    string       `json:"clang,omitempty"` // the release that froze the sources
	Target   string       `json:"target,omitempty"`
	TreeHash string       `json:"tree,omitempty"`
	Warnings []string     `json:"warnings,omitempty"`
	Flags    [][]string   `json:"flags,omitempty"` // each distinct list once, which keeps loading quick
	Files    []FrozenFile `json:"files"`
	Links    []FrozenLink `json:"links,omitempty"`
}

// A FrozenFile is a File as a manifest holds it.
type FrozenFile struct {
	Benchmark string `json:"benchmark"`
	Name      string `json:"name"`
	Hash      string `json:"hash"`
	Size      int64  `json:"size"`
	Source    string `json:"source,omitempty"` // its path under Root
	Flags     int    `json:"flags,omitempty"`  // an index in Manifest.Flags
}

// A FrozenLink is a Link as a manifest holds it.
type FrozenLink struct {
	Benchmark string   `json:"benchmark"`
	Name      string   `json:"name"`
	Objects   []int    `json:"objects"`
	Args      []string `json:"args"`
}

// Benchmarks returns the benchmarks' names in order.
func (m *Manifest) Benchmarks() []string {
	var names []string
	for _, file := range m.Files {
		names = append(names, file.Benchmark)
	}
	return slices.Compact(names)
}

func readManifest(r io.Reader) (*Manifest, error) {
	var m Manifest
	err := json.NewDecoder(r).Decode(&m)
	// Check the version first, since a newer manifest may not decode at all.
	if m.Version > manifestVersion {
		return nil, fmt.Errorf("its format is version %d and this tracker knows up to %d; "+
			"use a newer tracker, or add the corpus again", m.Version, manifestVersion)
	}
	if err == nil {
		err = m.check()
	}
	if err != nil {
		return nil, fmt.Errorf("its manifest is damaged (%w); add the corpus again", err)
	}
	return &m, nil
}

func (m *Manifest) check() error {
	if len(m.Files) == 0 {
		return errors.New("no files")
	}
	for _, file := range m.Files {
		if file.Source != "" && (file.Flags < 0 || file.Flags >= len(m.Flags)) {
			return fmt.Errorf("%s has no flags", file.Name)
		}
	}
	lacksSource := func(i int) bool { return i < 0 || i >= len(m.Files) || m.Files[i].Source == "" }
	for _, link := range m.Links {
		if slices.ContainsFunc(link.Objects, lacksSource) {
			return fmt.Errorf("%s has an object without a source", link.Name)
		}
	}
	return nil
}

// corpus returns the corpus that m describes, whose content is in dir.
func (m *Manifest) corpus(name, dir string) *Corpus {
	c := &Corpus{Name: name, Target: m.Target, Clang: m.Clang, Warnings: m.Warnings,
		Files: make([]File, len(m.Files))}
	if m.TreeHash != "" {
		c.Tree = filepath.Join(dir, TreeDir)
		c.checkTree = sync.OnceValue(func() error { return checkTree(name, c.Tree, m.TreeHash) })
	}
	flagHashes := make([]string, len(m.Flags))
	for i, flags := range m.Flags {
		flagHashes[i] = measure.Hash(m.TreeHash, measure.Hash(flags...))
	}
	modules := os.DirFS(filepath.Join(dir, IRDir))
	for i, file := range m.Files {
		c.Files[i] = File{Benchmark: file.Benchmark, Name: file.Name, Hash: file.Hash, Size: file.Size,
			folder: modules, path: file.Hash, frozenIn: name}
		if file.Source != "" {
			c.Files[i].Source = &Source{
				Hash: measure.Hash(flagHashes[file.Flags], file.Source),
				Args: slices.Clip(slices.Concat(m.Flags[file.Flags], []string{file.Source})),
			}
		}
	}
	for _, link := range m.Links {
		content := []string{m.TreeHash, measure.Hash(link.Args...)}
		for _, object := range link.Objects {
			content = append(content, c.Files[object].Source.Hash)
		}
		c.Links = append(c.Links, Link{Benchmark: link.Benchmark, Name: link.Name, Hash: measure.Hash(content...),
			Objects: link.Objects, Args: slices.Clip(link.Args)})
	}
	return c
}
