package store

import (
	"tracker/measure"
	"tracker/store/cache"
)

// HistoryScope is that of the prepared inputs that all revisions share. They are never evicted.
const HistoryScope = "history"

// A Preparation is how inputs are prepared, and who shares the results.
type Preparation struct {
	Passes string `db:"passes"`
	Scope  string `db:"scope"` // HistoryScope, or the fingerprint of the opt that prepares
}

// A PreparedInput is what one opt made of an input.
type PreparedInput struct {
	Preparation
	Input    string `db:"input"`
	Release  int    `db:"release"`
	Preparer string `db:"preparer"`
	Hash     string `db:"hash"`
	Size     int64  `db:"size"`
	Problem  string `db:"problem"`
}

func (p Preparation) detailKey() measure.Key {
	return measure.Key{Toolchain: p.Scope, Invocation: "prepare " + p.Passes}
}

// PreparedInputs returns, by input, what a release can read. Of several it takes
// the oldest release's, so that all the commits of a range get the same.
func (s *Store) PreparedInputs(p Preparation, release int) (map[string]PreparedInput, error) {
	rows, err := selectRows[PreparedInput](s, `SELECT passes, scope, input, release, preparer, hash, size, problem
		FROM prepared_inputs WHERE passes = ? AND scope = ? AND release <= ? ORDER BY release DESC`,
		p.Passes, p.Scope, release)
	byInput := make(map[string]PreparedInput, len(rows))
	for _, row := range rows {
		byInput[row.Input] = row
	}
	return byInput, err
}

// SavePreparedInput never replaces the bitcode of a history, which another run may have just stored.
func (s *Store) SavePreparedInput(in PreparedInput, bitcode []byte) error {
	row := struct {
		PreparedInput
		Content []byte `db:"content"`
	}{PreparedInput: in}
	if in.Problem == "" && in.Scope == HistoryScope {
		row.Content = cache.Compress(bitcode)
	} else if in.Problem == "" {
		if err := s.WriteDetail(in.detailKey(), in.Hash, bitcode); err != nil {
			return err
		}
	}
	_, err := s.db.NamedExec(`INSERT INTO prepared_inputs
		VALUES (:passes, :scope, :input, :release, :preparer, :hash, :size, :problem, :content)
		ON CONFLICT DO UPDATE SET preparer = excluded.preparer, hash = excluded.hash, size = excluded.size,
			problem = excluded.problem, content = excluded.content WHERE coalesce(length(content), 0) = 0`, row)
	return err
}

// PreparedBitcode returns nil if the bitcode was evicted.
func (s *Store) PreparedBitcode(in PreparedInput) ([]byte, error) {
	if in.Scope != HistoryScope {
		return s.ReadDetail(in.detailKey(), in.Hash)
	}
	compressed, err := getRow[[]byte](s, `SELECT content FROM prepared_inputs
		WHERE passes = ? AND scope = ? AND input = ? AND release = ?`, in.Passes, in.Scope, in.Input, in.Release)
	if err != nil {
		return nil, err
	}
	return cache.Decompress(compressed)
}
