package toolchain

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"tracker/internal/proc"
)

// SourceDir is the folder of a work directory that stands for the folder of a loose file.
const SourceDir = "source"

// mirrorDir holds that folder and its ancestors.
const mirrorDir = "source-root"

// mirror makes SourceDir in dir show all that folder holds, but for one name, which is left
// for the caller's copy. The ancestors are mirrored too, so that ".." leads where it does from folder.
func mirror(dir, folder, name string) error {
	if real, err := filepath.EvalSymlinks(folder); err == nil {
		folder = real
	}
	link, root := filepath.Join(dir, SourceDir), filepath.Join(dir, mirrorDir)
	if err := errors.Join(os.RemoveAll(link), os.RemoveAll(root)); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(root, folder), 0o777); err != nil {
		return err
	}
	for path := filepath.Join(folder, name); path != filepath.Dir(path); path = filepath.Dir(path) {
		if err := linkSiblings(root, path); err != nil {
			return err
		}
	}
	return os.Symlink(filepath.Join(mirrorDir, folder), link)
}

func linkSiblings(root, path string) error {
	parent := filepath.Dir(path)
	entries, err := os.ReadDir(parent)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil // the tool says so if it needs something from there
	}
	for _, entry := range entries {
		if sibling := filepath.Join(parent, entry.Name()); err == nil && sibling != path {
			err = os.Symlink(sibling, filepath.Join(root, sibling))
		}
	}
	return err
}

// MirrorSource fills SourceDir with links to all in a folder but one file, which the caller copies there.
func (w *WorkDir) MirrorSource(folder, name string) error {
	w.mirrored, w.copied = folder, name
	return mirror(w.Path, folder, name)
}

// CopyMirror does in another folder what MirrorSource has done, if anything.
func (w *WorkDir) CopyMirror(dir string) error {
	if w.mirrored == "" {
		return nil
	}
	return mirror(dir, w.mirrored, w.copied)
}

// unmirrored returns the user's path for one that leads through SourceDir, and any other path as it is.
// The file that was copied is no concern of the key's, which has its content already.
func (w *WorkDir) unmirrored(dir, path string) string {
	for _, top := range []string{proc.Cwd, dir} {
		rest, found := strings.CutPrefix(path, top+"/"+SourceDir+"/")
		if found && w.mirrored != "" && filepath.Clean(rest) != w.copied {
			return w.mirrored + "/" + rest
		}
	}
	return path
}
