package toolchain

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"tracker/store"
)

// transfersAtOnce hides the round trips for clang's hundreds of headers.
const transfersAtOnce = 8

// A Parcel describes a tool or a plugin whose files are in a depot. They travel
// one by one, so that a library which many builds share travels once.
type Parcel struct {
	Tool        Tool
	Plugin      string
	Fingerprint string
	Record      store.Tool
	Files       []ParcelFile
}

// A ParcelFile is named within its component's folder.
type ParcelFile struct {
	Name, Hash string
}

func (p Parcel) component() component { return component{p.Tool, p.Plugin} }

// Pack puts in a depot the components in n, of a toolchain that is ready to run.
func (t *Toolchain) Pack(ctx context.Context, depot store.Depot, n Needs) (parcels []Parcel, err error) {
	for _, c := range n.components() {
		parcel := Parcel{Tool: c.tool, Plugin: c.plugin, Fingerprint: t.fingerprints[c], Record: t.Tools[c.tool]}
		folder := folderOf(t.data, parcel.Fingerprint)
		err := fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				parcel.Files = append(parcel.Files, ParcelFile{Name: name})
			}
			return err
		})
		if err != nil {
			return nil, err
		}
		err = transferEach(ctx, parcel.Files, func(ctx context.Context, file *ParcelFile) (err error) {
			file.Hash, err = t.data.Offer(ctx, depot, filepath.Join(folder, file.Name))
			return err
		})
		if err != nil {
			return nil, err
		}
		parcels = append(parcels, parcel)
	}
	return parcels, nil
}

func transferEach[File any](ctx context.Context, files []File, transfer func(context.Context, *File) error) error {
	transfers, ctx := errgroup.WithContext(ctx)
	transfers.SetLimit(transfersAtOnce)
	for i := range files {
		transfers.Go(func() error { return transfer(ctx, &files[i]) })
	}
	return transfers.Wait()
}

// Unpack returns a packed toolchain, ready to run until data is closed. It gets
// only the files that data lacks.
func Unpack(ctx context.Context, data *store.Store, depot store.Depot, parcels []Parcel) (*Toolchain, error) {
	t, needs := newToolchain(data), Needs{}
	for _, parcel := range parcels {
		if err := t.unpack(ctx, depot, parcel); err != nil {
			return nil, err
		}
		needs.include(parcel.component())
	}
	t.summarize(needs)
	return t, nil
}

func (t *Toolchain) unpack(ctx context.Context, depot store.Depot, parcel Parcel) error {
	o, err := parcel.original()
	if err != nil {
		return err
	}
	if o.tool != "" {
		parcel.Record.Fingerprint = o.fingerprint
		if err := t.data.SaveTool(parcel.Record); err != nil {
			return err
		}
	}
	for {
		if ready, err := t.addReady(o.component, o.fingerprint); ready || err != nil {
			return err
		}
		if err := o.install(t.data, func(draft string) error { return o.fetch(ctx, t.data, depot, draft) }); err != nil {
			return err
		}
	}
}

// original checks a parcel's files against its fingerprint.
func (p Parcel) original() (*original, error) {
	o, static := &original{component: p.component()}, p.Tool != ""
	for _, file := range p.Files {
		static = static && file.Name != loaderFile
	}
	for _, file := range p.Files {
		if !filepath.IsLocal(file.Name) || !store.IsHash(file.Hash) {
			return nil, fmt.Errorf("the %s that was sent is refused: its file %q lies outside its folder, or has no hash", o.component, file.Name)
		}
		ownInode := static || file.Name == loaderFile || strings.HasPrefix(file.Name, headerDir)
		o.parts = append(o.parts, part{name: file.Name, hash: file.Hash, ownInode: ownInode})
	}
	if o.setFingerprint(); o.fingerprint != p.Fingerprint {
		return nil, fmt.Errorf("the %s that was sent is refused: its files do not give its fingerprint; on the machine that sent it, run tracker gc --max-size 0", o.component)
	}
	return o, nil
}

func (o *original) fetch(ctx context.Context, data *store.Store, depot store.Depot, folder string) error {
	if err := os.Mkdir(filepath.Join(folder, libraryDir), 0o777); err != nil {
		return err
	}
	return transferEach(ctx, o.parts, func(ctx context.Context, p *part) error {
		target := filepath.Join(folder, p.name)
		if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
			return err
		}
		get := func() error { return depot.Get(ctx, p.hash, target) }
		if p.ownInode {
			return get()
		}
		return data.ShareFile(p.hash, target, get)
	})
}
