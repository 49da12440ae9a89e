package freeze

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"tracker/store"
)

// A tree mirrors parts of this machine's file system, symbolic links included,
// so that a path means beneath it what it meant outside.
type tree struct {
	dir      string
	mirrored memo[string]
	copied   memo[struct{}]

	lock    sync.Mutex
	entries []string // a description of each, for the hash
}

func newTree(dir string) *tree { return &tree{dir: dir} }

// mirror makes the folders and links on the way to an absolute path, which may
// hold "..", and returns its real path.
func (t *tree) mirror(path string) (string, error) {
	parent, base := filepath.Split(strings.TrimRight(path, "/"))
	if parent == "" {
		return "/", faultOf(os.MkdirAll(t.dir, 0o777))
	}
	return t.mirrored.get(parent+base, func() (string, error) {
		realParent, err := t.mirror(parent)
		if err != nil {
			return "", err
		}
		if base == "." || base == ".." {
			return filepath.Join(realParent, base), nil
		}
		if plain := filepath.Join(realParent, base); plain != parent+base {
			return t.mirror(plain)
		}
		return t.mirrorEntry(parent + base)
	})
}

// mirrorEntry takes a path whose folder is real, and already mirrored.
func (t *tree) mirrorEntry(path string) (string, error) {
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return "", err
	case info.IsDir():
		t.record(path, "folder")
		return path, faultOf(os.Mkdir(t.dir+path, 0o777))
	case info.Mode().Type() != fs.ModeSymlink:
		return path, nil
	}
	real, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	// Relative, so that it never leads out of the tree.
	target, err := filepath.Rel(filepath.Dir(path), real)
	if err != nil {
		return "", err
	}
	t.record(path, "link "+target)
	if err := os.Symlink(target, t.dir+path); err != nil {
		return "", fault{err}
	}
	return t.mirror(real)
}

// addFile copies a file, through edit, and returns its real path. Clang tells
// files apart by inode, so equal files do not share one.
func (t *tree) addFile(path string, edit func([]byte) []byte) (string, error) {
	real, err := t.mirror(path)
	if err != nil {
		return "", err
	}
	_, err = t.copied.get(real, func() (none struct{}, err error) {
		if !isRegular(real) {
			return none, fmt.Errorf("%s is not a regular file", path)
		}
		content, err := os.ReadFile(real)
		if err != nil {
			return none, err
		}
		content = edit(content)
		hash, _ := store.Hash(bytes.NewReader(content))
		t.record(real, hash)
		return none, faultOf(os.WriteFile(t.dir+real, content, 0o444))
	})
	return real, err
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func (t *tree) record(path, what string) {
	t.lock.Lock()
	defer t.lock.Unlock()
	t.entries = append(t.entries, path+"\x00"+what)
}

// hash stands for the whole tree: any entry can change where a search ends.
func (t *tree) hash() string {
	slices.Sort(t.entries)
	return store.Key(t.entries...)
}
