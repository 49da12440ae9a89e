// Package store keeps the data folder: a SQLite database, and files by hash.
// Several processes may use one folder at once.
package store

import (
	"crypto/rand"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gofrs/flock"
	"github.com/jmoiron/sqlx"
	_ "github.com/mattn/go-sqlite3" // the database driver
	"golang.org/x/sys/unix"
)

// Migrations run in the order of their names. A released one never changes.
//
//go:embed schema/*.sql
var migrations embed.FS

const (
	databaseName    = "tracker.db"
	databaseOptions = "_journal_mode=WAL&_synchronous=NORMAL&_busy_timeout=60000&_txlock=immediate&_foreign_keys=on"
	openLockName    = "open.lock"
	useLockName     = "use.lock"
	scratchName     = "tracker.tmp"
)

// A Store is an open data folder. It is safe for concurrent use.
type Store struct {
	dir   string
	db    *sqlx.DB
	inUse *flock.Flock
	// readOnly is set if nothing may be written, not even what would save time.
	readOnly bool

	holding sync.Mutex
	held    []lock

	symbols symbolTable
}

// Open opens the data folder dir for work, and creates it if need be.
func Open(dir string) (*Store, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	s := &Store{dir: absolute, inUse: flock.New(filepath.Join(absolute, useLockName), flock.SetPermissions(0o666))}
	if err := s.open(); err != nil {
		s.Close()
		if Remedy(err) != "" {
			return nil, fmt.Errorf("cannot use the data folder %s: %w", dir, err)
		}
		return nil, fmt.Errorf("cannot use the data folder %s: %w; mend that, or name another folder with --data", dir, err)
	}
	return s, nil
}

func (s *Store) open() error {
	if err := checkFileSystem(s.dir); err != nil {
		return err
	}
	if err := s.makeFolder(); err != nil {
		return err
	}
	for _, path := range []string{s.dir, s.Path(databaseName)} {
		if err := unix.Access(path, unix.W_OK); ignoreAbsent(err) != nil {
			return fmt.Errorf("%s cannot be written: %w", path, err)
		}
	}
	// SQLite does not wait for another process that is switching to WAL.
	opening := flock.New(s.Path(openLockName), flock.SetPermissions(0o666))
	if err := opening.Lock(); err != nil {
		return explainLock(opening.Path(), err)
	}
	defer opening.Unlock()

	// This comes first because it may make room.
	if err := s.joinScratch(); err != nil {
		return err
	}
	db, err := sqlx.Connect("sqlite3", s.address(databaseOptions))
	if err != nil {
		return err
	}
	s.db = db
	db.SetMaxOpenConns(1)
	return s.transact(migrate)
}

func (s *Store) address(options string) string {
	return (&url.URL{Scheme: "file", Path: s.Path(databaseName), RawQuery: options}).String()
}

// makeFolder hides a new folder from git, but not one that holds other files.
// It refuses one whose files gc would take for its own.
func (s *Store) makeFolder() error {
	if err := os.MkdirAll(s.dir, 0o777); err != nil {
		return err
	}
	entries, err := os.ReadDir(s.dir)
	holds := func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
	}
	own := append([]string{filesDir}, CacheDirs...)
	if i := slices.IndexFunc(own, holds); i >= 0 && !holds(openLockName) {
		return fmt.Errorf("it holds %s, which is not the tracker's and which gc would delete", own[i])
	}
	if err != nil || len(entries) > 0 {
		return err
	}
	return os.WriteFile(s.Path(".gitignore"), []byte("*\n"), 0o666)
}

// joinScratch clears what killed runs left behind, unless another run is live.
func (s *Store) joinScratch() error {
	alone, err := s.inUse.TryLock()
	if err != nil {
		return explainLock(s.inUse.Path(), err)
	}
	if alone {
		if err := errors.Join(os.RemoveAll(s.Path(scratchName)), s.inUse.Unlock()); err != nil {
			return err
		}
	}
	return errors.Join(s.inUse.RLock(), os.MkdirAll(s.Path(scratchName), 0o777))
}

func migrate(tx *sqlx.Tx) error {
	names, err := fs.Glob(migrations, "schema/*.sql")
	if err != nil {
		return err
	}
	var version int
	if err := tx.Get(&version, "PRAGMA user_version"); err != nil {
		return err
	}
	if version > len(names) {
		return fmt.Errorf("its schema is version %d and this tracker knows up to %d, so it needs a newer tracker", version, len(names))
	}
	for ; version < len(names); version++ {
		script, err := migrations.ReadFile(names[version])
		if err != nil {
			return err
		}
		if _, err := tx.Exec(fmt.Sprintf("%s\nPRAGMA user_version = %d", script, version+1)); err != nil {
			return err
		}
	}
	return nil
}

// Close releases the folder.
func (s *Store) Close() error {
	s.holding.Lock()
	defer s.holding.Unlock()
	for _, l := range s.held {
		l.release()
	}
	s.held = nil
	var err error
	if s.db != nil {
		err = s.db.Close()
	}
	return errors.Join(err, s.inUse.Unlock())
}

// Path returns the absolute path of something in the data folder.
func (s *Store) Path(elements ...string) string {
	return filepath.Join(s.dir, filepath.Join(elements...))
}

// TempDir makes a folder whose contents can be renamed into the data folder.
// The caller removes it; after a kill, a later Open does.
func (s *Store) TempDir() (string, error) {
	dir := s.scratchPath()
	return dir, os.Mkdir(dir, 0o777)
}

// Unlike MkdirTemp's, these names have one length, so they move no count.
func (s *Store) scratchPath() string { return s.Path(scratchName, rand.Text()) }

func (s *Store) transact(work func(*sqlx.Tx) error) error {
	tx, err := s.db.Beginx()
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if err := work(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// findRow returns the one row that query selects, or nil.
func findRow[Row any](s *Store, query string, keys ...any) (*Row, error) {
	var row Row
	switch err := s.db.Get(&row, query, keys...); {
	case errors.Is(err, sql.ErrNoRows):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return &row, nil
}
