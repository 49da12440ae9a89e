package store

import (
	"database/sql"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"

	"tracker/measure"
)

// countColumns are those of the table counts. The other tagged fields of a Measurement are in summaries,
// but for the input and the opcodes.
const countColumns = "status, instructions, peak_memory, allocations, wall_ns, memory, cycles, branches, branch_misses"

var summaryColumns = func() string {
	elsewhere := append(strings.Split(countColumns, ", "), "-", "input", "opcodes")
	var columns []string
	for field := range reflect.TypeFor[measure.Measurement]().Fields() {
		if column := field.Tag.Get("db"); !slices.Contains(elsewhere, column) {
			columns = append(columns, column)
		}
	}
	return strings.Join(columns, ", ")
}()

var measurementColumns = "input, " + countColumns + ", " + summaryColumns

// parameters turns a list of columns into one of named parameters.
func parameters(columns string) string { return ":" + strings.ReplaceAll(columns, ", ", ", :") }

// A query that joins earlierSetups and ends in latestAlike finds the row that a new one of the setup ?1 is likeliest
// to resemble: that of the latest setup with the same command, among the few hundred up to it.
const (
	earlierSetups = `setups own CROSS JOIN setups earlier`
	latestAlike   = `WHERE own.id = ?1 AND earlier.id BETWEEN ?1 - 500 AND ?1
		AND earlier.invocation = own.invocation AND earlier.counter = own.counter ORDER BY earlier.id DESC LIMIT 1`
)

// keyID is a subquery that takes the three fields of a measure.Key.
const keyID = `(SELECT id FROM setups WHERE toolchain = ? AND invocation = ? AND counter = ?)`

func saveKey(tx *sqlx.Tx, key measure.Key) (id int64, err error) {
	_, err = tx.NamedExec(`INSERT OR IGNORE INTO setups VALUES (NULL, :toolchain, :invocation, :counter)`, key)
	if err != nil {
		return 0, err
	}
	err = tx.Get(&id, `SELECT `+keyID, key.Toolchain, key.Invocation, key.Counter)
	return id, err
}

// saveUnder runs work in a transaction that has stored the key.
func (s *Store) saveUnder(key measure.Key, work func(tx *sqlx.Tx, id int64) error) error {
	return s.transact(func(tx *sqlx.Tx) error {
		id, err := saveKey(tx, key)
		if err != nil {
			return err
		}
		return work(tx, id)
	})
}

// A loadedRow is a measurement with the id of its statistics, or 0.
type loadedRow struct {
	measure.Measurement
	StatisticSet int64 `db:"statistic_set"`
}

// Measurements returns all that are stored under a key, by input. Their maps must not be changed: they are shared with
// those last read for the same command, so that a range of commits does not hold copies.
func (s *Store) Measurements(key measure.Key) (map[string]measure.Measurement, error) {
	rows, err := selectRows[loadedRow](s, `SELECT `+measurementColumns+`, opcodes.counts AS opcodes,
		coalesce(statistic_set, 0) AS statistic_set FROM measurements LEFT JOIN opcodes ON text_hash = output_hash
		WHERE setup = `+keyID, key.Toolchain, key.Invocation, key.Counter)
	if len(rows) == 0 || err != nil {
		return map[string]measure.Measurement{}, err
	}
	command := key.WithoutFiles().Invocation
	stored, _ := s.lastRead.Load(command)
	last, _ := stored.([]loadedRow)
	if err := s.addStatistics(rows, last); err != nil {
		return nil, err
	}
	opcodes := map[string]measure.Opcodes{}
	for _, row := range last {
		opcodes[row.Input] = row.Opcodes
	}
	byInput := make(map[string]measure.Measurement, len(rows))
	for i, row := range rows {
		if old := opcodes[row.Input]; len(old) > 0 && maps.Equal(old, row.Opcodes) {
			rows[i].Opcodes = old
		}
		byInput[row.Input] = rows[i].Measurement
	}
	s.lastRead.Store(command, rows)
	return byInput, nil
}

// SomeMeasurements is Measurements for a Point.KeyID and some inputs, without statistics and opcodes.
func (s *Store) SomeMeasurements(id int64, inputs []string) (map[string]measure.Measurement, error) {
	rows, err := selectRows[measure.Measurement](s, `SELECT `+measurementColumns+` FROM measurements
		WHERE setup = ? AND input IN (SELECT value FROM json_each(?))`, id, toJSON(inputs))
	byInput := make(map[string]measure.Measurement, len(rows))
	for _, m := range rows {
		byInput[m.Input] = m
	}
	return byInput, err
}

// A countRow is a measurement with the ids that the table counts has for it.
type countRow struct {
	measure.Measurement
	KeyID        int64  `db:"setup"`
	InputID      int64  `db:"input_id"`
	Summary      *int64 `db:"summary"`
	StatisticSet *int64 `db:"statistic_set"`
}

// SaveMeasurement replaces any earlier attempt. The benchmark's and the file's names are no part
// of the key: they are for people who query the database.
func (s *Store) SaveMeasurement(key measure.Key, benchmark, file string, m measure.Measurement) error {
	return s.saveUnder(key, func(tx *sqlx.Tx, id int64) (err error) {
		row := countRow{Measurement: m, KeyID: id}
		if row.InputID, err = saveInput(tx, m.Input, benchmark, file); err != nil {
			return err
		}
		err = tx.QueryRow(`SELECT summary, statistic_set FROM `+earlierSetups+`
			CROSS JOIN counts ON setup = earlier.id AND input = ?2 `+latestAlike, id, row.InputID).
			Scan(&row.Summary, &row.StatisticSet)
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		if row.Summary, err = saveSummary(tx, row); err != nil {
			return err
		}
		if row.StatisticSet, err = saveStatistics(tx, m.Statistics, row.StatisticSet); err != nil {
			return err
		}
		if m.Opcodes != nil {
			if err := saveOpcodes(tx, *m.OutputHash, m.Opcodes); err != nil {
				return err
			}
		}
		_, err = tx.NamedExec(`INSERT OR REPLACE INTO counts (setup, input, summary, statistic_set, `+countColumns+`)
			VALUES (:setup, :input_id, :summary, :statistic_set, `+parameters(countColumns)+`)`, row)
		return err
	})
}

func saveInput(tx *sqlx.Tx, hash, benchmark, file string) (id int64, err error) {
	if _, err := tx.Exec(`INSERT OR IGNORE INTO input_names VALUES (?, ?, ?)`, hash, benchmark, file); err != nil {
		return 0, err
	}
	if _, err := tx.Exec(`INSERT OR IGNORE INTO inputs VALUES (NULL, ?)`, hash); err != nil {
		return 0, err
	}
	err = tx.Get(&id, `SELECT id FROM inputs WHERE hash = ?`, hash)
	return id, err
}

// saveSummary returns row.Summary if that one is equal to the measurement's, and otherwise a new one's id.
func saveSummary(tx *sqlx.Tx, row countRow) (*int64, error) {
	values := parameters(summaryColumns)
	saved, err := tx.NamedExec(`INSERT INTO summaries (`+summaryColumns+`) SELECT `+values+` WHERE NOT EXISTS
		(SELECT 1 FROM summaries WHERE id = :summary AND (`+summaryColumns+`) IS (`+values+`))`, row)
	if err != nil {
		return nil, err
	}
	if added, err := saved.RowsAffected(); added == 0 {
		return row.Summary, err
	}
	id, err := saved.LastInsertId()
	return &id, err
}
