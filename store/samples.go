package store

import (
	"github.com/jmoiron/sqlx"

	"tracker/measure"
)

// isTwin tells the new side's samples from the old side's where the two have one key.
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
				WHERE setup = `+setupID+` AND against = `+setupID+` AND twin = ? AND machine = ? AND round < ? ORDER BY input, round`,
				own.Toolchain, own.Invocation, own.Counter, other.Toolchain, other.Invocation, other.Counter, isTwin(p, side), machine, limit)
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

// SaveRound commits an input's round of this number, counted from 0.
func (s *Store) SaveRound(p *measure.Pair, machine, input string, number int, round measure.Round) error {
	return s.transact(func(tx *sqlx.Tx) (err error) {
		keys := [2]measure.Key{p.From.Key, p.To.Key}
		var ids [2]int64
		for side, setup := range keys {
			if ids[side], err = saveSetup(tx, setup); err != nil {
				return err
			}
		}
		for side, sample := range round {
			_, err := tx.Exec(`INSERT OR REPLACE INTO samples VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
				ids[side], ids[1-side], isTwin(p, side), machine, input, number, sample.WallTime, sample.TaskClock, sample.MaxRSS)
			if err != nil {
				return err
			}
		}
		return nil
	})
}
