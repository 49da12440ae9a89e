package store

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/jmoiron/sqlx"
)

// counters are a set of statistics by the id of each name. In a merge patch, nil removes one.
type counters map[int64]*int64

// patchTo returns what turns c into next.
func (c counters) patchTo(next counters) counters {
	patch := maps.Clone(next)
	for name, old := range c {
		if value := next[name]; value == nil {
			patch[name] = nil
		} else if *value == *old {
			delete(patch, name)
		}
	}
	return patch
}

// saveStatistics returns the id of a set, or nil for no statistics. If the previous set will not do, the new one is a
// patch to that one's base, until so much differs that a new base pays.
func saveStatistics(tx *sqlx.Tx, statistics map[string]int64, previous *int64) (id *int64, err error) {
	if len(statistics) == 0 {
		return nil, nil
	}
	own, err := numberStatistics(tx, statistics)
	if err != nil {
		return nil, err
	}
	var base *int64
	if previous != nil {
		var baseID int64
		var old, whole counters
		err := tx.QueryRow(`SELECT base.id, base.counters, whole.counters
			FROM statistic_sets own JOIN whole_statistic_sets whole USING (id)
			JOIN statistic_sets base ON base.id = coalesce(own.base, own.id) WHERE own.id = ?`, previous).
			Scan(&baseID, fromJSON{&old}, fromJSON{&whole})
		if err != nil || len(whole.patchTo(own)) == 0 {
			return previous, err
		}
		if patch := old.patchTo(own); len(patch) == 0 {
			return &baseID, nil
		} else if 3*len(patch) < len(own) {
			base, own = &baseID, patch
		}
	}
	err = tx.Get(&id, `INSERT INTO statistic_sets VALUES (NULL, ?, ?) RETURNING id`, base, toJSON(own))
	return id, err
}

// numberStatistics records the names that are new.
func numberStatistics(tx *sqlx.Tx, statistics map[string]int64) (counters, error) {
	names := toJSON(slices.Sorted(maps.Keys(statistics)))
	_, err := tx.Exec(`INSERT OR IGNORE INTO statistic_names (name) SELECT value FROM json_each(?)`, names)
	if err != nil {
		return nil, err
	}
	var numbered counters
	err = tx.QueryRow(`SELECT json_group_object(CAST(names.id AS TEXT), value)
		FROM json_each(?) CROSS JOIN statistic_names names ON name = key`, toJSON(statistics)).Scan(fromJSON{&numbered})
	return numbered, err
}

// addStatistics gives rows their statistics. It reads only the sets that none of the known rows has.
func (s *Store) addStatistics(rows, known []loadedRow) error {
	sets := map[int64]map[string]int64{0: nil}
	for _, row := range known {
		sets[row.StatisticSet] = row.Statistics
	}
	var unknown []int64
	for _, row := range rows {
		if _, ok := sets[row.StatisticSet]; !ok {
			unknown = append(unknown, row.StatisticSet)
		}
	}
	if unknown != nil {
		if err := s.loadStatistics(sets, unknown); err != nil {
			return err
		}
	}
	for i, row := range rows {
		rows[i].Statistics = sets[row.StatisticSet]
	}
	return nil
}

func (s *Store) loadStatistics(sets map[int64]map[string]int64, ids []int64) error {
	var id int64
	var name string
	names := map[int64]string{}
	err := scanRows(s.db, []any{&id, &name}, func() { names[id] = name }, `SELECT id, name FROM statistic_names`)
	if err != nil {
		return err
	}
	numbered := map[int64]int64{}
	add := func() {
		sets[id] = make(map[string]int64, len(numbered))
		for name, value := range numbered {
			sets[id][names[name]] = value
		}
		clear(numbered)
	}
	return scanRows(s.db, []any{&id, fromJSON{&numbered}}, add,
		`SELECT id, counters FROM whole_statistic_sets WHERE id IN (SELECT value FROM json_each(?))`, toJSON(ids))
}

// toJSON takes strings and numbers, and lists and maps of them, which always encode.
func toJSON(value any) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

// fromJSON scans a column of JSON text into what it points to.
type fromJSON struct{ pointer any }

func (f fromJSON) Scan(column any) error {
	text, _ := column.(string)
	return json.Unmarshal([]byte(text), f.pointer)
}
