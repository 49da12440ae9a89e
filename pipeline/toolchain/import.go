package toolchain

import (
	"context"
	"os"
	"path/filepath"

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
			return unusablef("the plugin %s needs %s, which neither the tools nor this machine have; build it against these tools, or set LD_LIBRARY_PATH", file, library)
		}
	}
	for {
		if ready, err := t.addReady(c, o.fingerprint); ready || err != nil {
			return err
		}
		if err := o.copyInto(ctx, t.data); err != nil {
			return err
		}
	}
}

// addReady adds a component if its files are in the data folder, unaltered, and keeps them there.
func (t *Toolchain) addReady(c component, fingerprint string) (bool, error) {
	if present, err := holdIntact(t.data, c, fingerprint); !present || err != nil {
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

func (o *original) copyInto(ctx context.Context, data *store.Store) error {
	return o.install(data, func(draft string) error {
		if err := o.assemble(data, draft); err != nil || o.tool == "" {
			return err
		}
		record, err := probe(ctx, data, o, draft)
		if err != nil {
			return err
		}
		return data.SaveTool(record)
	})
}

func (o *original) assemble(data *store.Store, folder string) error {
	if err := os.Mkdir(filepath.Join(folder, libraryDir), 0o777); err != nil {
		return err
	}
	for _, p := range o.parts {
		target, place := filepath.Join(folder, p.name), data.LinkFile
		if p.ownInode {
			place = store.CopyFile
		}
		if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
			return err
		}
		if err := place(p.source, p.hash, target); err != nil {
			return err
		}
	}
	return nil
}
