package cache

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// The folders whose entries Evict may remove, unless they are held or locked.
const (
	ToolchainsDir = "toolchains"
	BuildsDir     = "builds"
	CondaDir      = "conda"
	LogsDir       = "logs"
	DetailsDir    = "details"
	TransfersDir  = "transfers"
)

// Dirs lists the folders that Evict looks into.
var Dirs = []string{ToolchainsDir, BuildsDir, CondaDir, LogsDir, DetailsDir, TransfersDir}

// An Eviction says what Evict did. Sizes are bytes of disk.
type Eviction struct {
	After   int64 // the size of all that could still be evicted
	Removed []Evicted
	InUse   int // entries that were left because a live run holds them
}

// An Evicted entry is a file or folder, named relative to the data folder.
type Evicted struct {
	Name  string
	Freed int64
}

// An entry is a child of one of Dirs, and is evicted as a whole.
type entry struct {
	name     string
	lastUsed time.Time
	inodes   []uint64
}

// A usage counts each inode once, however many entries link to it.
type usage struct {
	total   int64
	entries []entry // the least recently used first
	sizes   map[uint64]int64
	links   map[uint64]int
}

// Evict removes the least recently used entries of Dirs until the rest fit in limit.
// It leaves snapshots, and the entries that a live run holds.
func (f *Folder) Evict(ctx context.Context, limit int64) (Eviction, error) {
	u, err := f.scan(ctx)
	if err != nil {
		return Eviction{}, err
	}
	return f.evictOldest(ctx, u, limit)
}

// Trim is Evict for a run that goes on building: it also leaves the build folder that was used last.
func (f *Folder) Trim(ctx context.Context, limit int64) error {
	u, err := f.scan(ctx)
	if err != nil || u.total <= limit {
		return err
	}
	for i, e := range slices.Backward(u.entries) {
		if filepath.Dir(e.name) == BuildsDir {
			u.entries = slices.Delete(u.entries, i, i+1)
			break
		}
	}
	_, err = f.evictOldest(ctx, u, limit)
	return err
}

func (f *Folder) evictOldest(ctx context.Context, u *usage, limit int64) (Eviction, error) {
	result := Eviction{After: u.total}
	for _, e := range u.entries {
		if result.After <= limit || ctx.Err() != nil {
			break
		}
		switch err := f.evict(e.name); {
		case errors.Is(err, unix.EWOULDBLOCK):
			result.InUse++
		case ignoreAbsent(err) != nil:
			return result, err
		default:
			freed := u.remove(e)
			result.After -= freed
			result.Removed = append(result.Removed, Evicted{e.name, freed})
		}
	}
	// This needs no lock, because ShareFile creates a missing file again.
	unlinked := func(path string) bool {
		var stat unix.Stat_t
		return unix.Lstat(path, &stat) == nil && stat.Nlink == 1
	}
	if err := f.removeSharedFiles(unlinked); err != nil {
		return result, err
	}
	return result, ctx.Err()
}

func (f *Folder) scan(ctx context.Context) (*usage, error) {
	u := &usage{sizes: map[uint64]int64{}, links: map[uint64]int{}}
	pinned, err := f.index.PinnedToolchains()
	if err != nil {
		return nil, err
	}
	var pinnedInodes []uint64
	for _, dir := range Dirs {
		children, err := os.ReadDir(f.Path(dir))
		if ignoreAbsent(err) != nil {
			return nil, err
		}
		for _, child := range children {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			e := entry{name: filepath.Join(dir, child.Name())}
			if err := u.walk(f.Path(e.name), &e); err != nil {
				return nil, err
			}
			if isPinned(e.name, pinned) {
				pinnedInodes = append(pinnedInodes, e.inodes...)
			} else {
				u.entries = append(u.entries, e)
			}
		}
	}
	for _, inode := range pinnedInodes {
		delete(u.sizes, inode)
	}
	for _, size := range u.sizes {
		u.total += size
	}
	slices.SortStableFunc(u.entries, func(a, b entry) int { return a.lastUsed.Compare(b.lastUsed) })
	return u, nil
}

func isPinned(name string, fingerprints []string) bool {
	return filepath.Dir(name) == ToolchainsDir && slices.Contains(fingerprints, filepath.Base(name))
}

// walk skips files that vanish meanwhile, as those of a live build do.
func (u *usage) walk(root string, e *entry) error {
	return filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return ignoreAbsent(err)
		}
		if path == root {
			e.lastUsed = info.ModTime()
		}
		stat := info.Sys().(*syscall.Stat_t)
		e.inodes = append(e.inodes, stat.Ino)
		u.sizes[stat.Ino] = stat.Blocks * 512
		u.links[stat.Ino]++
		return nil
	})
}

func (u *usage) remove(e entry) (freed int64) {
	for _, inode := range e.inodes {
		u.links[inode]--
		if u.links[inode] == 0 {
			freed += u.sizes[inode]
		}
	}
	return freed
}

// evict returns unix.EWOULDBLOCK for an entry that is in use.
func (f *Folder) evict(name string) error {
	l, err := lockPath(f.Path(name), unix.LOCK_EX|unix.LOCK_NB)
	if err != nil {
		return err
	}
	defer l.release()
	info, err := l.Stat()
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return os.Remove(f.Path(name))
	}
	// A snapshot may have been taken since the scan.
	pinned, err := f.index.PinnedToolchains()
	if err != nil {
		return err
	}
	if isPinned(name, pinned) {
		return unix.EWOULDBLOCK
	}
	return removeAtomically(f.Path(name))
}
