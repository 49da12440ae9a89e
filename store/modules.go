package store

import (
	"github.com/jmoiron/sqlx"

	"tracker/measure"
)

// mostModules bounds a table that only saves time. Where bitcode names its revision, each commit adds all its outputs.
const mostModules = 100_000

// A Module is what reading one valid bitcode file showed.
type Module struct {
	Bitcode        string          `db:"bitcode"` // the hash of the file
	Reader         string          `db:"reader"`  // releases upgrade and print IR differently
	IRInstructions int64           `db:"ir_instructions"`
	Definitions    int64           `db:"definitions"`
	TextHash       string          `db:"text_hash"`
	Triple         string          `db:"triple"`
	Problem        string          `db:"problem"` // why its counts would mislead
	Opcodes        measure.Opcodes `db:"opcodes"`
}

func saveOpcodes(tx *sqlx.Tx, textHash string, opcodes measure.Opcodes) error {
	_, err := tx.Exec(`INSERT OR IGNORE INTO opcodes VALUES (?, ?)`, textHash, opcodes)
	return err
}

// Module returns what reader saw in the file with the hash bitcode, or nil.
func (s *Store) Module(bitcode, reader string) (*Module, error) {
	return findRow[Module](s, `SELECT m.*, counts AS opcodes FROM modules m
		JOIN opcodes USING (text_hash) WHERE bitcode = ? AND reader = ?`, bitcode, reader)
}

func (s *Store) SaveModule(m Module) error {
	return s.transact(func(tx *sqlx.Tx) error {
		_, err := tx.NamedExec(`INSERT OR IGNORE INTO modules
			VALUES (:bitcode, :reader, :ir_instructions, :text_hash, :triple, :problem, :definitions)`, m)
		if err != nil {
			return err
		}
		_, err = tx.Exec(`DELETE FROM modules WHERE rowid <= (SELECT max(rowid) FROM modules) - ?`, mostModules)
		if err != nil {
			return err
		}
		return saveOpcodes(tx, m.TextHash, m.Opcodes)
	})
}
