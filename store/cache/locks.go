package cache

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// A lock is on a file or folder itself, and follows it through a rename.
type lock struct{ *os.File }

// lockPath also returns fs.ErrNotExist if the path was evicted during the wait for the lock.
func lockPath(path string, how int) (lock, error) {
	file, err := os.Open(path)
	if err != nil {
		return lock{}, err
	}
	if err := flockFile(int(file.Fd()), how); err != nil {
		file.Close()
		return lock{}, explainLock(path, err)
	}
	l := lock{file}
	locked, errLocked := file.Stat()
	named, errNamed := os.Stat(path)
	if errLocked != nil || errNamed != nil || !os.SameFile(locked, named) {
		l.release()
		return lock{}, fs.ErrNotExist
	}
	return l, nil
}

// release unlocks first, because a child between fork and exec shares the descriptor.
func (l lock) release() {
	_ = unix.Flock(int(l.Fd()), unix.LOCK_UN)
	l.Close()
}

// markUsed ignores errors, as in another user's folder, because the time only orders evictions.
func markUsed(path string) { _ = os.Chtimes(path, time.Time{}, time.Now()) }

// Hold reports whether a file or folder exists. If so, it counts as just used,
// and is safe from Evict until Close.
func (f *Folder) Hold(path string) (bool, error) {
	l, err := lockPath(path, unix.LOCK_SH)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.held = append(f.held, l)
	markUsed(path)
	return true, nil
}

// holdOnce is Hold without a second descriptor for a path that is already held.
func (f *Folder) holdOnce(path string) (bool, error) {
	f.mu.Lock()
	held := slices.ContainsFunc(f.held, func(l lock) bool { return l.Name() == path })
	f.mu.Unlock()
	if held {
		return true, nil
	}
	return f.Hold(path)
}

// LockFolder waits for an exclusive lock on a folder, which it creates if need be.
func LockFolder(ctx context.Context, dir string) (unlock func(), err error) {
	for {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return nil, err
		}
		l, err := lockPath(dir, unix.LOCK_EX|unix.LOCK_NB)
		if err == nil {
			return func() { markUsed(dir); l.release() }, nil
		}
		if !errors.Is(err, unix.EWOULDBLOCK) && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// HoldScope returns a function that releases every Hold made after this call.
func (f *Folder) HoldScope() (release func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	first := len(f.held)
	return func() { f.releaseFrom(first) }
}

func (f *Folder) releaseFrom(first int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, l := range f.held[first:] {
		l.release()
	}
	f.held = f.held[:first]
}

// BlockRuns keeps new runs from opening the folder until unblock. It does nothing if the lock file is unreadable.
func (f *Folder) BlockRuns() (unblock func()) {
	l, err := lockPath(f.Path(openLockName), unix.LOCK_SH)
	if err != nil {
		return func() {}
	}
	return l.release
}

// MayHaveLiveRun reports false only if no run has the folder open.
func (f *Folder) MayHaveLiveRun() bool {
	l, err := lockPath(f.Path(useLockName), unix.LOCK_EX|unix.LOCK_NB)
	if err == nil {
		l.release()
	}
	return err != nil
}
