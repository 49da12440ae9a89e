package store

import (
	"cmp"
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

// CorporaDir holds the frozen corpora, which are never evicted.
const CorporaDir = "corpora"

// CacheDirs lists the folders that Evict looks into.
var CacheDirs = []string{ToolchainsDir, BuildsDir, CondaDir, LogsDir, DetailsDir, TransfersDir}

// An Eviction says what Evict did. Sizes are bytes of disk.
type Eviction struct {
	After   int64 // of the cache: all that could ever be evicted
	Removed []Evicted
	InUse   int // entries that were due, but that a live run holds
}

// An Evicted entry is a file or folder, named relative to the data folder.
type Evicted struct {
	Name  string
	Freed int64
}

// A cacheEntry is evicted as one.
type cacheEntry struct {
	name     string
	lastUsed time.Time
	inodes   []uint64
}

// A cache counts each file once, however many entries link to it.
type cache struct {
	entries []cacheEntry // the least recently used first
	sizes   map[uint64]int64
	users   map[uint64]int
}

// Evict removes the least recently used toolchains, build folders, conda
// installations, logs and details until the rest fit in limit. It leaves what a
// live run holds, snapshots, and everything outside those folders.
func (s *Store) Evict(ctx context.Context, limit int64) (Eviction, error) {
	c, size, err := s.surveyCache(ctx)
	if err != nil {
		return Eviction{}, err
	}
	return s.evictOldest(ctx, c, size, limit)
}

// Trim is Evict for a run that goes on building: it also leaves the build folder that was used last.
func (s *Store) Trim(ctx context.Context, limit int64) error {
	c, size, err := s.surveyCache(ctx)
	if err != nil || size <= limit {
		return err
	}
	for i, entry := range slices.Backward(c.entries) {
		if filepath.Dir(entry.name) == BuildsDir {
			c.entries = slices.Delete(c.entries, i, i+1)
			break
		}
	}
	_, err = s.evictOldest(ctx, c, size, limit)
	return err
}

func (s *Store) evictOldest(ctx context.Context, c *cache, size, limit int64) (Eviction, error) {
	result := Eviction{After: size}
	for _, entry := range c.entries {
		if result.After <= limit || ctx.Err() != nil {
			break
		}
		switch err := s.evict(entry.name); {
		case errors.Is(err, unix.EWOULDBLOCK):
			result.InUse++
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return result, err
		default:
			freed := c.forget(entry)
			result.After -= freed
			result.Removed = append(result.Removed, Evicted{entry.name, freed})
		}
	}
	return result, cmp.Or(s.removeUnlinkedFiles(), ctx.Err())
}

func (s *Store) surveyCache(ctx context.Context) (c *cache, size int64, err error) {
	c = &cache{sizes: map[uint64]int64{}, users: map[uint64]int{}}
	pinned, err := s.pinned()
	if err != nil {
		return nil, 0, err
	}
	var kept []uint64
	for _, dir := range CacheDirs {
		children, err := os.ReadDir(s.Path(dir))
		if ignoreAbsent(err) != nil {
			return nil, 0, err
		}
		for _, child := range children {
			entry := cacheEntry{name: filepath.Join(dir, child.Name())}
			if err := cmp.Or(ctx.Err(), c.measure(s.Path(entry.name), &entry)); err != nil {
				return nil, 0, err
			}
			if pinned[entry.name] {
				kept = append(kept, entry.inodes...)
			} else {
				c.entries = append(c.entries, entry)
			}
		}
	}
	for _, inode := range kept {
		delete(c.sizes, inode)
	}
	for _, bytes := range c.sizes {
		size += bytes
	}
	slices.SortStableFunc(c.entries, func(a, b cacheEntry) int { return a.lastUsed.Compare(b.lastUsed) })
	return c, size, nil
}

// measure lets files vanish under it, as a live build makes them do.
func (c *cache) measure(root string, entry *cacheEntry) error {
	return filepath.WalkDir(root, func(path string, child fs.DirEntry, err error) error {
		if err != nil {
			return ignoreAbsent(err)
		}
		info, err := child.Info()
		if err != nil {
			return ignoreAbsent(err)
		}
		if path == root {
			entry.lastUsed = info.ModTime()
		}
		stat := info.Sys().(*syscall.Stat_t)
		entry.inodes = append(entry.inodes, stat.Ino)
		c.sizes[stat.Ino] = stat.Blocks * 512
		c.users[stat.Ino]++
		return nil
	})
}

func (c *cache) forget(entry cacheEntry) (freed int64) {
	for _, inode := range entry.inodes {
		if c.users[inode]--; c.users[inode] == 0 {
			freed += c.sizes[inode]
		}
	}
	return freed
}

// pinned returns the entries that snapshots keep.
func (s *Store) pinned() (map[string]bool, error) {
	tools, err := s.SnapshotTools()
	names := map[string]bool{}
	for _, tool := range tools {
		names[filepath.Join(ToolchainsDir, tool.Fingerprint)] = true
	}
	return names, err
}

// evict gives unix.EWOULDBLOCK for an entry that is in use.
func (s *Store) evict(name string) error {
	l, err := lockEntry(s.Path(name), unix.LOCK_EX|unix.LOCK_NB)
	if err != nil {
		return err
	}
	defer l.release()
	info, err := l.Stat()
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return os.Remove(s.Path(name))
	}
	// A snapshot may have been taken since the survey.
	if pinned, err := s.pinned(); err != nil || pinned[name] {
		return cmp.Or(err, error(unix.EWOULDBLOCK))
	}
	return removeWhole(s.Path(name))
}

// removeUnlinkedFiles needs no lock: LinkFile copies a file that has gone.
func (s *Store) removeUnlinkedFiles() error {
	files, err := os.ReadDir(s.Path(filesDir))
	for _, file := range files {
		info, err := file.Info()
		if err == nil && info.Sys().(*syscall.Stat_t).Nlink == 1 {
			err = os.Remove(s.Path(filesDir, file.Name()))
		}
		if ignoreAbsent(err) != nil {
			return err
		}
	}
	return ignoreAbsent(err)
}

func ignoreAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
