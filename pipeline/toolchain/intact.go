package toolchain

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"tracker/store"
)

// intact reports whether the copy of a component still gives its fingerprint.
func intact(data *store.Store, c component, fingerprint string) (bool, error) {
	folder, found := folderOf(data, fingerprint), &original{component: c}
	err := fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		path := filepath.Join(folder, name)
		info, err := entry.Info()
		if err != nil || info.Mode()&0o100 == 0 && (name == loaderFile || name == c.file()) {
			return err // as good as absent, since it cannot be run
		}
		hash, err := data.HashFile(path)
		found.parts = append(found.parts, part{name: name, hash: hash})
		return err
	})
	if err == nil {
		_, err = os.Stat(filepath.Join(folder, libraryDir))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	found.setFingerprint()
	return found.fingerprint == fingerprint, err
}

// holdIntact reports whether a component's copy is there and unaltered, and
// keeps it there.
func holdIntact(data *store.Store, c component, fingerprint string) (bool, error) {
	if present, err := data.Hold(folderOf(data, fingerprint)); !present || err != nil {
		return false, err
	}
	return intact(data, c, fingerprint)
}

// install makes the copy of a component, in place of any altered one.
func (o *original) install(data *store.Store, fill func(draft string) error) error {
	folder := folderOf(data, o.fingerprint)
	present, err := data.Hold(folder)
	if present {
		var whole bool
		if whole, err = intact(data, o.component, o.fingerprint); !whole && err == nil {
			err = data.Discard(folder)
		}
	}
	if err != nil {
		return err
	}
	return data.Install(folder, fill)
}

// CheckIntact fails if a copy was altered after the toolchain was made ready.
func (t *Toolchain) CheckIntact() error {
	for c, fingerprint := range t.fingerprints {
		if whole, err := intact(t.data, c, fingerprint); err != nil {
			return err
		} else if !whole {
			return fmt.Errorf("the copy of %s in %s was altered or deleted during the run; run again to have it replaced", c, folderOf(t.data, fingerprint))
		}
	}
	return nil
}
