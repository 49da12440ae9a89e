package store

import (
	"github.com/jmoiron/sqlx"

	"tracker/measure"
)

// This file stores the repeats of a measurement that show its noise: layout runs, and rounds of native runs.

// A LayoutCount is one input's count in a layout run.
type LayoutCount struct {
	Input        string `db:"input"`
	Layout       int    `db:"layout"`
	Instructions *int64 `db:"instructions"` // nil if the run failed
	Shifted      bool   `db:"shifted"`      // code and static data moved too
	PeakMemory   *int64 `db:"peak_memory"`
	Allocations  *int64 `db:"allocations"`
}

// Measurement has the count's metrics.
func (c LayoutCount) Measurement() measure.Measurement {
	return measure.Measurement{Instructions: c.Instructions, PeakMemory: c.PeakMemory, Allocations: c.Allocations}
}

// LayoutCounts orders a key's counts by layout and input.
func (s *Store) LayoutCounts(key measure.Key) ([]LayoutCount, error) {
	const query = `SELECT input, layout, instructions, shifted, peak_memory, allocations FROM trials
		WHERE setup = ` + keyID + ` ORDER BY layout, input`
	return selectRows[LayoutCount](s, query, key.Toolchain, key.Invocation, key.Counter)
}

func (s *Store) SaveLayoutCount(key measure.Key, c LayoutCount) error {
	return s.saveUnder(key, func(tx *sqlx.Tx, id int64) error {
		_, err := tx.Exec(`INSERT OR REPLACE INTO trials
			(setup, input, layout, instructions, shifted, peak_memory, allocations) VALUES (?, ?, ?, ?, ?, ?, ?)`,
			id, c.Input, c.Layout, c.Instructions, c.Shifted, c.PeakMemory, c.Allocations)
		return err
	})
}

// A LayoutCountPair adds the count in the usual layout.
type LayoutCountPair struct {
	LayoutCount
	Usual            int64  `db:"usual"`
	UsualPeakMemory  *int64 `db:"usual_peak_memory"`
	UsualAllocations *int64 `db:"usual_allocations"`
}

// Of returns the pair as the layout count of an input.
func (p LayoutCountPair) Of(in measure.Input) measure.LayoutCount {
	usual := measure.Measurement{Instructions: &p.Usual, PeakMemory: p.UsualPeakMemory, Allocations: p.UsualAllocations}
	return measure.LayoutCount{
		Input: in, Usual: p.Usual, Moved: *p.Instructions, Measured: [2]measure.Measurement{usual, p.Measurement()},
	}
}

// LayoutCountPairs returns the successful layout counts of any one point of a series, ordered by layout.
func (s *Store) LayoutCountPairs(series int64) ([]LayoutCountPair, error) {
	const query = `SELECT input, layout, shifted, trials.instructions, trials.peak_memory, trials.allocations,
			measurements.instructions AS usual, measurements.peak_memory AS usual_peak_memory,
			measurements.allocations AS usual_allocations
		FROM trials JOIN measurements USING (setup, input)
		WHERE setup = (SELECT setup FROM points WHERE configuration = ? AND setup IN (SELECT setup FROM trials) LIMIT 1)
		AND trials.instructions IS NOT NULL AND usual IS NOT NULL ORDER BY layout`
	return selectRows[LayoutCountPair](s, query, series)
}

// isTwin marks the new side's samples when both sides have the same key.
func isTwin(p *measure.Pair, side int) bool { return side == 1 && p.From.Key == p.To.Key }

// Rounds returns up to limit rounds of each input that a machine has timed for a pair, or for its reverse.
func (s *Store) Rounds(p *measure.Pair, machine string, limit int) (map[string][]measure.Round, error) {
	keys := [2]measure.Key{p.From.Key, p.To.Key}
	byInput := map[string][]measure.Round{}
	err := s.transact(func(tx *sqlx.Tx) error {
		for side, own := range keys {
			var rows []struct {
				Input string `db:"input"`
				Round int    `db:"round"`
				measure.Sample
			}
			other := keys[1-side]
			err := tx.Select(&rows, `SELECT input, round, wall_time_ns, task_clock_ns, max_rss FROM samples
				WHERE setup = `+keyID+` AND against = `+keyID+` AND twin = ? AND machine = ? AND round < ?
				ORDER BY input, round`,
				own.Toolchain, own.Invocation, own.Counter, other.Toolchain, other.Invocation, other.Counter,
				isTwin(p, side), machine, limit)
			if err != nil {
				return err
			}
			for _, row := range rows {
				if side == 0 {
					byInput[row.Input] = append(byInput[row.Input], measure.Round{})
				}
				byInput[row.Input][row.Round][side] = row.Sample
			}
		}
		return nil
	})
	return byInput, err
}

// SaveRound stores one round of an input. Rounds are numbered from 0.
func (s *Store) SaveRound(p *measure.Pair, machine, input string, number int, round measure.Round) error {
	return s.saveUnder(p.From.Key, func(tx *sqlx.Tx, fromID int64) error {
		toID, err := saveKey(tx, p.To.Key)
		if err != nil {
			return err
		}
		ids := [2]int64{fromID, toID}
		for side, sample := range round {
			_, err := tx.Exec(`INSERT OR REPLACE INTO samples VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
				ids[side], ids[1-side], isTwin(p, side), machine, input, number,
				sample.WallTime, sample.TaskClock, sample.MaxRSS)
			if err != nil {
				return err
			}
		}
		return nil
	})
}
