package store

import (
	"cmp"
	"fmt"
	"slices"

	"tracker/measure"
)

// profileName includes the naming, so that profiles with different ones are never added up.
func profileName(key measure.ProfileKey, input string, layout int) string {
	return fmt.Sprint("profile ", input, " ", layout) + key.Naming.String()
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

// A profileReader reads the profiles of inputs, each into the memory of the last.
type profileReader struct {
	encoded []byte
	rows    []profileRow
}

// read returns no rows for an input without a stored profile.
func (r *profileReader) read(s *Store, key measure.ProfileKey, input string, layout int) (_ []profileRow, err error) {
	if r.encoded, err = s.ReadDetailInto(r.encoded, key.Key, profileName(key, input, layout)); err != nil {
		return nil, err
	}
	r.rows, err = decodeProfile(r.rows, r.encoded)
	return r.rows, err
}

// sumDetails returns nil unless every input has its profile.
func (s *Store) sumDetails(key measure.ProfileKey, inputs []string, layout int) (sum []profileRow, err error) {
	var reader profileReader
	for _, input := range inputs {
		rows, err := reader.read(s, key, input, layout)
		if len(rows) == 0 {
			return nil, err
		}
		if sum == nil {
			sum, reader.rows = rows, nil
		} else {
			sum = addProfile(sum, rows)
		}
	}
	return sum, nil
}

// Profile returns the sum over some inputs in one layout, or nil if an input has no stored profile.
func (s *Store) Profile(key measure.ProfileKey, inputs []string, layout int) (measure.Profile, error) {
	id, err := s.sumID(key, inputs)
	if err != nil {
		return nil, err
	}
	var rows []profileRow
	if id == 0 || layout != 0 {
		rows, err = s.sumDetails(key, inputs, layout)
	} else {
		rows, _, err = s.loadSum(id)
	}
	if len(rows) == 0 {
		return nil, err
	}
	return s.toProfile(nil, rows)
}

// MissingProfiles returns the inputs that have no stored profile, or none if their sum is stored.
func (s *Store) MissingProfiles(key measure.ProfileKey, inputs []string) ([]string, error) {
	if id, err := s.sumID(key, inputs); id != 0 || err != nil {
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
