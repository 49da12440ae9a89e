// Package cache manages the files of the data folder: their names, hashes, locks and eviction.
// Several processes may use one folder at once.
package cache

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"
)

// DatabaseName is the SQLite file, which package store manages.
const DatabaseName = "tracker.db"

const (
	openLockName = "open.lock" // exclusive while a run opens the folder
	useLockName  = "use.lock"  // shared by all live runs
	scratchName  = "tracker.tmp"
)

// A Folder is a data folder. It is safe for concurrent use.
type Folder struct {
	dir      string
	readOnly bool
	index    Index
	inUse    *flock.Flock

	mu   sync.Mutex // guards held
	held []lock
}

// An Index is what a Folder needs from the database.
type Index interface {
	// KnownHash returns nil unless SaveHash was given this inode in this state.
	KnownHash(inode, state string) (*string, error)
	SaveHash(inode, state, hash string) error
	// PinnedToolchains returns the fingerprints of the toolchains that must not be evicted.
	PinnedToolchains() ([]string, error)
}

// New does not touch the disk. Call Prepare before writing to the folder.
func New(dir string, readOnly bool, index Index) (*Folder, error) {
	absolute, err := filepath.Abs(dir)
	inUse := flock.New(filepath.Join(absolute, useLockName), flock.SetPermissions(0o666))
	return &Folder{dir: absolute, readOnly: readOnly, index: index, inUse: inUse}, err
}

// Prepare creates the folder if need be, and marks this process as a live run until Close.
// It calls connect under a lock, because SQLite does not wait for another process that is switching to WAL.
func (f *Folder) Prepare(connect func() error) error {
	if err := checkFileSystem(f.dir); err != nil {
		return err
	}
	if err := f.create(); err != nil {
		return err
	}
	for _, path := range []string{f.dir, f.Path(DatabaseName)} {
		if err := unix.Access(path, unix.W_OK); ignoreAbsent(err) != nil {
			return fmt.Errorf("%s cannot be written: %w", path, err)
		}
	}
	opening := flock.New(f.Path(openLockName), flock.SetPermissions(0o666))
	if err := opening.Lock(); err != nil {
		return explainLock(opening.Path(), err)
	}
	defer opening.Unlock()

	// This comes first because it may make room on a full disk.
	if err := f.prepareScratch(); err != nil {
		return err
	}
	return connect()
}

// create hides a new folder from git, but not a folder that holds other files.
// It refuses a folder in which gc would mistake the user's files for the tracker's.
func (f *Folder) create() error {
	if err := os.MkdirAll(f.dir, 0o777); err != nil {
		return err
	}
	entries, err := os.ReadDir(f.dir)
	holds := func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
	}
	own := append([]string{filesDir}, Dirs...)
	if i := slices.IndexFunc(own, holds); i >= 0 && !holds(openLockName) {
		return fmt.Errorf("it holds %s, which is not the tracker's and which gc would delete", own[i])
	}
	if err != nil || len(entries) > 0 {
		return err
	}
	return os.WriteFile(f.Path(".gitignore"), []byte("*\n"), 0o666)
}

// prepareScratch clears what killed runs left behind, unless another run is live.
func (f *Folder) prepareScratch() error {
	alone, err := f.inUse.TryLock()
	if err != nil {
		return explainLock(f.inUse.Path(), err)
	}
	if alone {
		if err := errors.Join(os.RemoveAll(f.Path(scratchName)), f.inUse.Unlock()); err != nil {
			return err
		}
	}
	if err := f.inUse.RLock(); err != nil {
		return err
	}
	return os.MkdirAll(f.Path(scratchName), 0o777)
}

// Close releases all of the folder's locks.
func (f *Folder) Close() error {
	f.releaseFrom(0)
	return f.inUse.Unlock()
}

// ReadOnly reports whether nothing may be written, not even what would only save time.
func (f *Folder) ReadOnly() bool { return f.readOnly }

// Path returns the absolute path of something in the data folder.
func (f *Folder) Path(elements ...string) string {
	return filepath.Join(f.dir, filepath.Join(elements...))
}

// TempDir makes a folder whose contents can be renamed into the data folder.
// The caller removes it; after a kill, a later Prepare does.
func (f *Folder) TempDir() (string, error) {
	dir := f.scratchPath()
	return dir, os.Mkdir(dir, 0o777)
}

// scratchPath gives names of one length, unlike MkdirTemp, because a path's length changes instruction counts.
func (f *Folder) scratchPath() string { return f.Path(scratchName, rand.Text()) }

// Install creates a folder atomically, by renaming a draft. If another run was quicker, that run's folder stays.
func (f *Folder) Install(folder string, fill func(draft string) error) error {
	draft, err := f.TempDir()
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	if _, err := f.Hold(draft); err != nil {
		return err
	}
	if err := fill(draft); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(folder), 0o777); err != nil {
		return err
	}
	if err := os.Rename(draft, folder); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// removeAtomically renames a folder first, so that no one sees it half removed. The new name is beside
// the old, because a full disk may have no scratch folder. Evict collects what a kill leaves behind.
func removeAtomically(folder string) error {
	bin := filepath.Join(filepath.Dir(folder), rand.Text())
	if err := os.Rename(folder, bin); err != nil {
		return err
	}
	return os.RemoveAll(bin)
}

func ignoreAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
