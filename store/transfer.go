package store

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
)

// A Depot passes files between machines, by their hash.
type Depot interface {
	// Put offers the file at path, which has this hash.
	Put(ctx context.Context, hash, path string) error
	// Get creates a file at path, and fails unless its content has this hash.
	Get(ctx context.Context, hash, path string) error
}

var hashForm = regexp.MustCompile(`^[0-9a-f]{64}$`)

// IsHash reports whether a word from another machine is a hash, and so safe in a path.
func IsHash(word string) bool { return hashForm.MatchString(word) }

// Offer puts a file in a depot, and returns its hash.
func (s *Store) Offer(ctx context.Context, depot Depot, path string) (string, error) {
	hash, err := s.HashFile(path)
	if err != nil {
		return "", err
	}
	return hash, depot.Put(ctx, hash, path)
}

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

// Receive holds and returns the folder into which a depot's file is unpacked.
// It gets the file only if that folder is not there yet.
func (s *Store) Receive(ctx context.Context, depot Depot, hash string, unpack func(file, folder string) error) (string, error) {
	if !IsHash(hash) {
		return "", errors.New("a file was named by something other than its hash")
	}
	folder := s.Path(TransfersDir, hash)
	for {
		if present, err := s.Hold(folder); present || err != nil {
			return folder, err
		}
		err := s.Install(folder, func(draft string) error {
			file := draft + ".packed"
			defer os.Remove(file)
			if err := depot.Get(ctx, hash, file); err != nil {
				return err
			}
			return unpack(file, draft)
		})
		if err != nil {
			return "", err
		}
	}
}
