package cache_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"tracker/store"
	"tracker/store/cache"
)

// These tests replace system calls for the whole package, so they are not parallel.

func pretendNFS(t *testing.T) {
	t.Cleanup(func() { *cache.Statfs = unix.Statfs })
	*cache.Statfs = func(path string, disk *unix.Statfs_t) error {
		err := unix.Statfs(path, disk)
		disk.Type = unix.NFS_SUPER_MAGIC
		return err
	}
}

func wantAnotherFolder(t *testing.T, err error, cause string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) || !strings.Contains(cache.Remedy(err), "TRACKER_DATA") {
		t.Errorf("got %v, want %q and its remedy", err, cause)
	}
}

func TestAFolderOnNFSIsRefusedBeforeItIsMade(t *testing.T) {
	pretendNFS(t)
	home := t.TempDir()
	_, err := store.Open(filepath.Join(home, "new", "data"))
	wantAnotherFolder(t, err, "it is on NFS")
	if made, _ := os.ReadDir(home); len(made) > 0 {
		t.Errorf("it made %v", made)
	}
}

func TestAFolderOnNFSCanBeRead(t *testing.T) {
	dir := t.TempDir()
	open(t, dir).Close()
	pretendNFS(t)
	openers := map[string]func(string) (*store.Store, error){"OpenReadOnly": store.OpenReadOnly, "OpenExisting": store.OpenExisting}
	for name, openToRead := range openers {
		s, err := openToRead(dir)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if !s.ReadOnly() {
			t.Errorf("%s would write", name)
		}
		s.Close()
	}
}

func TestARefusedLockNamesTheFileSystem(t *testing.T) {
	t.Cleanup(func() { *cache.FlockFile = unix.Flock })
	for _, refusal := range []error{unix.EBADF, unix.ENOLCK, unix.ENOSYS, unix.EOPNOTSUPP} {
		*cache.FlockFile = func(int, int) error { return refusal }
		_, err := cache.LockFolder(t.Context(), t.TempDir())
		wantAnotherFolder(t, err, "does not support the tracker's locks")
	}
}
