package corpus

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"tracker/corpus/starter"
	"tracker/measure"
	"tracker/store"
)

// addStarterSources lets the clang pipelines run on the starter corpus. Its tree is written when one first does.
func (c *Corpus) addStarterSources(data *store.Store) error {
	sources := map[string][]byte{}
	var contents []string
	err := fs.WalkDir(starter.Sources(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		sources[name], err = fs.ReadFile(starter.Sources(), name)
		contents = append(contents, name, string(sources[name]))
		return err
	})
	treeHash := measure.Hash(contents...)
	for i, f := range c.Files {
		args := append(starter.Flags(f.Name), "-I"+Root+"/include", Root+"/"+f.FullName())
		c.Files[i].Source = &Source{Hash: measure.Hash(append([]string{treeHash}, args...)...), Args: args}
	}
	c.Tree = data.Path(store.CorporaDir, ".starter-"+treeHash[:16])
	c.checkTree = sync.OnceValue(func() error { return writeTree(data, c.Tree, sources) })
	return err
}

// writeTree replaces each file that is missing or was altered.
func writeTree(data *store.Store, tree string, files map[string][]byte) error {
	scratch, err := data.TempDir()
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	for name, content := range files {
		target, draft := filepath.Join(tree, name), filepath.Join(scratch, "draft")
		if present, err := os.ReadFile(target); err == nil && bytes.Equal(present, content) {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(draft, content, 0o444); err != nil {
			return err
		}
		if err := os.Rename(draft, target); err != nil {
			return err
		}
	}
	return nil
}
