package toolchain

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"tracker/store"
)

// importFile copies the component in file into the data folder, once, and adds it.
func (t *Toolchain) importFile(ctx context.Context, c component, file string) error {
	o, err := inspect(ctx, t.data, c, file)
	if err != nil {
		return err
	}
	for _, library := range o.absent {
		if !t.hasLibrary(library) {
			return unusablef("the plugin %s needs %s, which neither the tools nor this machine have; "+
				"build it against these tools, or set LD_LIBRARY_PATH", file, library)
		}
	}
	return t.install(o, func(draft string) error {
		copyPart := func(_ context.Context, p part, path string) error { return t.data.CopyHashed(p.source, p.hash, path) }
		if err := o.assemble(ctx, t.data, draft, ParallelTransfers, copyPart); err != nil || o.tool == "" {
			return err
		}
		record, err := probe(ctx, t.data, o, draft)
		if err != nil {
			return err
		}
		return t.data.SaveTool(record)
	})
}

// install adds a component. If the data folder has no intact copy, fill makes one in an empty folder.
func (t *Toolchain) install(o *original, fill func(draft string) error) error {
	for {
		if ready, err := t.addReady(o.component, o.fingerprint); ready || err != nil {
			return err
		}
		if err := discardAltered(t.data, o.component, o.fingerprint); err != nil {
			return err
		}
		if err := t.data.Install(folderOf(t.data, o.fingerprint), fill); err != nil {
			return err
		}
	}
}

// addReady adds a component if the data folder has an intact copy, and protects that copy from eviction.
func (t *Toolchain) addReady(c component, fingerprint string) (bool, error) {
	if present, err := t.data.Hold(folderOf(t.data, fingerprint)); !present || err != nil {
		return false, err
	}
	if ok, err := intact(t.data, c, fingerprint); !ok || err != nil {
		return false, err
	}
	return t.add(c, fingerprint)
}

func (t *Toolchain) hasLibrary(name string) bool {
	for _, tool := range t.Tools {
		if isFile(filepath.Join(folderOf(t.data, tool.Fingerprint), libraryDir, name)) {
			return true
		}
	}
	return false
}

// assemble puts the parts in a folder, up to parallel at once. Where it may, it hard-links
// to content that the data folder already has. It calls create for the rest.
func (o *original) assemble(ctx context.Context, data *store.Store, folder string, parallel int,
	create func(ctx context.Context, p part, path string) error) error {
	if err := os.Mkdir(filepath.Join(folder, libraryDir), 0o777); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallel)
	for _, p := range o.parts {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			path := filepath.Join(folder, p.name)
			if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
				return err
			}
			if p.ownInode {
				return create(ctx, p, path)
			}
			return data.ShareFile(p.hash, path, func() error { return create(ctx, p, path) })
		})
	}
	return group.Wait()
}

// inspectCopy hashes the data folder's copy of a component, which may no longer match its fingerprint.
func inspectCopy(data *store.Store, c component, fingerprint string) (*original, error) {
	folder := folderOf(data, fingerprint)
	found := &original{component: c}
	err := fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err != nil || info.Mode()&0o100 == 0 && (name == loaderFile || name == c.file()) {
			return err // a program without execute permission counts as absent
		}
		hash, err := data.HashFile(filepath.Join(folder, name))
		found.parts = append(found.parts, part{name: name, hash: hash})
		return err
	})
	found.setFingerprint()
	return found, err
}

// intact reports whether the copy of a component still matches its fingerprint.
func intact(data *store.Store, c component, fingerprint string) (bool, error) {
	found, err := inspectCopy(data, c, fingerprint)
	if err == nil {
		_, err = os.Stat(filepath.Join(folderOf(data, fingerprint), libraryDir))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return found.fingerprint == fingerprint, err
}

func discardAltered(data *store.Store, c component, fingerprint string) error {
	folder := folderOf(data, fingerprint)
	if present, err := data.Hold(folder); !present || err != nil {
		return err
	}
	if ok, err := intact(data, c, fingerprint); ok || err != nil {
		return err
	}
	return data.Discard(folder)
}

// CheckIntact fails if a copy was altered after the toolchain was made ready.
func (t *Toolchain) CheckIntact() error {
	for c, fingerprint := range t.fingerprints {
		if ok, err := intact(t.data, c, fingerprint); err != nil {
			return err
		} else if !ok {
			return fmt.Errorf("the copy of %s in %s was altered or deleted during the run; "+
				"run again to have it replaced", c, folderOf(t.data, fingerprint))
		}
	}
	return nil
}
