package store

import (
	"cmp"
	"database/sql"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/jmoiron/sqlx"

	"tracker/measure"
	"tracker/store/cache"
)

// A profileRow is stored as four varints. Rows are sorted by the symbol's id, which is delta-encoded.
type profileRow struct{ symbol, instructions, calls, files uint64 }

func encodeProfile(rows []profileRow) (encoded []byte) {
	previous := uint64(0)
	for _, row := range rows {
		for _, number := range [...]uint64{row.symbol - previous, row.instructions, row.calls, row.files} {
			encoded = binary.AppendUvarint(encoded, number)
		}
		previous = row.symbol
	}
	return encoded
}

func decodeProfile(encoded []byte) ([]profileRow, error) {
	varints := 0
	for _, b := range encoded {
		varints += int(^b >> 7) // only a varint's last byte has its top bit clear
	}
	rows := make([]profileRow, 0, varints/4)
	previous := uint64(0)
	for len(encoded) > 0 {
		var numbers [4]uint64
		for i := range numbers {
			number, size := binary.Uvarint(encoded)
			if size <= 0 {
				return nil, errors.New("a stored profile is damaged")
			}
			numbers[i], encoded = number, encoded[size:]
		}
		previous += numbers[0]
		rows = append(rows, profileRow{previous, numbers[1], numbers[2], numbers[3]})
	}
	return rows, nil
}

// addProfiles merges two sorted lists.
func addProfiles(a, b []profileRow) []profileRow {
	if len(a) == 0 {
		return b
	}
	sum := make([]profileRow, 0, len(a)+len(b)/4)
	for len(a) > 0 && len(b) > 0 {
		switch x, y := a[0], b[0]; cmp.Compare(x.symbol, y.symbol) {
		case -1:
			sum, a = append(sum, x), a[1:]
		case 1:
			sum, b = append(sum, y), b[1:]
		default:
			both := profileRow{x.symbol, x.instructions + y.instructions, x.calls + y.calls, x.files + y.files}
			sum, a, b = append(sum, both), a[1:], b[1:]
		}
	}
	return append(append(sum, a...), b...)
}

// profileName and sumName include the naming, so that profiles with different ones are never added up.
func profileName(key measure.ProfileKey, input string, layout int) string {
	return fmt.Sprint("profile ", input, " ", layout) + key.Naming.String()
}

func sumName(key measure.ProfileKey, inputs []string) string {
	if naming := key.Naming.String(); naming != "" {
		return measure.Hash(measure.Hash(inputs...), naming)
	}
	return measure.Hash(inputs...)
}

// SaveProfile stores the profile of one input in one layout, as a detail.
func (s *Store) SaveProfile(key measure.ProfileKey, input string, layout int, functions []measure.Function) error {
	if len(functions) == 0 {
		return nil
	}
	if err := s.saveNaming(key); err != nil {
		return err
	}
	rows, err := s.toRows(functions)
	if err != nil {
		return err
	}
	slices.SortFunc(rows, func(a, b profileRow) int { return cmp.Compare(a.symbol, b.symbol) })
	return s.WriteDetail(key.Key, profileName(key, input, layout), encodeProfile(rows))
}

// sumDetails returns nil unless every input has its profile.
func (s *Store) sumDetails(key measure.ProfileKey, inputs []string, layout int) (sum []profileRow, err error) {
	for _, input := range inputs {
		encoded, err := s.ReadDetail(key.Key, profileName(key, input, layout))
		if len(encoded) == 0 {
			return nil, err
		}
		rows, err := decodeProfile(encoded)
		if err != nil {
			return nil, err
		}
		sum = addProfiles(sum, rows)
	}
	return sum, nil
}

func (s *Store) storedSum(key measure.ProfileKey, inputs []string) (*[]byte, error) {
	return findRow[[]byte](s, `SELECT profile FROM profile_sums WHERE inputs = ? AND setup = `+keyID,
		sumName(key, inputs), key.Toolchain, key.Invocation, key.Counter)
}

// Profile returns the sum over some inputs in one layout, or nil if an input has no stored profile.
func (s *Store) Profile(key measure.ProfileKey, inputs []string, layout int) (measure.Profile, error) {
	stored, err := s.storedSum(key, inputs)
	if err != nil {
		return nil, err
	}
	var rows []profileRow
	if stored == nil || layout != 0 {
		rows, err = s.sumDetails(key, inputs, layout)
	} else if *stored, err = cache.Decompress(*stored); err == nil {
		rows, err = decodeProfile(*stored)
	}
	if len(rows) == 0 {
		return nil, err
	}
	return s.toProfile(rows)
}

// ChangedProfiles returns the functions whose cost on an input differs between two sides.
// It reports false unless both have a stored profile.
func (s *Store) ChangedProfiles(keys [2]measure.ProfileKey,
	input string) (changed [2]measure.Profile, ok bool, err error) {
	var rows [2][]profileRow
	for side, key := range keys {
		rows[side], err = s.sumDetails(key, []string{input}, 0)
		if len(rows[side]) == 0 {
			return changed, false, err
		}
	}
	for side := range rows {
		if changed[side], err = s.toProfile(rowsNotIn(rows[side], rows[1-side])); err != nil {
			return changed, false, err
		}
	}
	return changed, true, nil
}

// rowsNotIn takes two sorted lists.
func rowsNotIn(rows, others []profileRow) (own []profileRow) {
	for _, row := range rows {
		for len(others) > 0 && others[0].symbol < row.symbol {
			others = others[1:]
		}
		if len(others) == 0 || others[0] != row {
			own = append(own, row)
		}
	}
	return own
}

// MissingProfiles returns the inputs that have no stored profile, or none if their sum is stored.
func (s *Store) MissingProfiles(key measure.ProfileKey, inputs []string) ([]string, error) {
	if stored, err := s.storedSum(key, inputs); stored != nil || err != nil {
		return nil, err
	}
	hasProfile := func(input string) bool { return s.HasProfile(key, input, 0) }
	return slices.DeleteFunc(slices.Clone(inputs), hasProfile), nil
}

// HasProfile reports whether a profile is stored and undamaged.
func (s *Store) HasProfile(key measure.ProfileKey, input string, layout int) bool {
	encoded, _ := s.ReadDetail(key.Key, profileName(key, input, layout))
	return len(encoded) > 0
}

// SaveProfileSum puts the sum over some inputs in the database, where it is never evicted.
func (s *Store) SaveProfileSum(key measure.ProfileKey, inputs []string) error {
	if stored, err := s.storedSum(key, inputs); stored != nil || err != nil {
		return err
	}
	rows, err := s.sumDetails(key, inputs, 0)
	if len(rows) == 0 {
		return err
	}
	return s.saveUnder(key.Key, func(tx *sqlx.Tx, id int64) error {
		_, err := tx.Exec(`INSERT OR IGNORE INTO profile_sums VALUES (?, ?, ?)`,
			id, sumName(key, inputs), cache.Compress(encodeProfile(rows)))
		return err
	})
}

// A symbolTable caches rows of the table symbols, which never change.
type symbolTable struct {
	sync.Mutex
	ids  map[measure.Symbol]uint64
	byID map[uint64]measure.Symbol
}

// toRows turns functions into rows of a profile, and records new symbols.
func (s *Store) toRows(functions []measure.Function) ([]profileRow, error) {
	t := &s.symbols
	t.Lock()
	defer t.Unlock()
	rows := make([]profileRow, len(functions))
	var unknown []int
	for i, f := range functions {
		rows[i] = profileRow{t.ids[f.Symbol], f.Instructions, f.Calls, 1}
		if rows[i].symbol == 0 {
			unknown = append(unknown, i)
		}
	}
	if len(unknown) == 0 {
		return rows, nil
	}
	err := s.transact(func(tx *sqlx.Tx) error {
		find, findErr := tx.Prepare(`SELECT id FROM symbols WHERE code = ? AND name = ?`)
		insert, insertErr := tx.Prepare(`INSERT INTO symbols (code, name) VALUES (?, ?) RETURNING id`)
		if err := errors.Join(findErr, insertErr); err != nil {
			return err
		}
		for _, i := range unknown {
			code, name := int64(functions[i].Code), functions[i].Name
			err := find.QueryRow(code, name).Scan(&rows[i].symbol)
			if errors.Is(err, sql.ErrNoRows) {
				err = insert.QueryRow(code, name).Scan(&rows[i].symbol)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, i := range unknown {
		t.ids[functions[i].Symbol] = rows[i].symbol
	}
	return rows, nil
}

// maxCachedSymbols bounds a server's memory. It is enough for several builds.
const maxCachedSymbols = 100_000

// toProfile is the reverse of toRows.
func (s *Store) toProfile(rows []profileRow) (measure.Profile, error) {
	t := &s.symbols
	t.Lock()
	defer t.Unlock()
	if t.byID == nil || len(t.byID) > maxCachedSymbols {
		t.byID = map[uint64]measure.Symbol{}
	}
	profile := make(measure.Profile, len(rows))
	fill := func() (unknown []uint64) {
		for i, row := range rows {
			symbol, known := t.byID[row.symbol]
			if !known {
				unknown = append(unknown, row.symbol)
			}
			function := measure.Function{Symbol: symbol, Instructions: row.instructions, Calls: row.calls}
			profile[i] = measure.FunctionCost{Function: function, Files: int(row.files)}
		}
		return unknown
	}
	if unknown := fill(); unknown != nil {
		if err := s.loadSymbols(unknown); err != nil {
			return nil, err
		}
		if fill() != nil {
			return nil, fmt.Errorf("%s does not belong with the database; delete that folder",
				s.Path(cache.DetailsDir))
		}
	}
	return profile, nil
}

func (s *Store) loadSymbols(ids []uint64) error {
	list, _ := json.Marshal(ids) // numbers always encode
	var id, code int64
	var name string
	add := func() { s.symbols.byID[uint64(id)] = measure.Symbol{Name: name, Code: uint64(code)} }
	return s.scanRows([]any{&id, &name, &code}, add,
		`SELECT id, name, code FROM symbols WHERE id IN (SELECT value FROM json_each(?))`, string(list))
}
