package store

import (
	"regexp"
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

// A Method is the set of rules under which a measurement was taken.
type Method int

const (
	// ByWallTime is of database versions up to 3. A pause could cause a timeout,
	// and neither the tool's memory nor the files that it read were recorded.
	ByWallTime Method = 1
	// ByToolTime is today's.
	ByToolTime Method = 2
)

// A Measurement is the outcome of one setup on one input.
// The pointers are nil unless the status is OK.
type Measurement struct {
	Input   string        `db:"input"` // the file's hash
	Status  Status        `db:"status"`
	Message string        `db:"message"` // why it failed
	Limit   time.Duration `db:"limit_ns"`
	Alone   bool          `db:"alone"` // it timed out with nothing running beside it
	// Transient is set for a failure that came from outside. It is never stored.
	Transient bool   `db:"-"`
	Method    Method `db:"method"`
	// Substitute has the passes that ran in place of the invocation's, if the tool lacks those.
	Substitute string `db:"substitute"`
	// MemoryLimit is set for a tool that was stopped for passing it.
	MemoryLimit *int64 `db:"memory_limit"`

	// These two are samples taken under the counter, and good for limits only.
	Time   *time.Duration `db:"wall_ns"`
	Memory *int64         `db:"memory"`

	Instructions *int64 `db:"instructions"`
	OutputSize   *int64 `db:"output_size"`
	// OutputHash is comparable only under one version of the normalizer. If it is nil, Unchecked says why.
	OutputHash *string `db:"output_hash"`
	Normalizer int     `db:"normalizer"`
	Unchecked  string  `db:"unchecked"`
	// Definitions counts the functions and variables of a module or an object that no pass may drop.
	Definitions *int64 `db:"definitions"`

	// From hardware counters only.
	Cycles       *int64 `db:"cycles"`
	Branches     *int64 `db:"branches"`
	BranchMisses *int64 `db:"branch_misses"`

	// Where the input or the output is IR.
	IRBefore  *int64  `db:"ir_before"`
	IRAfter   *int64  `db:"ir_after"`
	IRChanged *bool   `db:"ir_changed"` // from the input to the output
	Problem   string  `db:"problem"`    // why the input misleads
	Opcodes   Opcodes `db:"opcodes"`    // of the output

	// Where the output is an ELF file.
	SizeText *int64 `db:"size_text"`
	SizeData *int64 `db:"size_data"`
	SizeBSS  *int64 `db:"size_bss"`

	Statistics map[string]int64 `db:"-"` // LLVM's -stats counters that fired
}

// OutputChanged compares the outputs of two measurements, or gives nil if that cannot be done.
func OutputChanged(from, to Measurement) *bool {
	if from.OutputHash == nil || to.OutputHash == nil || from.Normalizer != to.Normalizer {
		return nil
	}
	return new(*from.OutputHash != *to.OutputHash)
}

// LostDefinitions reports whether the new output lacks some that the old one had.
func LostDefinitions(from, to Measurement) bool {
	if from.Definitions != nil && to.Definitions != nil {
		sameFormat := (from.IRAfter == nil) == (to.IRAfter == nil)
		return sameFormat && *to.Definitions < *from.Definitions
	}
	return from.IRAfter != nil && to.IRAfter != nil && *from.IRAfter > 0 && *to.IRAfter == 0
}

const measurementColumns = `input, status, message, limit_ns, alone, wall_ns, instructions, output_size, output_hash,
	cycles, branches, branch_misses, ir_before, ir_after, ir_changed, problem, size_text, size_data, size_bss,
	method, memory_limit, memory, normalizer, unchecked, definitions, substitute`

const setupID = `(SELECT id FROM setups WHERE toolchain = ? AND invocation = ? AND counter = ?)`

// Measurements returns all that is stored for setup, by input.
func (s *Store) Measurements(setup Setup) (map[string]Measurement, error) {
	var rows []Measurement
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

var insertMeasurement = `INSERT OR REPLACE INTO measurements (setup, ` + measurementColumns + `) VALUES (:setup, ` +
	regexp.MustCompile(`\w+`).ReplaceAllString(measurementColumns, ":$0") + `)`

func saveSetup(tx *sqlx.Tx, setup Setup) (id int64, err error) {
	if _, err := tx.NamedExec(`INSERT OR IGNORE INTO setups VALUES (NULL, :toolchain, :invocation, :counter)`, setup); err != nil {
		return 0, err
	}
	err = tx.Get(&id, `SELECT `+setupID, setup.Toolchain, setup.Invocation, setup.Counter)
	return id, err
}

// SaveMeasurement commits m in place of any earlier attempt. The names are for
// people who query the database: they are no part of the key.
func (s *Store) SaveMeasurement(setup Setup, benchmark, file string, m Measurement) error {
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
			Measurement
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
