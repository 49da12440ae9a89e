package store

import (
	"errors"
	"fmt"

	"github.com/jmoiron/sqlx"

	"tracker/measure"
)

// StepEffects returns the stored effects of a pair, and the ID of the sensitivity that gave them, or else nil and 0.
func (s *Store) StepEffects(p *measure.Pair) (effects measure.LayoutEffects, sensitivity int64, err error) {
	from, to := p.From.Key, p.To.Key
	row, err := findRow[struct {
		Sensitivity int64  `db:"sensitivity"`
		Effects     []byte `db:"effects"`
	}](s, `SELECT sensitivity, effects FROM step_effects
		WHERE listing = ? AND from_setup = `+keyID+` AND to_setup = `+keyID+` AND compared = ?`,
		measure.Listing(p.From.Inputs),
		from.Toolchain, from.Invocation, from.Counter, to.Toolchain, to.Invocation, to.Counter, comparedHash(p))
	if row == nil {
		return nil, 0, err
	}
	effects, err = decodeRecords[measure.LayoutEffect](row.Effects)
	return effects, row.Sensitivity, err
}

// comparedHash changes when an input that failed is measured after all.
func comparedHash(p *measure.Pair) string {
	return measure.Hash(fmt.Sprint(p.DiagnosedByBenchmark())) // fmt sorts a map's keys
}

// SaveStepEffects replaces any that are stored for the pair.
func (s *Store) SaveStepEffects(p *measure.Pair, sensitivity int64) error {
	return s.editHistory(func(tx *sqlx.Tx) error {
		var ids [2]int64
		for side, set := range p.Sets() {
			id, err := saveKey(tx, set.Key)
			if err != nil {
				return err
			}
			ids[side] = id
		}
		_, err := tx.Exec(`INSERT OR REPLACE INTO step_effects VALUES (?, ?, ?, ?, ?, ?)`,
			measure.Listing(p.From.Inputs), ids[0], ids[1], sensitivity, comparedHash(p), encodeRecords(p.Effects))
		return err
	})
}

// AllStepEffects returns those of a listing, by the Point.KeyID of each step's two ends.
func (s *Store) AllStepEffects(listing string) (map[[2]int64]measure.LayoutEffects, error) {
	all := map[[2]int64]measure.LayoutEffects{}
	var ends [2]int64
	var encoded []byte
	var damage error
	add := func() {
		if damage == nil {
			all[ends], damage = decodeRecords[measure.LayoutEffect](encoded)
		}
	}
	err := scanRows(s.db, []any{&ends[0], &ends[1], &encoded}, add,
		`SELECT from_setup, to_setup, effects FROM step_effects WHERE listing = ?`, listing)
	return all, errors.Join(err, damage)
}

// A Neighbor is a point next to another in its series.
type Neighbor struct {
	measure.Key
	Later bool `db:"later"`
}

// Neighbors returns the nearest ancestor by first parents that has a point in the same series,
// and the nearest such descendant on each branch.
func (s *Store) Neighbors(point measure.PointKey) ([]Neighbor, error) {
	const open = `(near.id = ?2 OR NOT EXISTS (SELECT 1 FROM points WHERE configuration = ?1 AND commit_id = near.id))`
	return selectRows[Neighbor](s, `WITH RECURSIVE near AS (
			SELECT id, hash, parent, column1 AS later FROM commits, (VALUES (0), (1)) WHERE id = ?2
			UNION ALL SELECT c.id, c.hash, c.parent, 0 FROM near JOIN commits c ON c.hash = near.parent
				WHERE NOT later AND `+open+`
			UNION ALL SELECT c.id, c.hash, c.parent, 1 FROM near JOIN commits c ON c.parent = near.hash
				WHERE later AND `+open+`)
		SELECT setups.toolchain, invocation, counter, later FROM near
		CROSS JOIN points ON configuration = ?1 AND commit_id = near.id
		CROSS JOIN setups ON setups.id = setup WHERE near.id != ?2`, point.SeriesID, point.Commit)
}
