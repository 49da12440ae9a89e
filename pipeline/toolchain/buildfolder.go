package toolchain

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// A buildFolder is the tracker's own checkout, in which one commit after
// another is built. It borrows the user's git objects and never writes there.
type buildFolder struct {
	dir string
}

func (f *buildFolder) checkout() string { return filepath.Join(f.dir, "checkout") }

// marker exists from begin to finish, so finding it means a build was killed.
func (f *buildFolder) marker() string { return filepath.Join(f.dir, "unfinished") }

func (f *buildFolder) begin() error {
	if err := os.MkdirAll(f.checkout(), 0o777); err != nil {
		return err
	}
	if started, err := changeTime(f.marker()); err == nil {
		if err := f.discardSince(started); err != nil {
			return err
		}
	}
	return os.WriteFile(f.marker(), []byte("A build began here and has not ended.\n"), 0o666)
}

func (f *buildFolder) finish() error { return os.Remove(f.marker()) }

// discardSince removes what a killed build wrote, git's locks included: make
// would take a half-written object for a fresh one.
func (f *buildFolder) discardSince(started int64) error {
	gitDir := filepath.Join(f.checkout(), ".git")
	return filepath.WalkDir(f.checkout(), func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() {
			// Ninja logs what it finished, and redoes the rest by itself.
			if _, err := os.Stat(filepath.Join(path, ".ninja_log")); err == nil && path != f.checkout() {
				return fs.SkipDir
			}
			return nil
		}
		// Git replaces its index whole, and without it would rewrite every source.
		if changed, err := changeTime(path); err != nil || changed < started || path == filepath.Join(gitDir, "index") {
			return err
		}
		return os.Remove(path)
	})
}

func changeTime(path string) (int64, error) {
	var stat unix.Stat_t
	err := unix.Lstat(path, &stat)
	return stat.Ctim.Nano(), err
}

// checkOut rewrites only the files that differ, which keeps the build incremental.
func (f *buildFolder) checkOut(ctx context.Context, repo repository, uncommitted string, source Source) error {
	objects, err := repo.objects(ctx)
	if err != nil {
		return err
	}
	format, err := git(ctx, repo.dir, "rev-parse", "--show-object-format")
	if err != nil {
		return err
	}
	if _, err := git(ctx, f.checkout(), "init", "--quiet", "--template=", "--object-format="+format); err != nil {
		return err
	}
	gitDir := filepath.Join(f.checkout(), ".git")
	err = errors.Join(
		os.MkdirAll(uncommitted, 0o777),
		os.WriteFile(filepath.Join(gitDir, "objects", "info", "alternates"), []byte(objects+"\n"+uncommitted+"\n"), 0o666),
		os.WriteFile(filepath.Join(gitDir, "HEAD"), []byte(source.Commit+"\n"), 0o666),
	)
	if err != nil {
		return err
	}
	// Without the list of where a shallow clone's history ends, a build's git log fails.
	shallow, _ := os.ReadFile(filepath.Join(objects, "..", "shallow"))
	if err = os.RemoveAll(filepath.Join(gitDir, "shallow")); err == nil && len(shallow) > 0 {
		err = os.WriteFile(filepath.Join(gitDir, "shallow"), shallow, 0o666)
	}
	if err != nil {
		return err
	}
	// Naming the repository keeps git from ever climbing to one around the data folder.
	_, err = git(ctx, f.checkout(), "--git-dir=.git", "--work-tree=.", "read-tree", "--reset", "-u", cmp.Or(source.tree, source.Commit))
	return err
}
