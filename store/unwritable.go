package store

import (
	"context"
	"database/sql/driver"
	"fmt"
	"os"

	"github.com/jmoiron/sqlx"
	"github.com/mattn/go-sqlite3"
	"golang.org/x/sys/unix"
)

// unwritable connects to the database without creating a file. No run can open
// the folder while a connection lasts, if we may read its lock.
type unwritable struct{ store *Store }

func (unwritable) Driver() driver.Driver { return new(sqlite3.SQLiteDriver) }

func (u unwritable) Connect(context.Context) (driver.Conn, error) {
	s := u.store
	release := func() {}
	if l, err := lockEntry(s.Path(openLockName), unix.LOCK_SH); err == nil {
		release = l.release
	}
	// Even to read, SQLite would create files, unless it is told that nothing can change.
	option := "immutable=1"
	if log, err := os.Stat(s.Path(databaseName + "-wal")); err == nil && (log.Size() > 0 || s.othersAreLive()) {
		option = "readonly_shm=1"
	}
	conn, err := u.Driver().Open(s.address(readOptions + option))
	if err != nil {
		release()
		return nil, err
	}
	return lockedConn{conn, release}, nil
}

func (s *Store) othersAreLive() bool {
	l, err := lockEntry(s.Path(useLockName), unix.LOCK_EX|unix.LOCK_NB)
	if err == nil {
		l.release()
	}
	return err != nil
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
