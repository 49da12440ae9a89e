package store

import (
	"encoding/json"
	"slices"

	"github.com/jmoiron/sqlx"

	"tracker/measure"
)

// Namings returns those under which a key may have profiles, the latest first. The last is the zero Naming.
// Earlier ones are kept, since they may be all that another commit of the history can be compared with.
func (s *Store) Namings(key measure.Key) ([]measure.Naming, error) {
	var texts []string
	var text string
	err := scanRows(s.db, []any{&text}, func() { texts = append(texts, text) },
		`SELECT naming FROM namings WHERE setup = `+keyID+` ORDER BY id DESC`,
		key.Toolchain, key.Invocation, key.Counter)
	namings := make([]measure.Naming, len(texts)+1)
	for i := 0; i < len(texts) && err == nil; i++ {
		err = json.Unmarshal([]byte(texts[i]), &namings[i])
	}
	return namings, err
}

// saveNaming makes a naming its key's latest.
func (s *Store) saveNaming(key measure.ProfileKey) error {
	text := key.Naming.String()
	if stored, err := s.Namings(key.Key); err != nil || text == "" || text == stored[0].String() {
		return err
	}
	return s.saveUnder(key.Key, func(tx *sqlx.Tx, id int64) error {
		_, err := tx.Exec(`INSERT OR REPLACE INTO namings (setup, naming) VALUES (?, ?)`, id, text)
		return err
	})
}

// profileKeys returns the keys under which a set may have profiles, its own first.
func (s *Store) profileKeys(set *measure.ResultSet) (keys []measure.ProfileKey, err error) {
	namings, err := s.Namings(set.Key)
	if own := set.Naming.String(); own != "" {
		namings = slices.DeleteFunc(namings, func(n measure.Naming) bool { return n.String() == own })
		namings = slices.Insert(namings, 0, set.Naming)
	}
	for _, naming := range namings {
		keys = append(keys, measure.ProfileKey{Key: set.Key, Naming: naming})
	}
	return keys, err
}

// loadComparableProfiles loads the profiles of the most benchmarks that namings without a conflict give.
// It returns the two sides' keys.
func (s *Store) loadComparableProfiles(p *measure.Pair) (chosen [2]measure.ProfileKey, err error) {
	var keys [2][]measure.ProfileKey
	for side, set := range p.Sets() {
		if keys[side], err = s.profileKeys(set); err != nil {
			return chosen, err
		}
		chosen[side] = keys[side][0]
	}
	benchmarks := p.DiagnosedByBenchmark()
	p.Profiles = map[string][2]measure.Profile{}
	for _, from := range keys[0] {
		for _, to := range keys[1] {
			if len(p.Profiles) == len(benchmarks) || from.Naming.Conflict(to.Naming) != "" {
				continue
			}
			both := [2]measure.ProfileKey{from, to}
			profiles, err := s.profilesOf(both, benchmarks)
			if err != nil {
				return chosen, err
			}
			if len(profiles) > len(p.Profiles) {
				p.Profiles, chosen = profiles, both
			}
		}
	}
	p.NamingConflict = chosen[0].Naming.Conflict(chosen[1].Naming)
	return chosen, nil
}

// profilesOf returns both sides' profiles of each group of inputs for which both have one.
func (s *Store) profilesOf(keys [2]measure.ProfileKey,
	groups map[string][]string) (map[string][2]measure.Profile, error) {
	profiles := map[string][2]measure.Profile{}
	for name, inputs := range groups {
		from, err := s.Profile(keys[0], inputs, 0)
		if err != nil {
			return nil, err
		}
		if from == nil {
			continue
		}
		to, err := s.Profile(keys[1], inputs, 0)
		if err != nil {
			return nil, err
		}
		if to != nil {
			profiles[name] = [2]measure.Profile{from, to}
		}
	}
	return profiles, nil
}
