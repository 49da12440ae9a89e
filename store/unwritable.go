package store

import (
	"net/url"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/jmoiron/sqlx"
	"golang.org/x/sys/unix"
)

// OpenToRead is Open for a short command that need not write to the database. It also
// opens a folder that is read-only, or on a full disk.
func OpenToRead(dir string) (*Store, error) {
	s, err := Open(dir)
	if err == nil {
		return s, nil
	}
	absolute, _ := filepath.Abs(dir) // Open has told of any failure
	s = &Store{dir: absolute, inUse: flock.New(""), readOnly: true}
	if s.openUnwritable() != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Store) openUnwritable() (err error) {
	// No run can open the folder meanwhile, if we may read its lock.
	if l, err := lockEntry(s.Path(openLockName), unix.LOCK_SH); err == nil {
		s.held = append(s.held, l)
	}
	// Even to read, SQLite would create files, unless it is told that nothing can change.
	address := url.URL{Scheme: "file", Path: s.Path(databaseName), RawQuery: "mode=ro&immutable=1"}
	if log, err := os.Stat(address.Path + "-wal"); err == nil && (log.Size() > 0 || s.othersAreLive()) {
		address.RawQuery = "mode=ro&readonly_shm=1&_busy_timeout=10000"
	}
	if s.db, err = sqlx.Connect("sqlite3", address.String()); err != nil {
		return err
	}
	// This fails unless there is nothing to do.
	return s.transact(migrate)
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
