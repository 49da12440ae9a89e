//go:build cgo

package store

import (
	"context"
	"errors"

	"github.com/mattn/go-sqlite3"
)

// fillCopy uses SQLite's backup API, because the latest transactions may be only in the write-ahead log.
func (s *Store) fillCopy() error {
	ctx := context.Background()
	source, err := unwritable{s}.Connect(ctx)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := s.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer target.Close()
	return target.Raw(func(conn any) error {
		from, to := source.(lockedConn).Conn.(*sqlite3.SQLiteConn), conn.(*sqlite3.SQLiteConn)
		backup, err := to.Backup("main", from, "main")
		if err != nil {
			return err
		}
		const allPages = -1
		done, err := backup.Step(allPages)
		if err == nil && !done {
			err = sqlite3.ErrBusy
		}
		return errors.Join(err, backup.Finish())
	})
}
