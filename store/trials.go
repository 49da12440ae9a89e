package store

import (
	"github.com/jmoiron/sqlx"

	"tracker/measure"
)

// A LayoutCount is a measurement taken again with moved addresses, to learn its noise.
type LayoutCount struct {
	Input        string `db:"input"`
	Layout       int    `db:"layout"`
	Instructions *int64 `db:"instructions"` // nil if it failed
}

// LayoutCounts returns those of a setup, by layout and input.
func (s *Store) LayoutCounts(setup measure.Key) (trials []LayoutCount, err error) {
	err = s.db.Select(&trials, `SELECT input, layout, instructions FROM trials WHERE setup = `+setupID+` ORDER BY layout, input`,
		setup.Toolchain, setup.Invocation, setup.Counter)
	return trials, err
}

// SaveLayoutCount records t.
func (s *Store) SaveLayoutCount(setup measure.Key, t LayoutCount) error {
	return s.transact(func(tx *sqlx.Tx) error {
		id, err := saveSetup(tx, setup)
		if err == nil {
			_, err = tx.Exec(`INSERT OR REPLACE INTO trials VALUES (?, ?, ?, ?)`, id, t.Input, t.Layout, t.Instructions)
		}
		return err
	})
}
