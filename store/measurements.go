package store

import (
	"encoding/json"
	"reflect"
	"regexp"
	"strings"

	"github.com/jmoiron/sqlx"

	"tracker/measure"
)

// measurementColumns lists the tagged fields of a Measurement. Opcodes have a table of their own.
var measurementColumns = func() string {
	var columns []string
	for field := range reflect.TypeFor[measure.Measurement]().Fields() {
		if column := field.Tag.Get("db"); column != "-" && column != "opcodes" {
			columns = append(columns, column)
		}
	}
	return strings.Join(columns, ", ")
}()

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

// Measurements returns all that are stored under a key, by input.
func (s *Store) Measurements(key measure.Key) (map[string]measure.Measurement, error) {
	byInput, err := s.selectMeasurements(`SELECT `+measurementColumns+`, counts AS opcodes
		FROM measurements LEFT JOIN opcodes ON text_hash = output_hash WHERE setup = `+keyID,
		key.Toolchain, key.Invocation, key.Counter)
	if err != nil {
		return nil, err
	}
	// Statistics are read second, so that a measurement which another run adds meanwhile is never seen without them.
	var input, name string
	var value int64
	addStatistic := func() {
		if m, ok := byInput[input]; ok {
			if m.Statistics == nil {
				m.Statistics = map[string]int64{}
				byInput[input] = m
			}
			m.Statistics[name] = value
		}
	}
	err = s.scanRows([]any{&input, &name, &value}, addStatistic, `SELECT m.input, n.name, s.value FROM measurements m
		JOIN statistics s ON s.measurement = m.id JOIN statistic_names n ON n.id = s.name
		WHERE m.setup = `+keyID, key.Toolchain, key.Invocation, key.Counter)
	return byInput, err
}

// SomeMeasurements is Measurements for a Point.KeyID and some inputs, without statistics and opcodes.
func (s *Store) SomeMeasurements(id int64, inputs []string) (map[string]measure.Measurement, error) {
	list, _ := json.Marshal(inputs) // strings always encode
	return s.selectMeasurements(`SELECT `+measurementColumns+` FROM measurements
		WHERE setup = ? AND input IN (SELECT value FROM json_each(?))`, id, string(list))
}

func (s *Store) selectMeasurements(query string, args ...any) (map[string]measure.Measurement, error) {
	rows, err := selectRows[measure.Measurement](s, query, args...)
	byInput := make(map[string]measure.Measurement, len(rows))
	for _, m := range rows {
		byInput[m.Input] = m
	}
	return byInput, err
}

var insertMeasurement = `INSERT OR REPLACE INTO measurements (setup, ` + measurementColumns + `) VALUES (:setup, ` +
	regexp.MustCompile(`\w+`).ReplaceAllString(measurementColumns, ":$0") + `)`

// SaveMeasurement replaces any earlier attempt. The benchmark's and the file's names are no part
// of the key: they are for people who query the database.
func (s *Store) SaveMeasurement(key measure.Key, benchmark, file string, m measure.Measurement) error {
	return s.saveUnder(key, func(tx *sqlx.Tx, id int64) error {
		_, err := tx.Exec(`INSERT OR IGNORE INTO input_names VALUES (?, ?, ?)`, m.Input, benchmark, file)
		if err != nil {
			return err
		}
		saved, err := tx.NamedExec(insertMeasurement, struct {
			KeyID int64 `db:"setup"`
			measure.Measurement
		}{id, m})
		if err != nil {
			return err
		}
		rowID, err := saved.LastInsertId()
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
				INSERT INTO statistics SELECT ?, id, ? FROM statistic_names WHERE name = ?`, name, rowID, value, name)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// A Module is what reading one valid bitcode file showed.
type Module struct {
	Bitcode        string          `db:"bitcode"` // the hash of the file
	Reader         string          `db:"reader"`  // releases upgrade and print IR differently
	IRInstructions int64           `db:"ir_instructions"`
	Definitions    int64           `db:"definitions"`
	TextHash       string          `db:"text_hash"`
	Triple         string          `db:"triple"`
	Problem        string          `db:"problem"` // why its counts would mislead
	Opcodes        measure.Opcodes `db:"opcodes"`
}

func saveOpcodes(tx *sqlx.Tx, textHash string, opcodes measure.Opcodes) error {
	_, err := tx.Exec(`INSERT OR IGNORE INTO opcodes VALUES (?, ?)`, textHash, opcodes)
	return err
}

// Module returns what reader saw in the file with the hash bitcode, or nil.
func (s *Store) Module(bitcode, reader string) (*Module, error) {
	return findRow[Module](s, `SELECT m.*, counts AS opcodes FROM modules m
		JOIN opcodes USING (text_hash) WHERE bitcode = ? AND reader = ?`, bitcode, reader)
}

func (s *Store) SaveModule(m Module) error {
	return s.transact(func(tx *sqlx.Tx) error {
		_, err := tx.NamedExec(`INSERT OR IGNORE INTO modules
			VALUES (:bitcode, :reader, :ir_instructions, :text_hash, :triple, :problem, :definitions)`, m)
		if err != nil {
			return err
		}
		return saveOpcodes(tx, m.TextHash, m.Opcodes)
	})
}
