package corpus

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"tracker/measure"
	"tracker/store/cache"
)

// HashTree covers every entry of a frozen tree, because any one can change the result of a header search.
func HashTree(dir string) (string, error) {
	var entries []string
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		what, err := describeEntry(dir+"/"+name, entry)
		entries = append(entries, "/"+name+"\x00"+what)
		return err
	})
	slices.Sort(entries)
	return measure.Hash(entries...), err
}

func describeEntry(path string, entry fs.DirEntry) (string, error) {
	switch entry.Type() {
	case fs.ModeDir:
		return "folder", nil
	case fs.ModeSymlink:
		target, err := os.Readlink(path)
		return "link " + target, err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return cache.Hash(file)
}

// CheckTree fails if the frozen sources no longer match their hash. Only the first call reads them.
func (c *Corpus) CheckTree() error {
	if c.checkTree == nil {
		return nil
	}
	return c.checkTree()
}

func checkTree(name, dir, want string) error {
	hash, err := HashTree(dir)
	if err == nil && hash != want {
		err = errors.New("a file in " + dir + " was altered, added or deleted")
	}
	if err != nil {
		return damaged(name, err)
	}
	return nil
}

func damaged(name string, cause error) error {
	return fmt.Errorf("the corpus %s is damaged: %w; add it again with tracker corpus add", name, cause)
}
