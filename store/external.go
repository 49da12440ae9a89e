package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"

	"tracker/measure"

	"github.com/jmoiron/sqlx"
)

// An ExternalFile is a path outside the data folder on which a tool's work may depend.
type ExternalFile struct {
	Path   string `db:"path"`
	Probed bool   `db:"probed"` // the tool only asked whether it is there, or what kind and size it is
}

// ExternalFiles returns, in order, those that a setup's tools were seen to use.
func (s *Store) ExternalFiles(setup measure.Key) (files []ExternalFile, err error) {
	const query = `SELECT path, probed FROM external_files WHERE setup = ` + setupID + ` ORDER BY path, probed`
	err = s.db.Select(&files, query, setup.Toolchain, setup.Invocation, setup.Counter)
	return files, err
}

// AddExternalFiles adds to those files.
func (s *Store) AddExternalFiles(setup measure.Key, files []ExternalFile) error {
	return s.transact(func(tx *sqlx.Tx) error {
		id, err := saveSetup(tx, setup)
		if err != nil {
			return err
		}
		for _, file := range files {
			_, err := tx.Exec(`INSERT OR IGNORE INTO external_files VALUES (?, ?, ?)`, id, file.Path, file.Probed)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// HashExternal stands for what a tool finds at a path: a file's content, the names in a folder, or nothing.
func (s *Store) HashExternal(file ExternalFile) (string, error) {
	hash, err := s.hashEntry(file)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR), errors.Is(err, syscall.ENAMETOOLONG):
		return "absent", nil
	case errors.Is(err, fs.ErrPermission):
		return "forbidden", nil
	}
	return hash, err
}

func (s *Store) hashEntry(file ExternalFile) (string, error) {
	path := file.Path
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return "", err
	case file.Probed && info.Mode().IsRegular():
		return fmt.Sprint("size ", info.Size()), nil
	case file.Probed:
		return info.Mode().Type().String(), nil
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
	return measure.Hash(names...), err
}

// WrittenSince reports whether a file's content was written between a time and now.
func WrittenSince(path string, since time.Time) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.ModTime().After(since) && !info.ModTime().After(time.Now())
}
