package store

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/jmoiron/sqlx"
)

// readers is how many queries a read-only store runs at once.
const readers = 4

// OpenReadOnly opens a data folder so that SQLite refuses every write, and no run ever waits for it.
func OpenReadOnly(dir string) (*Store, error) {
	if !Exists(dir) {
		return nil, fmt.Errorf("%s holds no measurements; use tracker run first, or name its folder with --data", dir)
	}
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	s := &Store{dir: absolute, inUse: flock.New(""), readOnly: true}
	if err := s.openReadOnly(); err != nil {
		s.Close()
		return nil, fmt.Errorf("cannot read the data folder %s: %w", dir, err)
	}
	return s, nil
}

func (s *Store) openReadOnly() (err error) {
	address := url.URL{Scheme: "file", Path: s.Path(databaseName), RawQuery: "mode=ro&_query_only=on&_busy_timeout=10000"}
	if s.db, err = sqlx.Open("sqlite3", address.String()); err != nil {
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

// HoldForNow returns a function that lets go of all that is held after this call.
func (s *Store) HoldForNow() (release func()) {
	s.holding.Lock()
	defer s.holding.Unlock()
	kept := len(s.held)
	return func() {
		s.holding.Lock()
		defer s.holding.Unlock()
		for _, l := range s.held[kept:] {
			l.release()
		}
		s.held = s.held[:kept]
	}
}
