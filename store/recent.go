package store

import "tracker/measure"

// recentKeys is more than one, since the latest keys may have only some of the inputs.
const recentKeys = 3

// RecentCounts returns, by input, the instructions that a key's command took on the toolchains that were measured last.
// They are good for guessing how long a count will take, and for nothing else.
func (s *Store) RecentCounts(key measure.Key) (map[string]float64, error) {
	counts := map[string]float64{}
	var input string
	var count float64
	err := scanRows(s.db, []any{&input, &count}, func() { counts[input] = count }, `
		SELECT input, instructions FROM measurements WHERE instructions IS NOT NULL AND setup IN (
			SELECT id FROM setups WHERE invocation = ? AND counter = ? ORDER BY id DESC LIMIT ?)
		ORDER BY setup`, key.Invocation, key.Counter, recentKeys)
	return counts, err
}
