package store

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"tracker/measure"

	"github.com/jmoiron/sqlx"
)

// A stored profile is these four numbers as varints, in the order of the
// symbols' ids, each id as its distance from the one before.
type profileRow struct{ symbol, instructions, entries, files uint64 }

func encodeProfile(rows []profileRow) (encoded []byte) {
	previous := uint64(0)
	for _, row := range rows {
		for _, number := range [...]uint64{row.symbol - previous, row.instructions, row.entries, row.files} {
			encoded = binary.AppendUvarint(encoded, number)
		}
		previous = row.symbol
	}
	return encoded
}

func decodeProfile(encoded []byte) ([]profileRow, error) {
	ends := 0 // of varints
	for _, b := range encoded {
		ends += int(^b >> 7)
	}
	rows := make([]profileRow, 0, ends/4)
	for previous := uint64(0); len(encoded) > 0; {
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

// addProfiles merges two lists that are in order.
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
			sum, a, b = append(sum, profileRow{x.symbol, x.instructions + y.instructions, x.entries + y.entries, x.files + y.files}), a[1:], b[1:]
		}
	}
	return append(append(sum, a...), b...)
}

func profileName(input string, layout int) string { return fmt.Sprint("profile ", input, " ", layout) }

// SaveProfile keeps the profile of one input in one layout, as a detail.
func (s *Store) SaveProfile(setup measure.Key, input string, layout int, functions []measure.Function) error {
	if len(functions) == 0 {
		return nil
	}
	rows, err := s.numbered(functions)
	if err != nil {
		return err
	}
	slices.SortFunc(rows, func(a, b profileRow) int { return cmp.Compare(a.symbol, b.symbol) })
	return s.writeDetail(setup, profileName(input, layout), encodeProfile(rows))
}

// sumDetails gives nil unless every input has its profile.
func (s *Store) sumDetails(setup measure.Key, inputs []string, layout int) (sum []profileRow, err error) {
	for _, input := range inputs {
		encoded, err := s.readDetail(setup, profileName(input, layout))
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

func (s *Store) keptSum(setup measure.Key, inputs []string) (*[]byte, error) {
	return findRow[[]byte](s, `SELECT profile FROM profile_sums WHERE inputs = ? AND setup = `+setupID,
		measure.Hash(inputs...), setup.Toolchain, setup.Invocation, setup.Counter)
}

// Profile returns the sum over some inputs in one layout, or nil if part of it is not there.
func (s *Store) Profile(setup measure.Key, inputs []string, layout int) (measure.Profile, error) {
	kept, err := s.keptSum(setup, inputs)
	if err != nil {
		return nil, err
	}
	var rows []profileRow
	if kept == nil || layout != 0 {
		rows, err = s.sumDetails(setup, inputs, layout)
	} else if *kept, err = Decompress(*kept); err == nil {
		rows, err = decodeProfile(*kept)
	}
	if len(rows) == 0 {
		return nil, err
	}
	return s.named(rows)
}

// MissingProfiles returns the inputs that keep Profile from giving their sum.
func (s *Store) MissingProfiles(setup measure.Key, inputs []string) ([]string, error) {
	if kept, err := s.keptSum(setup, inputs); kept != nil || err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(inputs), func(input string) bool { return s.HasProfile(setup, input, 0) }), nil
}

// HasProfile reports whether what SaveProfile kept is still there, and whole.
func (s *Store) HasProfile(setup measure.Key, input string, layout int) bool {
	encoded, _ := s.readDetail(setup, profileName(input, layout))
	return len(encoded) > 0
}

// SaveProfileSum puts the sum over some inputs in the database, where it is never evicted.
func (s *Store) SaveProfileSum(setup measure.Key, inputs []string) error {
	if kept, err := s.keptSum(setup, inputs); kept != nil || err != nil {
		return err
	}
	rows, err := s.sumDetails(setup, inputs, 0)
	if len(rows) == 0 {
		return err
	}
	return s.transact(func(tx *sqlx.Tx) error {
		id, err := saveSetup(tx, setup)
		if err == nil {
			_, err = tx.Exec(`INSERT OR IGNORE INTO profile_sums VALUES (?, ?, ?)`, id, measure.Hash(inputs...), Compress(encodeProfile(rows)))
		}
		return err
	})
}
