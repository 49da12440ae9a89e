package corpus

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"

	"tracker/measure"
	"tracker/store"
)

// A name in store.CorporaDir is a symbolic link into contentDir, so that one rename
// replaces a corpus, and a run that has loaded the old content can finish.
const contentDir = ".content"

// A counted repetition of such large classes would take milliseconds to compile, at every start.
var nameForm = regexp.MustCompile(`^[\pL\pN][\pL\pM\pN_.+-]*$`)

const maxNameLength = 60

// CheckName refuses a name that a frozen corpus cannot have.
func CheckName(name string) error {
	if slices.Contains(builtIn, name) {
		return fmt.Errorf("%s is a built-in corpus; choose another name", name)
	}
	if !nameForm.MatchString(name) || utf8.RuneCountInString(name) > maxNameLength {
		return fmt.Errorf("%q cannot name a corpus; "+
			"use up to %d letters, digits and _.+- and start with a letter or digit", name, maxNameLength)
	}
	return nil
}

// IsPath reports whether Load treats name as a path.
func IsPath(name string, data *store.Store) bool {
	return !slices.Contains(builtIn, name) && !isFrozen(name, data)
}

func isFrozen(name string, data *store.Store) bool {
	if CheckName(name) != nil {
		return false
	}
	_, err := os.Lstat(data.Path(store.CorporaDir, name))
	return err == nil
}

// whileLocked keeps other processes from adding or removing a corpus during work.
func whileLocked(data *store.Store, work func() error) error {
	if data.ReadOnly() {
		return work()
	}
	if err := os.MkdirAll(data.Path(store.CorporaDir, contentDir), 0o777); err != nil {
		return err
	}
	lock := flock.New(data.Path(store.CorporaDir, ".lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Unlock()
	return work()
}

func loadFrozen(name string, data *store.Store) (c *Corpus, err error) {
	err = whileLocked(data, func() error {
		content, err := os.Readlink(data.Path(store.CorporaDir, name))
		if err != nil {
			return err
		}
		dir := data.Path(store.CorporaDir, content)
		manifest, err := manifestIn(dir)
		if err != nil {
			return err
		}
		c = manifest.corpus(name, dir)
		_, err = data.Hold(dir)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("cannot read the corpus %s: %w", name, err)
	}
	return c, nil
}

func manifestIn(dir string) (*Manifest, error) {
	file, err := os.Open(filepath.Join(dir, manifestFile))
	if err != nil {
		return nil, fmt.Errorf("%w; add the corpus again", err)
	}
	defer file.Close()
	return readManifest(file)
}

// Install makes draft, a folder from data.TempDir that holds TreeDir and IRDir,
// the corpus of this name. It replaces an older one atomically.
func Install(name, draft string, manifest *Manifest, data *store.Store) error {
	manifest.Version = manifestVersion
	encoded, err := json.Marshal(manifest)
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(draft, manifestFile), encoded, 0o444); err != nil {
		return err
	}
	content := filepath.Join(contentDir, measure.Hash(string(encoded))[:16])
	return whileLocked(data, func() error {
		err := os.Rename(draft, data.Path(store.CorporaDir, content))
		if errors.Is(err, fs.ErrExist) {
			err = exchangeContents(draft, data.Path(store.CorporaDir, content))
		}
		if err != nil {
			return err
		}
		link := draft + ".link"
		if err := os.Symlink(content, link); err != nil {
			return err
		}
		if err := os.Rename(link, data.Path(store.CorporaDir, name)); err != nil {
			return err
		}
		return deleteUnused(data)
	})
}

// exchangeContents reinstalls an identical corpus, which repairs a damaged copy.
// It swaps the entries and not the folder, because runs hold a lock on the folder.
func exchangeContents(draft, dir string) error {
	entries, err := os.ReadDir(draft)
	for _, entry := range entries {
		fresh, old := filepath.Join(draft, entry.Name()), filepath.Join(dir, entry.Name())
		if _, missing := os.Lstat(old); missing != nil {
			err = errors.Join(err, os.Rename(fresh, old))
		} else {
			err = errors.Join(err, unix.Renameat2(unix.AT_FDCWD, fresh, unix.AT_FDCWD, old, unix.RENAME_EXCHANGE))
		}
	}
	return err
}

// Remove deletes a frozen corpus. Its measurements stay.
func Remove(name string, data *store.Store) error {
	if slices.Contains(builtIn, name) {
		return fmt.Errorf("%s is built in, and cannot be removed", name)
	}
	if !isFrozen(name, data) {
		return fmt.Errorf("there is no corpus %s in %s; tracker corpus list shows the names", name, data.Path())
	}
	return whileLocked(data, func() error {
		if err := os.Remove(data.Path(store.CorporaDir, name)); err != nil {
			return err
		}
		return deleteUnused(data)
	})
}

// deleteUnused deletes the content that has no name and that no run has loaded.
func deleteUnused(data *store.Store) error {
	names, err := FrozenNames(data)
	if err != nil {
		return err
	}
	named := map[string]bool{}
	for _, name := range names {
		content, err := os.Readlink(data.Path(store.CorporaDir, name))
		if err != nil {
			return err
		}
		named[filepath.Base(content)] = true
	}
	contents, err := os.ReadDir(data.Path(store.CorporaDir, contentDir))
	for _, content := range contents {
		if named[content.Name()] {
			continue
		}
		dir := data.Path(store.CorporaDir, contentDir, content.Name())
		lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
		if unused, _ := lock.TryLock(); unused {
			err = errors.Join(err, os.RemoveAll(dir), lock.Unlock())
		}
	}
	return err
}

// FrozenNames lists the corpora that were added.
func FrozenNames(data *store.Store) (names []string, err error) {
	entries, err := os.ReadDir(data.Path(store.CorporaDir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if entry.Type() == fs.ModeSymlink {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// A ListEntry is a frozen corpus's manifest, or why it cannot be read.
type ListEntry struct {
	Name     string
	Manifest *Manifest
	Err      error
}

// List returns the built-in corpora, and then the frozen ones by name.
func List(data *store.Store) (listings []ListEntry, err error) {
	for _, name := range builtIn {
		c, err := Load(name, data)
		if err != nil {
			return nil, err
		}
		manifest := &Manifest{Origin: "built in"}
		for _, file := range c.Files {
			manifest.Files = append(manifest.Files, FrozenFile{Benchmark: file.Benchmark, Name: file.Name})
		}
		listings = append(listings, ListEntry{Name: name, Manifest: manifest})
	}
	err = whileLocked(data, func() error {
		names, err := FrozenNames(data)
		for _, name := range names {
			manifest, err := manifestIn(data.Path(store.CorporaDir, name))
			listings = append(listings, ListEntry{name, manifest, err})
		}
		return err
	})
	return listings, err
}
