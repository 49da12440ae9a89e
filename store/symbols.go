package store

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"tracker/measure"

	"github.com/jmoiron/sqlx"
)

// A symbolTable remembers the rows of symbols that this process has met. Rows never change.
type symbolTable struct {
	sync.Mutex
	ids  map[measure.Symbol]uint64
	byID map[uint64]measure.Symbol
}

// numbered turns functions into rows of a profile, and records new symbols.
func (s *Store) numbered(functions []measure.Function) ([]profileRow, error) {
	t := &s.symbols
	t.Lock()
	defer t.Unlock()
	rows := make([]profileRow, len(functions))
	var unknown []int
	for i, f := range functions {
		if rows[i] = (profileRow{t.ids[f.Symbol], f.Instructions, f.Calls, 1}); rows[i].symbol == 0 {
			unknown = append(unknown, i)
		}
	}
	if len(unknown) == 0 {
		return rows, nil
	}
	err := s.transact(func(tx *sqlx.Tx) error {
		find, findErr := tx.Prepare(`SELECT id FROM symbols WHERE code = ? AND name = ?`)
		insert, insertErr := tx.Prepare(`INSERT INTO symbols (code, name) VALUES (?, ?) RETURNING id`)
		if err := errors.Join(findErr, insertErr); err != nil {
			return err
		}
		for _, i := range unknown {
			code, name := int64(functions[i].Code), functions[i].Name
			err := find.QueryRow(code, name).Scan(&rows[i].symbol)
			if errors.Is(err, sql.ErrNoRows) {
				err = insert.QueryRow(code, name).Scan(&rows[i].symbol)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if t.ids == nil {
		t.ids = map[measure.Symbol]uint64{}
	}
	for _, i := range unknown {
		t.ids[functions[i].Symbol] = rows[i].symbol
	}
	return rows, nil
}

// maxRemembered bounds the symbols that a server keeps, at those of several builds.
const maxRemembered = 100_000

// named is the reverse of numbered.
func (s *Store) named(rows []profileRow) (measure.Profile, error) {
	t := &s.symbols
	t.Lock()
	defer t.Unlock()
	if t.byID == nil || len(t.byID) > maxRemembered {
		t.byID = map[uint64]measure.Symbol{}
	}
	profile := make(measure.Profile, len(rows))
	fill := func() (unknown []uint64) {
		for i, row := range rows {
			symbol, known := t.byID[row.symbol]
			if !known {
				unknown = append(unknown, row.symbol)
			}
			profile[i] = measure.FunctionCost{Function: measure.Function{Symbol: symbol, Instructions: row.instructions, Calls: row.entries}, Files: int(row.files)}
		}
		return unknown
	}
	if unknown := fill(); unknown != nil {
		if err := s.loadSymbols(unknown); err != nil {
			return nil, err
		}
		if fill() != nil {
			return nil, fmt.Errorf("%s does not belong with the database; delete that folder", s.Path(DetailsDir))
		}
	}
	return profile, nil
}

func (s *Store) loadSymbols(ids []uint64) error {
	list, err := json.Marshal(ids)
	if err != nil {
		return err
	}
	rows, err := s.db.Query(`SELECT id, name, code FROM symbols WHERE id IN (SELECT value FROM json_each(?))`, string(list))
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var id, code int64
		var name string
		if err := rows.Scan(&id, &name, &code); err != nil {
			return err
		}
		s.symbols.byID[uint64(id)] = measure.Symbol{Name: name, Code: uint64(code)}
	}
	return rows.Err()
}
