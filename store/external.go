package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/jmoiron/sqlx"
)

// ExternalFiles returns the paths outside the data folder that a setup's tools were seen to read.
func (s *Store) ExternalFiles(setup Setup) (paths []string, err error) {
	const query = `SELECT path FROM external_files WHERE setup = ` + setupID
	err = s.db.Select(&paths, query, setup.Toolchain, setup.Invocation, setup.Counter)
	return paths, err
}

// AddExternalFiles adds to those paths.
func (s *Store) AddExternalFiles(setup Setup, paths []string) error {
	return s.transact(func(tx *sqlx.Tx) error {
		id, err := saveSetup(tx, setup)
		if err != nil {
			return err
		}
		for _, path := range paths {
			if _, err := tx.Exec(`INSERT OR IGNORE INTO external_files VALUES (?, ?)`, id, path); err != nil {
				return err
			}
		}
		return nil
	})
}

// HashPath stands for what a tool finds at a path: a file's content, the names in a folder, or nothing.
func (s *Store) HashPath(path string) (string, error) {
	hash, err := s.hashEntry(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR), errors.Is(err, syscall.ENAMETOOLONG):
		return "absent", nil
	case errors.Is(err, fs.ErrPermission):
		return "forbidden", nil
	}
	return hash, err
}

func (s *Store) hashEntry(path string) (string, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return "", err
	case info.Mode().IsRegular():
		return s.HashFile(path)
	case !info.IsDir():
		return "", fmt.Errorf("the tool reads %s, a pipe or a device, so no result could be told from a stale one; "+
			"give it an ordinary file", path)
	}
	entries, err := os.ReadDir(path)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return Key(names...), err
}

// WrittenSince reports whether a file's content was written between a time and now.
func WrittenSince(path string, since time.Time) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.ModTime().After(since) && !info.ModTime().After(time.Now())
}
