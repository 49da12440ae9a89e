package store

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/jmoiron/sqlx"

	"tracker/measure"
)

// A Listing is the inputs that a pipeline takes from a corpus.
type Listing struct {
	Corpus     string
	Benchmarks []byte // a JSON array
	Content    []byte // JSON
}

// A StoredSeries is a series with its listing.
type StoredSeries struct {
	ID int64 `db:"id"`
	measure.SeriesKey
	Definition []byte `db:"definition"`
	Corpus     string `db:"corpus"`
	Content    []byte `db:"content"` // of the listing
}

func (s *Store) Series(id int64) (StoredSeries, error) {
	return getRow[StoredSeries](s, `SELECT configurations.*, corpus, content
		FROM configurations JOIN listings ON hash = listing WHERE id = ?`, id)
}

// SeriesID returns 0 for a series that is not stored.
func (s *Store) SeriesID(key measure.SeriesKey) (int64, error) {
	return getRow[int64](s, `SELECT coalesce(max(id), 0) FROM configurations
		WHERE pipeline = ? AND counter = ? AND invocation = ? AND recipe = ? AND listing = ?`,
		key.Pipeline, key.Counter, key.Invocation, key.Recipe, key.Listing)
}

// SaveSeries returns the series' ID. The definition is JSON.
func (s *Store) SaveSeries(key measure.SeriesKey, listing Listing, definition []byte) (int64, error) {
	err := s.transact(func(tx *sqlx.Tx) error {
		_, err := tx.Exec(`INSERT OR IGNORE INTO listings VALUES (?, ?, ?, ?);
			INSERT OR IGNORE INTO configurations VALUES (NULL, ?, ?, ?, ?, ?, ?)`,
			key.Listing, listing.Corpus, string(listing.Benchmarks), string(listing.Content),
			key.Pipeline, key.Counter, key.Invocation, key.Recipe, key.Listing, string(definition))
		return err
	})
	if err != nil {
		return 0, err
	}
	return s.SeriesID(key)
}

// SavePoint records a commit of which every input is measured, with its sums by metric. The toolchain is JSON.
func (s *Store) SavePoint(point measure.PointKey, key measure.Key, failed measure.Positions, toolchain []byte,
	sums map[string]measure.Sums) error {
	return s.editHistory(func(tx *sqlx.Tx) error {
		id, err := saveKey(tx, key)
		if err != nil {
			return err
		}
		saved, err := tx.Exec(`INSERT INTO points VALUES (?, ?, ?, ?, 0, ?) ON CONFLICT DO UPDATE
			SET setup = excluded.setup, failed = excluded.failed, traced = 0, toolchain = excluded.toolchain
			WHERE setup != excluded.setup OR failed != excluded.failed`,
			point.SeriesID, point.Commit, id, failed, string(toolchain))
		if err != nil {
			return err
		}
		if rows, err := saved.RowsAffected(); err != nil {
			return err
		} else if rows > 0 {
			if err := deleteSums(tx, point); err != nil {
				return err
			}
		}
		// A point that has not changed may have gained a metric.
		for metric, values := range sums {
			_, err := tx.Exec(`INSERT OR IGNORE INTO benchmark_sums VALUES (?, ?, ?, ?)`,
				metric, point.SeriesID, point.Commit, values.Encode())
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func deleteSums(tx *sqlx.Tx, point measure.PointKey) error {
	for _, metric := range measure.Metrics {
		_, err := tx.Exec(`DELETE FROM benchmark_sums WHERE stat = ? AND configuration = ? AND commit_id = ?`,
			metric.Name, point.SeriesID, point.Commit)
		if err != nil {
			return err
		}
	}
	_, err := tx.NamedExec(`DELETE FROM pass_sums
		WHERE commit_id = :commit_id AND pass IN (SELECT id FROM passes WHERE configuration = :configuration)`, point)
	return err
}

// Points returns all the points that have sums of a metric.
func (s *Store) Points(metric string) (points []measure.Point, err error) {
	const query = `SELECT configuration, commit_id, setup, failed, traced, sums
		FROM benchmark_sums CROSS JOIN points USING (configuration, commit_id) WHERE stat = ?`
	var p measure.Point
	columns := []any{&p.SeriesID, &p.Commit, &p.KeyID, (*string)(&p.Failed), (*int)(&p.PassDetail), &p.Sums}
	err = scanRows(s.db, columns, func() { points = append(points, p) }, query, metric)
	return points, err
}

// HasPoint reports whether a commit has a point in any series.
func (s *Store) HasPoint(commit int64) (bool, error) {
	return getRow[bool](s, `SELECT EXISTS (SELECT 1 FROM points WHERE commit_id = ?)`, commit)
}

// HasSums reports whether any point has sums of a metric.
func (s *Store) HasSums(metric string) (bool, error) {
	return getRow[bool](s, `SELECT EXISTS (SELECT 1 FROM benchmark_sums WHERE stat = ?)`, metric)
}

// A PointRecord says how a commit was measured in one series.
type PointRecord struct {
	SeriesID int64 `db:"configuration"`
	measure.Key
	Description []byte `db:"description"` // of the toolchain
}

// PointRecords returns a commit's records, that of the series with the most points first.
func (s *Store) PointRecords(commit int64) ([]PointRecord, error) {
	const query = `SELECT configuration, setups.toolchain, invocation, counter, own.toolchain AS description
		FROM points own JOIN setups ON setups.id = setup WHERE commit_id = ? ORDER BY
		(SELECT count(*) FROM benchmark_sums WHERE stat = 'instructions' AND configuration = own.configuration) DESC,
		configuration DESC`
	return selectRows[PointRecord](s, query, commit)
}

// A sumsStep is the instructions of a commit's parent and of the commit.
type sumsStep struct {
	Date int64        `db:"date_s"`
	From measure.Sums `db:"from_sums"`
	To   measure.Sums `db:"to_sums"`
}

// stepsAround returns up to NoiseSteps steps before a date and as many after it, without the step to the commit except.
// It takes only steps between different toolchains on which the same inputs failed.
func (s *Store) stepsAround(series, date int64, except string) ([]sumsStep, error) {
	const steps = `SELECT child.date_s, old_sums.sums AS from_sums, new_sums.sums AS to_sums FROM commits child
		CROSS JOIN points new ON new.configuration = ?1 AND new.commit_id = child.id
		CROSS JOIN commits parent ON parent.hash = child.parent
		CROSS JOIN points old ON old.configuration = ?1 AND old.commit_id = parent.id
		CROSS JOIN benchmark_sums new_sums
			ON new_sums.stat = ?2 AND new_sums.configuration = ?1 AND new_sums.commit_id = child.id
		CROSS JOIN benchmark_sums old_sums
			ON old_sums.stat = ?2 AND old_sums.configuration = ?1 AND old_sums.commit_id = parent.id
		WHERE old.setup != new.setup AND old.failed = new.failed AND child.hash != ?4`
	const query = `SELECT * FROM (` + steps + ` AND child.date_s <= ?3 ORDER BY child.date_s DESC LIMIT ?5)
		UNION ALL SELECT * FROM (` + steps + ` AND child.date_s > ?3 ORDER BY child.date_s LIMIT ?5)`
	return selectRows[sumsStep](s, query, series, measure.Instructions.Name, date, except, measure.NoiseSteps)
}

// LacksPassSums reports whether a point exists and has no pass sums.
func (s *Store) LacksPassSums(point measure.PointKey) (bool, error) {
	return getRow[bool](s, `SELECT count(*) FROM points WHERE configuration = ? AND commit_id = ? AND traced = 0`,
		point.SeriesID, point.Commit)
}

func (s *Store) SavePassSums(point measure.PointKey, detail measure.PassDetail, sums map[string]int64) error {
	return s.editHistory(func(tx *sqlx.Tx) error {
		for name, instructions := range sums {
			_, err := tx.Exec(`INSERT OR IGNORE INTO passes VALUES (NULL, ?, ?);
				INSERT OR REPLACE INTO pass_sums SELECT id, ?, ? FROM passes WHERE configuration = ? AND name = ?`,
				point.SeriesID, name, point.Commit, instructions, point.SeriesID, name)
			if err != nil {
				return err
			}
		}
		_, err := tx.Exec(`UPDATE points SET traced = ? WHERE configuration = ? AND commit_id = ?`,
			detail, point.SeriesID, point.Commit)
		return err
	})
}

// PassSums returns the instructions of each pass at a point.
func (s *Store) PassSums(point measure.PointKey) (map[string]int64, error) {
	sums := map[string]int64{}
	var name string
	var sum int64
	err := scanRows(s.db, []any{&name, &sum}, func() { sums[name] = sum }, `SELECT name, instructions FROM passes
		CROSS JOIN pass_sums ON pass = id AND commit_id = ? WHERE configuration = ?`, point.Commit, point.SeriesID)
	return sums, err
}

// PassSeries returns the instructions of a pass in a series, by commit.
func (s *Store) PassSeries(series int64, pass string) (map[int64]int64, error) {
	// One string crosses cgo many times faster than a row for each commit.
	pairs, err := getRow[string](s, `SELECT coalesce(group_concat(commit_id || ' ' || instructions, ' '), '')
		FROM pass_sums WHERE pass = (SELECT id FROM passes WHERE configuration = ? AND name = ?)`, series, pass)
	words := strings.Fields(pairs)
	byCommit := make(map[int64]int64, len(words)/2)
	for pair := range slices.Chunk(words, 2) {
		commit, commitErr := strconv.ParseInt(pair[0], 10, 64)
		instructions, instructionsErr := strconv.ParseInt(pair[1], 10, 64)
		if err := errors.Join(commitErr, instructionsErr); err != nil {
			return nil, err
		}
		byCommit[commit] = instructions
	}
	return byCommit, err
}

// PassNames returns the passes that ran at any point of a series.
func (s *Store) PassNames(series int64) ([]string, error) {
	return selectRows[string](s, `SELECT name FROM passes WHERE configuration = ?`, series)
}

// InputsOfVaryingDefinitions returns the hashes of the inputs of which measure.LostDefinitions may hold
// between two points of a series. It reads every count of the series.
func (s *Store) InputsOfVaryingDefinitions(series int64) ([]string, error) {
	return selectRows[string](s, `SELECT hash FROM (
			SELECT DISTINCT input, definitions, ir_after > 0 FROM points
			CROSS JOIN counts USING (setup) CROSS JOIN summaries ON summaries.id = summary
			WHERE configuration = ? AND status = 'ok')
		JOIN inputs ON inputs.id = input GROUP BY input HAVING count(*) > 1`, series)
}
