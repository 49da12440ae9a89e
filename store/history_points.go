package store

import (
	"github.com/jmoiron/sqlx"

	"tracker/measure"
)

// A Listing is the inputs that a pipeline takes from a corpus.
type Listing struct {
	Corpus     string
	Benchmarks []byte // a JSON array
	Content    []byte // JSON
}

// SeriesID returns the number of c, or 0 if it is not stored.
func (s *Store) SeriesID(c measure.SeriesKey) (id int64, err error) {
	err = s.db.Get(&id, `SELECT coalesce(max(id), 0) FROM configurations WHERE pipeline = ? AND counter = ? AND invocation = ? AND recipe = ? AND listing = ?`,
		c.Pipeline, c.Counter, c.Invocation, c.Recipe, c.Listing)
	return id, err
}

// SaveSeries returns the number of c. The definition is JSON.
func (s *Store) SaveSeries(c measure.SeriesKey, listing Listing, definition []byte) (int64, error) {
	err := s.transact(func(tx *sqlx.Tx) error {
		_, err := tx.Exec(`INSERT OR IGNORE INTO listings VALUES (?, ?, ?, ?); INSERT OR IGNORE INTO configurations VALUES (NULL, ?, ?, ?, ?, ?, ?)`,
			c.Listing, listing.Corpus, string(listing.Benchmarks), string(listing.Content), c.Pipeline, c.Counter, c.Invocation, c.Recipe, c.Listing, string(definition))
		return err
	})
	if err != nil {
		return 0, err
	}
	return s.SeriesID(c)
}

// SavePoint records a commit of which every input is measured, with its sums
// by stat. The toolchain is JSON.
func (s *Store) SavePoint(key measure.PointKey, setup measure.Key, failed measure.Positions, toolchain []byte, sums map[string]measure.Sums) error {
	return s.editHistory(func(tx *sqlx.Tx) error {
		setupID, err := saveSetup(tx, setup)
		if err != nil {
			return err
		}
		saved, err := tx.Exec(`INSERT INTO points VALUES (?, ?, ?, ?, 0, ?) ON CONFLICT DO UPDATE
			SET setup = excluded.setup, failed = excluded.failed, traced = 0, toolchain = excluded.toolchain WHERE setup != excluded.setup OR failed != excluded.failed`,
			key.SeriesID, key.Commit, setupID, failed, string(toolchain))
		if err != nil {
			return err
		}
		if rows, err := saved.RowsAffected(); rows == 0 {
			return err
		}
		for stat, values := range sums {
			if _, err := tx.Exec(`INSERT OR REPLACE INTO benchmark_sums VALUES (?, ?, ?, ?)`, stat, key.SeriesID, key.Commit, values.Encode()); err != nil {
				return err
			}
		}
		_, err = tx.NamedExec(`DELETE FROM pass_sums WHERE commit_id = :commit_id AND pass IN (SELECT id FROM passes WHERE configuration = :configuration)`, key)
		return err
	})
}

// HasPoint reports whether a commit has a point in any configuration.
func (s *Store) HasPoint(commit int64) (has bool, err error) {
	err = s.db.Get(&has, `SELECT EXISTS (SELECT 1 FROM points WHERE commit_id = ?)`, commit)
	return has, err
}

// LacksPassSums reports whether there is such a point, and it is Untraced.
func (s *Store) LacksPassSums(key measure.PointKey) (lacks bool, err error) {
	err = s.db.Get(&lacks, `SELECT count(*) FROM points WHERE configuration = ? AND commit_id = ? AND traced = 0`, key.SeriesID, key.Commit)
	return lacks, err
}

// SavePassSums gives a point the instructions of each pass.
func (s *Store) SavePassSums(key measure.PointKey, tracing measure.PassDetail, sums map[string]int64) error {
	return s.editHistory(func(tx *sqlx.Tx) error {
		for name, instructions := range sums {
			_, err := tx.Exec(`INSERT OR IGNORE INTO passes VALUES (NULL, ?, ?);
				INSERT OR REPLACE INTO pass_sums SELECT id, ?, ? FROM passes WHERE configuration = ? AND name = ?`,
				key.SeriesID, name, key.Commit, instructions, key.SeriesID, name)
			if err != nil {
				return err
			}
		}
		_, err := tx.Exec(`UPDATE points SET traced = ? WHERE configuration = ? AND commit_id = ?`, tracing, key.SeriesID, key.Commit)
		return err
	})
}

// A SumsStep is the sums of a commit and of its parent.
type SumsStep struct {
	Date int64        `db:"date_s"`
	From measure.Sums `db:"from_sums"`
	To   measure.Sums `db:"to_sums"`
}

// StepsAround returns up to limit steps on each side of a date, between
// different toolchains on which the same inputs failed. None ends at except.
func (s *Store) StepsAround(configuration int64, stat string, date int64, except string, limit int) (steps []SumsStep, err error) {
	const side = `SELECT * FROM (SELECT child.date_s, old_sums.sums AS from_sums, new_sums.sums AS to_sums FROM commits child
		CROSS JOIN points new ON new.configuration = ?1 AND new.commit_id = child.id
		CROSS JOIN commits parent ON parent.hash = child.parent
		CROSS JOIN points old ON old.configuration = ?1 AND old.commit_id = parent.id
		CROSS JOIN benchmark_sums new_sums ON new_sums.stat = ?2 AND new_sums.configuration = ?1 AND new_sums.commit_id = child.id
		CROSS JOIN benchmark_sums old_sums ON old_sums.stat = ?2 AND old_sums.configuration = ?1 AND old_sums.commit_id = parent.id
		WHERE old.setup != new.setup AND old.failed = new.failed AND child.hash != ?4 AND `
	err = s.db.Select(&steps, side+`child.date_s <= ?3 ORDER BY child.date_s DESC LIMIT ?5) UNION ALL `+side+`child.date_s > ?3 ORDER BY child.date_s LIMIT ?5)`,
		configuration, stat, date, except, limit)
	return steps, err
}
