package toolchain

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"tracker/internal/git"
)

// A checkout is the work tree in which one commit after another is built.
type checkout struct {
	git.Checkout
	folder string // holds the work tree and its buildState; the path has no symbolic links
}

func newCheckout(folder string, origin git.Repo) checkout {
	dir, trees := filepath.Join(folder, "checkout"), filepath.Join(folder, "trees")
	return checkout{git.Checkout{Dir: dir, Origin: origin, TrimmedTrees: trees}, folder}
}

// wipe removes all that earlier builds left. It keeps only git objects,
// including those of submodules, which a build would otherwise download again.
func (c checkout) wipe() error {
	kept := []string{c.TrimmedTrees, filepath.Join(c.Dir, ".git", "modules")}
	parents := []string{c.folder, c.Dir, filepath.Join(c.Dir, ".git")}
	for _, dir := range parents {
		entries, err := os.ReadDir(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for _, entry := range entries {
			path := filepath.Join(dir, entry.Name())
			if entry.IsDir() && (slices.Contains(kept, path) || slices.Contains(parents, path)) {
				continue
			}
			if err := removeEvenReadOnly(path); err != nil {
				return err
			}
		}
	}
	return nil
}

func removeEvenReadOnly(root string) error {
	if err := os.RemoveAll(root); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // RemoveAll reports what is still in the way
		}
		return nil
	})
	return os.RemoveAll(root)
}

// A buildState describes the builds in a checkout since it was last wiped.
// Without a state, the next build is a clean one.
type buildState struct {
	Key     string    `json:"key"` // a hash of the builds' inputs other than the code
	Cleaned time.Time `json:"cleaned"`
	Reads   reads     `json:"reads"`

	saved time.Time // the state file's mtime, which is later than all that the builds wrote
}

func (c checkout) stateFile() string { return filepath.Join(c.folder, "state.json") }

// consumeState reads and deletes the state, so that a killed build leaves none. A damaged state gives nil.
func (c checkout) consumeState() (*buildState, error) {
	info, err := os.Stat(c.stateFile())
	if err != nil {
		return nil, nil
	}
	content, err := os.ReadFile(c.stateFile())
	if err != nil {
		return nil, err
	}
	state := &buildState{Reads: newReads(), saved: info.ModTime()}
	if json.Unmarshal(content, state) != nil {
		state = nil
	}
	return state, os.Remove(c.stateFile())
}

func (c checkout) saveState(state buildState) error {
	content, err := json.Marshal(state)
	if err != nil {
		return err
	}
	return os.WriteFile(c.stateFile(), content, 0o666)
}
