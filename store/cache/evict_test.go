package cache_test

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"tracker/pipeline/toolchain/llvmtest"
	"tracker/store"
	"tracker/store/cache"
)

func open(t *testing.T, dir string) *store.Store {
	t.Helper()
	s, err := store.Open(dir)
	llvmtest.Must(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

const megabyte = 1 << 20

// fill writes a megabyte, in an entry that was last used so many hours ago.
func fill(t *testing.T, s *store.Store, entry, file string, hours time.Duration) {
	t.Helper()
	content := make([]byte, megabyte)
	rand.Read(content) // so that no file system compresses it
	llvmtest.Write(t, s.Path(), filepath.Join(entry, file), string(content))
	llvmtest.Must(t, os.Chtimes(s.Path(entry), time.Time{}, time.Now().Add(-hours*time.Hour)))
}

func expectEvicted(t *testing.T, s *store.Store, limit int64, want ...string) cache.Eviction {
	t.Helper()
	eviction, err := s.Evict(t.Context(), limit)
	llvmtest.Must(t, err)
	var removed []string
	for _, entry := range eviction.Removed {
		removed = append(removed, entry.Name)
		if _, err := os.Stat(s.Path(entry.Name)); err == nil {
			t.Errorf("%s is still there", entry.Name)
		}
	}
	if !slices.Equal(removed, want) {
		t.Errorf("removed %q, want %q", removed, want)
	}
	return eviction
}

func TestTheLeastRecentlyUsedGoFirst(t *testing.T) {
	dir := t.TempDir()
	run := open(t, dir)
	fill(t, run, "toolchains/used-again", "bin/opt", 9)
	fill(t, run, "corpora/mine", "f.bc", 8)
	fill(t, run, "logs/old.log", "", 5)
	fill(t, run, "builds/key", "checkout/f.o", 4)
	fill(t, run, "logs/loose", "", 3)
	fill(t, run, "conda/12-opt", "prefix/opt", 2)
	_, err := run.Hold(run.Path("toolchains/used-again"))
	llvmtest.Must(t, errors.Join(err, run.Close()))

	s := open(t, dir)
	expectEvicted(t, s, 6*megabyte)
	expectEvicted(t, s, 3.5*megabyte, "logs/old.log", "builds/key")
	if e := expectEvicted(t, s, 0, "logs/loose", "conda/12-opt", "toolchains/used-again"); e.After != 0 {
		t.Errorf("%d bytes are left", e.After)
	}
	if _, err := os.Stat(s.Path("corpora/mine/f.bc")); err != nil {
		t.Error(err)
	}
}

func TestASharedFileCountsOnceAndGoesWithItsLastUser(t *testing.T) {
	s := open(t, t.TempDir())
	fill(t, s, "library", "", 0)
	hash, err := s.HashFile(s.Path("library"))
	llvmtest.Must(t, err)
	for _, name := range []string{"a", "b"} {
		llvmtest.Must(t, os.MkdirAll(s.Path(cache.ToolchainsDir, name), 0o777))
		target := s.Path(cache.ToolchainsDir, name, "lib")
		llvmtest.Must(t, s.ShareFile(hash, target, func() error { return cache.CopyFile(s.Path("library"), hash, target) }))
	}
	expectEvicted(t, s, 1.5*megabyte)

	llvmtest.Must(t, s.SaveTool(store.Tool{Fingerprint: "b"}))
	llvmtest.Must(t, s.SetSnapshot("kept", []store.SnapshotTool{{Snapshot: "kept", Tool: "opt", Fingerprint: "b"}}))
	if e := expectEvicted(t, s, 0, "toolchains/a"); e.Removed[0].Freed >= megabyte {
		t.Errorf("a file that a snapshot keeps was counted as freed: %+v", e)
	}
	llvmtest.Must(t, s.SetSnapshot("kept", nil))
	expectEvicted(t, s, 0, "toolchains/b")
	if _, err := os.Stat(s.Path(cache.FilesDir, hash)); err == nil {
		t.Error("a file that nothing links to is still there")
	}
}

func TestWhatALiveRunUsesIsNotEvicted(t *testing.T) {
	dir := t.TempDir()
	run, gc := open(t, dir), open(t, dir)
	fill(t, run, "toolchains/held", "opt", 3)
	fill(t, run, "builds/locked", "f.o", 2)
	fill(t, run, "toolchains/idle", "opt", 1)
	_, errHold := run.Hold(run.Path("toolchains/held"))
	unlock, errLock := cache.LockFolder(t.Context(), run.Path("builds/locked"))
	llvmtest.Must(t, errors.Join(errHold, errLock))
	if e := expectEvicted(t, gc, 0, "toolchains/idle"); e.InUse != 2 {
		t.Errorf("%+v", e)
	}
	if present, err := run.Hold(run.Path("toolchains/idle")); present || err != nil {
		t.Errorf("an evicted folder was held: %v", err)
	}
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := cache.LockFolder(interrupted, run.Path("builds/locked")); !errors.Is(err, context.Canceled) {
		t.Errorf("a second lock gave %v", err)
	}
	unlock()
	expectEvicted(t, gc, 0, "builds/locked")
}

func TestEvictionNeedsNoScratchFolder(t *testing.T) {
	s := open(t, t.TempDir())
	fill(t, s, "toolchains/old", "bin/opt", 1)
	llvmtest.Must(t, os.Remove(s.Path(cache.ScratchName))) // as on a disk too full to make it
	expectEvicted(t, s, 0, "toolchains/old")
	if left, _ := os.ReadDir(s.Path(cache.ToolchainsDir)); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}
