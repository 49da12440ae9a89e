package freeze

import (
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// A tree mirrors parts of this machine's file system, symbolic links included,
// so that a path resolves the same way inside the tree as outside.
type tree struct {
	dir      string
	mirrored memo[string]
	copied   memo[struct{}]
}

// mirror makes the folders and links on the way to an absolute path, which may
// hold "..", and returns its real path.
func (t *tree) mirror(path string) (string, error) {
	parent, base := filepath.Split(strings.TrimRight(path, "/"))
	if parent == "" {
		return "/", asFatal(os.MkdirAll(t.dir, 0o777))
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

// mirrorEntry needs a path whose folder has no symbolic links, and is already mirrored.
func (t *tree) mirrorEntry(path string) (string, error) {
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return "", err
	case info.IsDir():
		return path, asFatal(os.Mkdir(t.dir+path, 0o777))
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
	if err := os.Symlink(target, t.dir+path); err != nil {
		return "", fatalError{err}
	}
	return t.mirror(real)
}

// addFile copies a file, through edit, and returns its real path. Clang tells
// files apart by inode, so identical files must not be hard-linked.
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
		// A compile that is running must not find half a file.
		draft := filepath.Join(t.dir, rand.Text())
		if err := os.WriteFile(draft, edit(content), 0o444); err != nil {
			return none, fatalError{err}
		}
		return none, asFatal(os.Rename(draft, t.dir+real))
	})
	return real, err
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
