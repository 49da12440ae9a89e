package store

// A Module is what reading one valid bitcode file showed.
type Module struct {
	Bitcode        string `db:"bitcode"` // the hash of the file
	Reader         string `db:"reader"`  // releases upgrade and print IR differently
	IRInstructions int64  `db:"ir_instructions"`
	TextHash       string `db:"text_hash"`
	Triple         string `db:"triple"`
	Problem        string `db:"problem"` // why its counts would mislead
}

// Module returns what reader saw in the file with the hash bitcode, or nil.
func (s *Store) Module(bitcode, reader string) (*Module, error) {
	return findRow[Module](s, `SELECT * FROM modules WHERE bitcode = ? AND reader = ?`, bitcode, reader)
}

// SaveModule records m.
func (s *Store) SaveModule(m Module) error {
	_, err := s.db.NamedExec(`INSERT OR IGNORE INTO modules VALUES (:bitcode, :reader, :ir_instructions, :text_hash, :triple, :problem)`, m)
	return err
}
