// Package toolchain turns a name (a revision, a path, a release, a snapshot)
// into a fingerprinted copy of LLVM's tools that runs the same way from any folder.
//
// Each tool and plugin is a component with a folder and a fingerprint of its
// own, so that a component's identity does not depend on which others were asked for.
package toolchain

import (
	"os"
	"path/filepath"

	"tracker/measure"
	"tracker/pipeline/driver"
	"tracker/store"
	"tracker/store/cache"
)

// The layout of a component's folder.
const (
	programDir = "bin"
	libraryDir = "lib"
	loaderFile = "ld.so"
	headerDir  = "resource/include"
	listDir    = "resource/share" // the sanitizers' default ignore lists
)

// A Toolchain is the tools and plugins of one side that a run needs.
type Toolchain struct {
	Fingerprint string // of all its components
	Version     string // such as "Debian LLVM version 19.1.7"
	Vendor      string // empty for a plain build
	Assertions  bool
	Tools       map[Tool]store.Tool

	fingerprints map[component]string
	searchPath   string // a hash of the build's PATH, if known
	snapshotOf   string // the build folder, if this is a snapshot
	data         *store.Store
}

// BuiltAlike reports false for two toolchains from Recorded that were built under different PATHs.
func (t *Toolchain) BuiltAlike(other *Toolchain) bool {
	return t.searchPath == "" || other.searchPath == "" || t.searchPath == other.searchPath
}

func newToolchain(data *store.Store) *Toolchain {
	return &Toolchain{Tools: map[Tool]store.Tool{}, fingerprints: map[component]string{}, data: data}
}

// add registers a component, and reports false for a tool that was never probed.
func (t *Toolchain) add(c component, fingerprint string) (known bool, err error) {
	if c.tool != "" {
		record, err := t.data.Tool(fingerprint)
		if record == nil {
			return false, err
		}
		t.Tools[c.tool] = *record
	}
	t.fingerprints[c] = fingerprint
	return true, nil
}

// summarize sets Fingerprint, Version, Vendor and Assertions, once every component is added.
func (t *Toolchain) summarize(n Needs) {
	t.Fingerprint = t.Key(n)
	for _, tool := range driver.Sorted(n.Tools) {
		if record, ok := t.Tools[tool]; ok {
			if t.Version == "" {
				t.Version, t.Vendor = record.Version, record.Vendor
			}
			t.Assertions = t.Assertions || record.Assertions
		}
	}
}

// Key returns the fingerprint of just the tools and plugins in n.
func (t *Toolchain) Key(n Needs) string {
	var fingerprints []string
	for _, c := range n.components() {
		fingerprints = append(fingerprints, t.fingerprints[c])
	}
	return measure.Hash(fingerprints...)
}

// HasStatistics reports whether a tool prints counters under -stats.
func (t *Toolchain) HasStatistics(tool Tool) bool { return t.Tools[tool].HasStatistics }

// Files lists the programs, libraries and plugins in n, for a toolchain that is ready to run.
func (t *Toolchain) Files(n Needs) (files []string, err error) {
	for _, c := range n.components() {
		folder := folderOf(t.data, t.fingerprints[c])
		libraries, err := os.ReadDir(filepath.Join(folder, libraryDir))
		if err != nil {
			return nil, err
		}
		files = append(files, filepath.Join(folder, c.file()))
		for _, library := range libraries {
			if !library.IsDir() { // as that of the debug files is
				files = append(files, filepath.Join(folder, libraryDir, library.Name()))
			}
		}
	}
	return files, nil
}

// Loaders lists the dynamic loaders of the tools in n, for a toolchain that is ready to run.
func (t *Toolchain) Loaders(n Needs) (files []string) {
	for _, c := range n.components() {
		if loader := filepath.Join(folderOf(t.data, t.fingerprints[c]), loaderFile); isFile(loader) {
			files = append(files, loader)
		}
	}
	return files
}

func folderOf(data *store.Store, fingerprint string) string {
	return data.Path(cache.ToolchainsDir, fingerprint)
}
