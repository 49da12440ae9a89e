package store

import "github.com/jmoiron/sqlx"

// A Trial is a measurement taken again with moved addresses, to learn its noise.
type Trial struct {
	Input        string `db:"input"`
	Layout       int    `db:"layout"`
	Instructions *int64 `db:"instructions"` // nil if it failed
}

// Trials returns those of a setup, by layout and input.
func (s *Store) Trials(setup Setup) (trials []Trial, err error) {
	err = s.db.Select(&trials, `SELECT input, layout, instructions FROM trials WHERE setup = `+setupID+` ORDER BY layout, input`,
		setup.Toolchain, setup.Invocation, setup.Counter)
	return trials, err
}

// SaveTrial records t.
func (s *Store) SaveTrial(setup Setup, t Trial) error {
	return s.transact(func(tx *sqlx.Tx) error {
		id, err := saveSetup(tx, setup)
		if err == nil {
			_, err = tx.Exec(`INSERT OR REPLACE INTO trials VALUES (?, ?, ?, ?)`, id, t.Input, t.Layout, t.Instructions)
		}
		return err
	})
}
