// Package transfer moves toolchains, corpora, revisions and builds between data folders,
// through a content-addressed blob store. The receiver checks all that it gets.
package transfer

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"tracker/pipeline/toolchain"
	"tracker/store"
	"tracker/store/cache"
)

// A BlobStore passes files between machines, by their hash.
type BlobStore interface {
	// Put uploads the file at path, which has this hash.
	Put(ctx context.Context, hash, path string) error
	// Get creates a file at path, and fails unless its content has this hash.
	Get(ctx context.Context, hash, path string) error
}

// An Endpoint is a data folder that sends to and receives from a blob store.
type Endpoint struct {
	Data  *store.Store
	Blobs BlobStore
}

func (e Endpoint) putFile(ctx context.Context, path string) (hash string, err error) {
	if hash, err = e.Data.HashFile(path); err != nil {
		return "", err
	}
	return hash, e.Blobs.Put(ctx, hash, path)
}

// getUnpacked returns the folder into which a blob is unpacked, and protects that folder
// from eviction. It downloads the blob only if the folder is not there yet.
func (e Endpoint) getUnpacked(ctx context.Context, hash string, unpack func(file, dir string) error) (string, error) {
	if !cache.IsHash(hash) {
		return "", errors.New("a file was named by something other than its hash")
	}
	folder := e.Data.Path(cache.TransfersDir, hash)
	for {
		if present, err := e.Data.Hold(folder); present || err != nil {
			return folder, err
		}
		err := e.Data.Install(folder, func(draft string) error {
			file := draft + ".packed"
			defer os.Remove(file)
			if err := e.Blobs.Get(ctx, hash, file); err != nil {
				return err
			}
			return unpack(file, draft)
		})
		if err != nil {
			return "", err
		}
	}
}

// PutToolchain uploads the components in n, and returns their manifests for toolchain.Install.
// Each file is a blob, so that a library which many builds share is sent once.
func (e Endpoint) PutToolchain(ctx context.Context, t *toolchain.Toolchain,
	n toolchain.Needs) ([]toolchain.Manifest, error) {
	manifests, err := t.Manifests(n)
	if err != nil {
		return nil, err
	}
	uploads, ctx := errgroup.WithContext(ctx)
	uploads.SetLimit(toolchain.ParallelTransfers)
	for _, m := range manifests {
		for _, file := range m.Files {
			uploads.Go(func() error { return e.Blobs.Put(ctx, file.Hash, filepath.Join(m.Dir(e.Data), file.Name)) })
		}
	}
	return manifests, uploads.Wait()
}
