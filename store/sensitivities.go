package store

import (
	"cmp"
	"encoding/binary"
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/jmoiron/sqlx"

	"tracker/measure"
	"tracker/store/cache"
)

// A noiseRow is stored in little-endian form. Rows are sorted by the symbol's id, which is delta-encoded.
type noiseRow struct {
	Symbol uint64
	Noise  measure.FunctionNoise
}

// sensitivityScope is equal for builds of one release that run the same command.
func sensitivityScope(set *measure.ResultSet) string {
	release := strconv.Itoa(measure.Major(set.Toolchain.Version))
	return measure.Hash(set.Key.WithoutFiles().Invocation, set.Key.Counter, release)
}

// SaveSensitivity replaces that of a set's key.
func (s *Store) SaveSensitivity(set *measure.ResultSet, sensitivity measure.Sensitivity) error {
	var functions []measure.Function
	for symbol := range maps.Keys(sensitivity) {
		functions = append(functions, measure.Function{Symbol: symbol})
	}
	ids, err := s.toRows(functions)
	if err != nil {
		return err
	}
	rows := make([]noiseRow, len(ids))
	for i, f := range functions {
		rows[i] = noiseRow{ids[i].symbol, sensitivity[f.Symbol]}
	}
	slices.SortFunc(rows, func(a, b noiseRow) int { return cmp.Compare(a.Symbol, b.Symbol) })
	for i := len(rows) - 1; i > 0; i-- {
		rows[i].Symbol -= rows[i-1].Symbol
	}
	return s.saveUnder(set.Key, func(tx *sqlx.Tx, id int64) error {
		_, err := tx.Exec(`INSERT OR REPLACE INTO sensitivities VALUES (NULL, ?, ?, ?)`,
			id, sensitivityScope(set), cache.Compress(encodeRecords(rows)))
		return err
	})
}

// OwnSensitivityID returns 0 if a key has none. An ID always stands for the same content.
func (s *Store) OwnSensitivityID(key measure.Key) (int64, error) {
	return getRow[int64](s, `SELECT coalesce(max(id), 0) FROM sensitivities WHERE setup = `+keyID,
		key.Toolchain, key.Invocation, key.Counter)
}

// SensitivityID chooses the old side's own, or the new side's, or else the latest in the old side's scope, or 0.
// Another build's is safe to use, since it speaks only of functions with the same code.
func (s *Store) SensitivityID(p *measure.Pair) (int64, error) {
	for _, set := range p.Sets() {
		if id, err := s.OwnSensitivityID(set.Key); id != 0 || err != nil {
			return id, err
		}
	}
	return getRow[int64](s, `SELECT coalesce(max(id), 0) FROM sensitivities WHERE scope = ?`, sensitivityScope(p.From))
}

// Sensitivity returns nil for an ID that is not stored.
func (s *Store) Sensitivity(id int64) (measure.Sensitivity, error) {
	compressed, err := findRow[[]byte](s, `SELECT functions FROM sensitivities WHERE id = ?`, id)
	if compressed == nil {
		return nil, err
	}
	encoded, err := cache.Decompress(*compressed)
	if err != nil {
		return nil, err
	}
	rows, err := decodeRecords[noiseRow](encoded)
	if err != nil {
		return nil, err
	}
	ids := make([]profileRow, len(rows))
	previous := uint64(0)
	for i, row := range rows {
		previous += row.Symbol
		ids[i].symbol = previous
	}
	functions, err := s.toProfile(nil, ids)
	sensitivity := make(measure.Sensitivity, len(functions))
	for i, f := range functions {
		sensitivity[f.Symbol] = rows[i].Noise
	}
	return sensitivity, err
}

// encodeRecords takes structs whose fields are all numbers of a fixed size.
func encodeRecords[Record any](records []Record) []byte {
	encoded, _ := binary.Append(nil, binary.LittleEndian, records) // only another type fails
	return encoded
}

func decodeRecords[Record any](encoded []byte) ([]Record, error) {
	var record Record
	size := binary.Size(record)
	if len(encoded)%size != 0 {
		return nil, errors.New("the stored results of layout runs are damaged")
	}
	records := make([]Record, len(encoded)/size)
	_, err := binary.Decode(encoded, binary.LittleEndian, records)
	return records, err
}
