package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"

	"github.com/jmoiron/sqlx"

	"tracker/measure"
)

// An ExternalFile is a path outside the data folder on which a tool's work may depend.
type ExternalFile struct {
	Path   string `db:"path"`
	Probed bool   `db:"probed"` // the tool only asked for its existence, type or size
}

// ExternalFiles returns the files that a key's tools were seen to use, ordered by path.
func (s *Store) ExternalFiles(key measure.Key) ([]ExternalFile, error) {
	const query = `SELECT path, probed FROM external_files WHERE setup = ` + keyID + ` ORDER BY path, probed`
	return selectRows[ExternalFile](s, query, key.Toolchain, key.Invocation, key.Counter)
}

func (s *Store) AddExternalFiles(key measure.Key, files []ExternalFile) error {
	return s.saveUnder(key, func(tx *sqlx.Tx, id int64) error {
		for _, file := range files {
			_, err := tx.Exec(`INSERT OR IGNORE INTO external_files VALUES (?, ?, ?)`, id, file.Path, file.Probed)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// HashExternal fingerprints what a tool finds at a path: a file's content, the names in a folder, or nothing.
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
