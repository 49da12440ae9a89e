package store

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

// lockEntry gives fs.ErrNotExist also for what was evicted while it waited.
func lockEntry(path string, how int) (lock, error) {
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

// release unlocks first, since a child that is being started shares the descriptor.
func (l lock) release() {
	_ = unix.Flock(int(l.Fd()), unix.LOCK_UN)
	l.Close()
}

// markUsed only orders evictions, so another user's folder may refuse it.
func markUsed(path string) { _ = os.Chtimes(path, time.Time{}, time.Now()) }

// Hold reports whether a file or folder exists. If so, it counts as just used,
// and is safe from Evict until the store is closed.
func (s *Store) Hold(path string) (bool, error) {
	l, err := lockEntry(path, unix.LOCK_SH)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	s.holding.Lock()
	defer s.holding.Unlock()
	s.held = append(s.held, l)
	markUsed(path)
	return true, nil
}

// holdOnce is Hold for what is asked for again and again.
func (s *Store) holdOnce(path string) (bool, error) {
	s.holding.Lock()
	held := slices.ContainsFunc(s.held, func(l lock) bool { return l.Name() == path })
	s.holding.Unlock()
	if held {
		return true, nil
	}
	return s.Hold(path)
}

// LockFolder waits to have a folder to itself, and creates it if need be.
func LockFolder(ctx context.Context, dir string) (unlock func(), err error) {
	for {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return nil, err
		}
		l, err := lockEntry(dir, unix.LOCK_EX|unix.LOCK_NB)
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

// HoldForNow returns a function that lets go of all that is held after this call.
func (s *Store) HoldForNow() (release func()) {
	s.holding.Lock()
	defer s.holding.Unlock()
	kept := len(s.held)
	return func() {
		s.holding.Lock()
		defer s.holding.Unlock()
		for _, l := range s.held[kept:] {
			l.release()
		}
		s.held = s.held[:kept]
	}
}
