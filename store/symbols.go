package store

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/jmoiron/sqlx"

	"tracker/measure"
	"tracker/store/cache"
)

// maxCachedSymbols bounds the memory of a server, or of a run over many commits. It is enough for several builds.
const maxCachedSymbols = 100_000

// A symbolTable caches rows of the table symbols, which never change.
type symbolTable struct {
	sync.RWMutex
	bySymbol map[measure.Symbol]*symbolEntry
	byID     map[uint64]measure.Symbol
}

type symbolEntry struct {
	measure.Symbol
	id   uint64
	next *symbolEntry // in the last profile that had this one
}

// makeRoom empties a table that is full.
func (t *symbolTable) makeRoom() {
	if t.byID == nil || len(t.byID) > maxCachedSymbols {
		t.bySymbol, t.byID = map[measure.Symbol]*symbolEntry{}, map[uint64]measure.Symbol{}
	}
}

func (t *symbolTable) add(id uint64, symbol measure.Symbol) {
	if _, known := t.byID[id]; !known {
		t.bySymbol[symbol], t.byID[id] = &symbolEntry{Symbol: symbol, id: id}, symbol
	}
}

// number gives rows the ids of their functions, and returns the symbols that are not cached.
func (t *symbolTable) number(rows []profileRow, functions []measure.Function) (unknown []measure.Symbol) {
	previous := new(symbolEntry)
	for i, f := range functions {
		// A tool's functions always come in one order, so trying the next first saves hashing most names.
		entry := previous.next
		if entry == nil || entry.Symbol != f.Symbol {
			entry = t.bySymbol[f.Symbol]
		}
		if entry == nil {
			unknown = append(unknown, f.Symbol)
			continue
		}
		rows[i] = profileRow{entry.id, f.Instructions, f.Calls, 1}
		previous.next, previous = entry, entry
	}
	return unknown
}

// load caches the symbols that have one of some values in a column.
func (t *symbolTable) load(db sqlx.Queryer, column string, values []int64) error {
	var id, code int64
	var name string
	add := func() { t.add(uint64(id), measure.Symbol{Name: name, Code: uint64(code)}) }
	return scanRows(db, []any{&id, &name, &code}, add,
		`SELECT id, name, code FROM symbols WHERE `+column+` IN (SELECT value FROM json_each(?))`, toJSON(values))
}

// toRows turns functions into rows of a profile, and records new symbols.
func (s *Store) toRows(functions []measure.Function) ([]profileRow, error) {
	t := &s.symbols
	rows := make([]profileRow, len(functions))
	t.Lock()
	defer t.Unlock()
	t.makeRoom()
	unknown := t.number(rows, functions)
	if unknown == nil {
		return rows, nil
	}
	if err := s.transact(func(tx *sqlx.Tx) error { return t.save(tx, unknown) }); err != nil {
		t.bySymbol, t.byID = nil, nil // they may hold ids that were not committed
		return nil, err
	}
	t.number(rows, functions)
	return rows, nil
}

// save caches some symbols, and stores those that are new. The transaction keeps other processes from adding them too.
func (t *symbolTable) save(tx *sqlx.Tx, symbols []measure.Symbol) error {
	codes := make([]int64, len(symbols))
	for i, symbol := range symbols {
		codes[i] = int64(symbol.Code)
	}
	if err := t.load(tx, "code", codes); err != nil {
		return err
	}
	var id uint64
	if err := tx.Get(&id, `SELECT coalesce(max(id), 0) FROM symbols`); err != nil {
		return err
	}
	var values []any
	for _, symbol := range symbols {
		if t.bySymbol[symbol] == nil {
			id++
			t.add(id, symbol)
			values = append(values, int64(id), symbol.Name, int64(symbol.Code))
		}
	}
	const columns, rowsAtOnce = 3, 50
	for some := range slices.Chunk(values, columns*rowsAtOnce) {
		insert := `INSERT INTO symbols VALUES (?, ?, ?)` + strings.Repeat(`, (?, ?, ?)`, len(some)/columns-1)
		if _, err := tx.Exec(insert, some...); err != nil {
			return err
		}
	}
	return nil
}

// toProfile is the reverse of toRows. It reuses the memory of profile.
func (s *Store) toProfile(profile measure.Profile, rows []profileRow) (measure.Profile, error) {
	t := &s.symbols
	profile = slices.Grow(profile[:0], len(rows))[:len(rows)]
	fill := func() (unknown []int64) {
		for i, row := range rows {
			symbol, known := t.byID[row.symbol]
			if !known {
				unknown = append(unknown, int64(row.symbol))
			}
			function := measure.Function{Symbol: symbol, Instructions: row.instructions, Calls: row.calls}
			profile[i] = measure.FunctionCost{Function: function, Files: int(row.files)}
		}
		return unknown
	}
	t.RLock()
	unknown := fill()
	t.RUnlock()
	if unknown == nil {
		return profile, nil
	}
	t.Lock()
	defer t.Unlock()
	t.makeRoom()
	if err := t.load(s.db, "id", fill()); err != nil {
		return nil, err
	}
	if fill() != nil {
		return nil, fmt.Errorf("%s does not belong with the database; delete that folder", s.Path(cache.DetailsDir))
	}
	return profile, nil
}
