package corpus

import (
	"os"
	"path/filepath"
	"slices"
)

// Relocated returns a copy of c that reads its content from dir, which is laid out as a frozen corpus is.
func (c Corpus) Relocated(dir string) *Corpus {
	if c.Tree != "" {
		c.Tree = filepath.Join(dir, TreeDir)
	}
	modules := os.DirFS(filepath.Join(dir, IRDir))
	c.Files = slices.Clone(c.Files)
	for i, f := range c.Files {
		c.Files[i].folder, c.Files[i].path = modules, f.Hash
	}
	return &c
}
