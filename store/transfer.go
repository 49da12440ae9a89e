package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
)

var hashForm = regexp.MustCompile(`^[0-9a-f]{64}$`)

// IsHash reports whether a word from another machine is a hash, and so safe in a path.
func IsHash(word string) bool { return hashForm.MatchString(word) }

// Install fills a folder, and gives it its name last, so that no one sees half
// of it. If another run was quicker, that one's folder stays.
func (s *Store) Install(folder string, fill func(draft string) error) error {
	draft, err := s.TempDir()
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	if _, err := s.Hold(draft); err != nil {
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
