package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/jmoiron/sqlx"
	"github.com/mattn/go-sqlite3"
	"golang.org/x/sys/unix"

	"tracker/store/cache"
)

// readers is how many queries a read-only store runs at once.
const readers = 4

const readOptions = "mode=ro&_busy_timeout=10000&"

var errOlderSchema = errors.New("its schema is older than this tracker's")

// OpenReadOnly is for a long-lived reader: SQLite refuses every write, and no run waits for the reader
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
// A folder that is read-only, or on a full disk, is opened to read, and runs are blocked until Close.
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
		s.unblockRuns = s.BlockRuns() // a connection to the copy does not block them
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
	if _, err := os.Stat(filepath.Join(dir, cache.DatabaseName)); err != nil {
		return nil, fmt.Errorf("%s holds no measurements; use tracker run first, or name its folder with --data", dir)
	}
	return newStore(dir, true)
}

func (s *Store) connectToRead() (err error) {
	if unix.Access(s.Path(), unix.W_OK) != nil {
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
	// The old connection may hold the lock for which Open waits.
	if err := s.db.Close(); err != nil {
		return err
	}
	writable, err := Open(s.Path())
	if err != nil {
		return s.connectToCopy()
	}
	if err := writable.Close(); err != nil {
		return err
	}
	return s.connectToRead()
}

func (s *Store) connectUnwritable(idleConnections int) error {
	s.db = sqlx.NewDb(sql.OpenDB(unwritable{s}), "sqlite3")
	return s.startReading(idleConnections)
}

func (s *Store) startReading(idleConnections int) error {
	s.db.SetMaxOpenConns(readers)
	s.db.SetMaxIdleConns(idleConnections)
	_, pending, err := pendingMigrations(s.db)
	if len(pending) > 0 {
		return errOlderSchema
	}
	return err
}

// unwritable connects to the database without creating a file. Each connection blocks new runs while it lasts.
type unwritable struct{ store *Store }

func (unwritable) Driver() driver.Driver { return new(sqlite3.SQLiteDriver) }

func (u unwritable) Connect(context.Context) (driver.Conn, error) {
	s := u.store
	release := s.BlockRuns()
	// Even to read, SQLite would create files, unless it is told that nothing can change.
	option := "immutable=1"
	log, err := os.Stat(s.Path(cache.DatabaseName + "-wal"))
	if err == nil && (log.Size() > 0 || s.MayHaveLiveRun()) {
		option = "readonly_shm=1"
	}
	conn, err := u.Driver().Open(s.address(readOptions + option))
	if err != nil {
		release()
		return nil, err
	}
	return lockedConn{conn, release}, nil
}

type lockedConn struct {
	driver.Conn
	release func()
}

func (c lockedConn) Close() error {
	defer c.release()
	return c.Conn.Close()
}

// connectToCopy replaces the connection to an older database by one to an upgraded copy, which
// shows no later run. The copy is SQLite's temporary database: it has no name, so not even a
// kill leaves it behind, and it belongs to one connection.
func (s *Store) connectToCopy() error {
	if err := s.db.Close(); err != nil {
		return err
	}
	db, err := sqlx.Open("sqlite3", "file:?_foreign_keys=on")
	if err != nil {
		return err
	}
	s.db = db
	db.SetMaxOpenConns(1)
	err = s.fillCopy()
	if err == nil {
		err = s.transact(migrate)
	}
	if err != nil {
		return fmt.Errorf("%w, and upgrading a temporary copy failed: %w", errOlderSchema, err)
	}
	// A write to the copy would seem to succeed, and be lost.
	_, err = db.Exec("PRAGMA query_only = on")
	return err
}
