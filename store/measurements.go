package store

import (
	"reflect"
	"regexp"
	"strings"

	"tracker/measure"

	"github.com/jmoiron/sqlx"
)

// measurementColumns has one for each tagged field of a Measurement. Opcodes have a table of their own.
var measurementColumns = func() string {
	var columns []string
	for field := range reflect.TypeFor[measure.Measurement]().Fields() {
		if column := field.Tag.Get("db"); column != "-" && column != "opcodes" {
			columns = append(columns, column)
		}
	}
	return strings.Join(columns, ", ")
}()

const setupID = `(SELECT id FROM setups WHERE toolchain = ? AND invocation = ? AND counter = ?)`

// Measurements returns all that is stored for setup, by input.
func (s *Store) Measurements(setup measure.Key) (map[string]measure.Measurement, error) {
	var rows []measure.Measurement
	err := s.db.Select(&rows, `SELECT `+measurementColumns+`, counts AS opcodes
		FROM measurements LEFT JOIN opcodes ON text_hash = output_hash WHERE setup = `+setupID, setup.Toolchain, setup.Invocation, setup.Counter)
	if err != nil {
		return nil, err
	}
	// Read second, so that what another run adds in between is never half seen.
	statistics, err := s.statistics(setup)
	if err != nil {
		return nil, err
	}
	byInput := make(map[string]measure.Measurement, len(rows))
	for _, m := range rows {
		m.Statistics = statistics[m.Input]
		byInput[m.Input] = m
	}
	return byInput, nil
}

func (s *Store) statistics(setup measure.Key) (map[string]map[string]int64, error) {
	rows, err := s.db.Query(`
		SELECT m.input, n.name, s.value FROM measurements m
		JOIN statistics s ON s.measurement = m.id JOIN statistic_names n ON n.id = s.name
		WHERE m.setup = `+setupID, setup.Toolchain, setup.Invocation, setup.Counter)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	byInput := map[string]map[string]int64{}
	for rows.Next() {
		var input, name string
		var value int64
		if err := rows.Scan(&input, &name, &value); err != nil {
			return nil, err
		}
		if byInput[input] == nil {
			byInput[input] = map[string]int64{}
		}
		byInput[input][name] = value
	}
	return byInput, rows.Err()
}

var insertMeasurement = `INSERT OR REPLACE INTO measurements (setup, ` + measurementColumns + `) VALUES (:setup, ` +
	regexp.MustCompile(`\w+`).ReplaceAllString(measurementColumns, ":$0") + `)`

func saveSetup(tx *sqlx.Tx, setup measure.Key) (id int64, err error) {
	if _, err := tx.NamedExec(`INSERT OR IGNORE INTO setups VALUES (NULL, :toolchain, :invocation, :counter)`, setup); err != nil {
		return 0, err
	}
	err = tx.Get(&id, `SELECT `+setupID, setup.Toolchain, setup.Invocation, setup.Counter)
	return id, err
}

// SaveMeasurement commits m in place of any earlier attempt. The names are for
// people who query the database: they are no part of the key.
func (s *Store) SaveMeasurement(setup measure.Key, benchmark, file string, m measure.Measurement) error {
	return s.transact(func(tx *sqlx.Tx) error {
		setupID, err := saveSetup(tx, setup)
		if err != nil {
			return err
		}
		if _, err := tx.Exec(`INSERT OR IGNORE INTO input_names VALUES (?, ?, ?)`, m.Input, benchmark, file); err != nil {
			return err
		}
		saved, err := tx.NamedExec(insertMeasurement, struct {
			Setup int64 `db:"setup"`
			measure.Measurement
		}{setupID, m})
		if err != nil {
			return err
		}
		id, err := saved.LastInsertId()
		if err != nil {
			return err
		}
		if m.Opcodes != nil {
			if err := saveOpcodes(tx, *m.OutputHash, m.Opcodes); err != nil {
				return err
			}
		}
		for name, value := range m.Statistics {
			_, err := tx.Exec(`
				INSERT OR IGNORE INTO statistic_names VALUES (NULL, ?);
				INSERT INTO statistics SELECT ?, id, ? FROM statistic_names WHERE name = ?`, name, id, value, name)
			if err != nil {
				return err
			}
		}
		return nil
	})
}
