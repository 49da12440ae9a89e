package store

import (
	"github.com/jmoiron/sqlx"

	"tracker/measure"
)

// A Pairing is two setups that are timed against each other on one machine.
type Pairing struct {
	Keys    [2]measure.Key
	Machine string
}

func (p Pairing) twin(side int) bool { return side == 1 && p.Keys[0] == p.Keys[1] }

// Rounds returns what is stored for a pairing, or for its reverse, by input.
func (s *Store) Rounds(p Pairing) (map[string][]measure.Round, error) {
	byInput := map[string][]measure.Round{}
	err := s.transact(func(tx *sqlx.Tx) error {
		for side, own := range p.Keys {
			var rows []struct {
				Input string `db:"input"`
				Round int    `db:"round"`
				measure.Sample
			}
			other := p.Keys[1-side]
			err := tx.Select(&rows, `SELECT input, round, wall_time_ns, task_clock_ns, max_rss FROM samples
				WHERE setup = `+setupID+` AND against = `+setupID+` AND twin = ? AND machine = ? ORDER BY input, round`,
				own.Toolchain, own.Invocation, own.Counter, other.Toolchain, other.Invocation, other.Counter, p.twin(side), p.Machine)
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
func (s *Store) SaveRound(p Pairing, input string, number int, round measure.Round) error {
	return s.transact(func(tx *sqlx.Tx) (err error) {
		var ids [2]int64
		for side, setup := range p.Keys {
			if ids[side], err = saveSetup(tx, setup); err != nil {
				return err
			}
		}
		for side, sample := range round {
			_, err := tx.Exec(`INSERT OR REPLACE INTO samples VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
				ids[side], ids[1-side], p.twin(side), p.Machine, input, number, sample.WallTime, sample.TaskClock, sample.MaxRSS)
			if err != nil {
				return err
			}
		}
		return nil
	})
}
