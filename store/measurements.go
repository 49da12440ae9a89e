package store

import (
	"time"

	"github.com/jmoiron/sqlx"
)

// A Status says how a measurement ended.
type Status string

// The statuses, as reports spell them.
const (
	OK      Status = "ok"
	Error   Status = "error"
	Crash   Status = "crash"
	Timeout Status = "timeout"
)

// A Setup is all that decides a measurement besides its input.
type Setup struct {
	Toolchain  string `db:"toolchain"`  // its fingerprint
	Invocation string `db:"invocation"` // the exact arguments
	Counter    string `db:"counter"`    // its identity
}

// A Measurement is the outcome of one setup on one input.
// The pointers are nil unless the status is OK.
type Measurement struct {
	Input   string        `db:"input"` // the file's hash
	Status  Status        `db:"status"`
	Message string        `db:"message"` // why it failed
	Limit   time.Duration `db:"limit_ns"`

	Wall         *time.Duration `db:"wall_ns"` // under the counter: good for time limits only
	Instructions *int64         `db:"instructions"`
	IRBefore     *int64         `db:"ir_before"`
	IRAfter      *int64         `db:"ir_after"`
	OutputSize   *int64         `db:"output_size"`
	OutputHash   *string        `db:"output_hash"`

	Statistics map[string]int64 `db:"-"` // LLVM's -stats counters that fired
}

const setupID = `(SELECT id FROM setups WHERE toolchain = ? AND invocation = ? AND counter = ?)`

// Measurements returns all that is stored for setup, by input.
func (s *Store) Measurements(setup Setup) (map[string]Measurement, error) {
	var rows []Measurement
	err := s.db.Select(&rows, `
		SELECT input, status, message, limit_ns, wall_ns, instructions, ir_before, ir_after, output_size, output_hash
		FROM measurements WHERE setup = `+setupID, setup.Toolchain, setup.Invocation, setup.Counter)
	if err != nil {
		return nil, err
	}
	// Read second, so that what another run adds in between is never half seen.
	statistics, err := s.statistics(setup)
	if err != nil {
		return nil, err
	}
	byInput := make(map[string]Measurement, len(rows))
	for _, m := range rows {
		m.Statistics = statistics[m.Input]
		byInput[m.Input] = m
	}
	return byInput, nil
}

func (s *Store) statistics(setup Setup) (map[string]map[string]int64, error) {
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

// SaveMeasurement commits m in place of any earlier attempt. The names are for
// people who query the database: they are no part of the key.
func (s *Store) SaveMeasurement(setup Setup, benchmark, file string, m Measurement) error {
	return s.transact(func(tx *sqlx.Tx) error {
		if _, err := tx.NamedExec(`INSERT OR IGNORE INTO setups VALUES (NULL, :toolchain, :invocation, :counter)`, setup); err != nil {
			return err
		}
		if _, err := tx.Exec(`INSERT OR IGNORE INTO input_names VALUES (?, ?, ?)`, m.Input, benchmark, file); err != nil {
			return err
		}
		var id int64
		err := tx.Get(&id, `INSERT OR REPLACE INTO measurements VALUES (NULL, `+setupID+`, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id`,
			setup.Toolchain, setup.Invocation, setup.Counter,
			m.Input, m.Status, m.Message, m.Limit, m.Wall, m.Instructions, m.IRBefore, m.IRAfter, m.OutputSize, m.OutputHash)
		if err != nil {
			return err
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
