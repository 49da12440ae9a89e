package store

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/jmoiron/sqlx"
	"golang.org/x/sys/unix"
)

// readers is how many queries a read-only store runs at once.
const readers = 4

const readOptions = "mode=ro&_busy_timeout=10000&"

var errOlderSchema = errors.New("its schema is older than this tracker's")

// OpenReadOnly is for a reader that may stay: SQLite refuses every write, and no run waits for it
// longer than a query takes. An older database is upgraded first, or else read from a copy.
func OpenReadOnly(dir string) (*Store, error) {
	s, err := existing(dir)
	if err != nil {
		return nil, err
	}
	err = s.connectToRead()
	if errors.Is(err, errOlderSchema) {
		err = s.upgradeToRead()
	}
	if err != nil {
		s.Close()
		return nil, fmt.Errorf("cannot read the data folder %s: %w", dir, err)
	}
	return s, nil
}

// OpenExisting is Open for a short command that has no reason to create a data folder.
// One that is read-only, or on a full disk, it opens to read, and keeps runs out of meanwhile.
func OpenExisting(dir string) (*Store, error) {
	s, err := existing(dir)
	if err != nil {
		return nil, err
	}
	writable, err := Open(dir)
	if err == nil {
		return writable, nil
	}
	readErr := s.connectUnwritable(readers)
	if errors.Is(readErr, errOlderSchema) {
		// A connection to the copy keeps no run out, so the store holds the lock itself.
		if l, err := lockEntry(s.Path(openLockName), unix.LOCK_SH); err == nil {
			s.held = append(s.held, l)
		}
		readErr = s.connectToCopy()
		err = errors.Join(err, readErr)
	}
	if readErr != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// existing returns a read-only store that is not connected yet.
func existing(dir string) (*Store, error) {
	if _, err := os.Stat(filepath.Join(dir, databaseName)); err != nil {
		return nil, fmt.Errorf("%s holds no measurements; use tracker run first, or name its folder with --data", dir)
	}
	absolute, err := filepath.Abs(dir)
	return &Store{dir: absolute, inUse: flock.New(""), readOnly: true}, err
}

func (s *Store) connectToRead() (err error) {
	if unix.Access(s.dir, unix.W_OK) != nil {
		// Each query connects anew, so that the owner's runs can start, and are seen.
		return s.connectUnwritable(0)
	}
	if s.db, err = sqlx.Open("sqlite3", s.address(readOptions+"_query_only=on")); err != nil {
		return err
	}
	return s.startReading(readers)
}

// upgradeToRead replaces the connection to an older database.
func (s *Store) upgradeToRead() error {
	// That connection may hold the lock for which Open waits.
	if err := s.db.Close(); err != nil {
		return err
	}
	writable, err := Open(s.dir)
	if err != nil {
		return s.connectToCopy()
	}
	if err := writable.Close(); err != nil {
		return err
	}
	return s.connectToRead()
}

func (s *Store) connectUnwritable(keptConnections int) error {
	s.db = sqlx.NewDb(sql.OpenDB(unwritable{s}), "sqlite3")
	return s.startReading(keptConnections)
}

func (s *Store) startReading(keptConnections int) error {
	s.db.SetMaxOpenConns(readers)
	s.db.SetMaxIdleConns(keptConnections)
	var version int
	names, err := fs.Glob(migrations, "schema/*.sql")
	if err := errors.Join(err, s.db.Get(&version, "PRAGMA user_version")); err != nil {
		return err
	}
	switch {
	case version < len(names):
		return errOlderSchema
	case version > len(names):
		return fmt.Errorf("its schema is version %d and this tracker knows up to %d, so it needs a newer tracker",
			version, len(names))
	}
	return nil
}

// ReadOnly reports whether the folder was opened without the means to write.
func (s *Store) ReadOnly() bool { return s.readOnly }
