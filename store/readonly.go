package store

import (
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

// OpenReadOnly is for a reader that may stay: SQLite refuses every write, and no run ever waits for it.
func OpenReadOnly(dir string) (*Store, error) {
	s, err := existing(dir)
	if err != nil {
		return nil, err
	}
	if err := s.connectToRead("_query_only=on"); err != nil {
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
	if l, err := lockEntry(s.Path(openLockName), unix.LOCK_SH); err == nil {
		s.held = append(s.held, l)
	}
	// Even to read, SQLite would create files, unless it is told that nothing can change.
	option := "immutable=1"
	if log, err := os.Stat(s.Path(databaseName + "-wal")); err == nil && (log.Size() > 0 || s.othersAreLive()) {
		option = "readonly_shm=1"
	}
	if s.connectToRead(option) != nil {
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

func (s *Store) connectToRead(option string) (err error) {
	if s.db, err = sqlx.Open("sqlite3", s.address("mode=ro&_busy_timeout=10000&"+option)); err != nil {
		return err
	}
	s.db.SetMaxOpenConns(readers)
	s.db.SetMaxIdleConns(readers)
	var version int
	names, err := fs.Glob(migrations, "schema/*.sql")
	if err := errors.Join(err, s.db.Get(&version, "PRAGMA user_version")); err != nil {
		if Remedy(err) != "" {
			return err
		}
		return fmt.Errorf("%w; even a reader must be able to create %s-shm there", err, databaseName)
	}
	if version != len(names) {
		return fmt.Errorf("its schema is version %d and this tracker's is %d; tracker run upgrades an older one, and a newer one needs a newer tracker", version, len(names))
	}
	return nil
}

func (s *Store) othersAreLive() bool {
	l, err := lockEntry(s.Path(useLockName), unix.LOCK_EX|unix.LOCK_NB)
	if err == nil {
		l.release()
	}
	return err != nil
}

// ReadOnly reports whether the folder was opened without the means to write.
func (s *Store) ReadOnly() bool { return s.readOnly }
