package store

import (
	"github.com/jmoiron/sqlx"

	"tracker/measure"
	"tracker/store/cache"
)

// longestChain is the most rows that are read for one sum: a whole profile, and the deltas that lead on from it.
const longestChain = 64

// sumName includes the naming, so that profiles with different ones are never compared.
func sumName(key measure.ProfileKey, inputs []string) string {
	if naming := key.Naming.String(); naming != "" {
		return measure.Hash(measure.Hash(inputs...), naming)
	}
	return measure.Hash(inputs...)
}

// sumID returns 0 for a sum that is not stored.
func (s *Store) sumID(key measure.ProfileKey, inputs []string) (int64, error) {
	return getRow[int64](s, `SELECT coalesce(max(id), 0) FROM profile_sums WHERE inputs = ? AND setup = `+keyID,
		sumName(key, inputs), key.Toolchain, key.Invocation, key.Counter)
}

// loadSum also returns the length of the sum's chain.
func (s *Store) loadSum(id int64) (rows []profileRow, chain int, err error) {
	links, err := selectRows[struct {
		IsDelta bool   `db:"is_delta"`
		Profile []byte `db:"profile"`
	}](s, `WITH RECURSIVE chain (link) AS (SELECT ? UNION ALL SELECT base FROM chain JOIN profile_sums ON id = link)
		SELECT base NOT NULL AS is_delta, profile FROM profile_sums WHERE id IN chain ORDER BY id`, id)
	if err != nil {
		return nil, 0, err
	}
	if len(links) == 0 || links[0].IsDelta {
		return nil, 0, errDamagedProfile
	}
	var encoded []byte
	for _, link := range links {
		if encoded, err = cache.DecompressInto(encoded, link.Profile); err != nil {
			return nil, 0, errDamagedProfile
		}
		decode := decodeProfile
		if link.IsDelta {
			decode = applyDelta
		}
		if rows, err = decode(rows, encoded); err != nil {
			return nil, 0, err
		}
	}
	return rows, len(links), nil
}

// SaveProfileSum puts the sum over some inputs in the database, where it is never evicted.
func (s *Store) SaveProfileSum(key measure.ProfileKey, inputs []string) error {
	if id, err := s.sumID(key, inputs); id != 0 || err != nil {
		return err
	}
	rows, err := s.sumDetails(key, inputs, 0)
	if len(rows) == 0 {
		return err
	}
	return s.saveSum(key.Key, sumName(key, inputs), rows)
}

// saveSum stores a delta from the previous key's sum, where that is much the smaller.
func (s *Store) saveSum(key measure.Key, name string, rows []profileRow) error {
	var setup int64
	if err := s.transact(func(tx *sqlx.Tx) (err error) { setup, err = saveKey(tx, key); return err }); err != nil {
		return err
	}
	base, err := findRow[int64](s, `SELECT sums.id FROM `+earlierSetups+`
		CROSS JOIN profile_sums sums ON sums.setup = earlier.id AND inputs = ?2 `+latestAlike, setup, name)
	if err != nil {
		return err
	}
	profile := cache.CompressParts(encodeProfile(rows))
	if delta := s.deltaFrom(base, rows); delta != nil && 4*len(delta) < 3*len(profile) {
		profile = delta
	} else {
		base = nil
	}
	_, err = s.db.Exec(`INSERT OR IGNORE INTO profile_sums VALUES (NULL, ?, ?, ?, ?)`, setup, name, base, profile)
	return err
}

// deltaFrom returns nil if there is no base, or its chain is full or cannot be read.
func (s *Store) deltaFrom(base *int64, rows []profileRow) []byte {
	if base == nil {
		return nil
	}
	baseRows, chain, err := s.loadSum(*base)
	if err != nil || chain >= longestChain {
		return nil
	}
	return encodeDelta(baseRows, rows)
}
