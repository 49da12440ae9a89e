package store

import "github.com/jmoiron/sqlx"

// A Tool is what probing one build of one of LLVM's tools showed.
type Tool struct {
	Fingerprint   string `db:"fingerprint"`
	Version       string `db:"version"`
	Vendor        string `db:"vendor"`
	Assertions    bool   `db:"assertions"`
	HasStatistics bool   `db:"has_statistics"`
	Arguments     string `db:"arguments"` // what it is always given first, separated by spaces
}

// Tool returns the tool with this fingerprint, or nil.
func (s *Store) Tool(fingerprint string) (*Tool, error) {
	return findRow[Tool](s, `SELECT * FROM tools WHERE fingerprint = ?`, fingerprint)
}

// SaveTool records t.
func (s *Store) SaveTool(t Tool) error {
	_, err := s.db.NamedExec(`INSERT OR IGNORE INTO tools VALUES (:fingerprint, :version, :vendor, :assertions, :has_statistics, :arguments)`, t)
	return err
}

// KnowsTarget reports whether SaveTarget was told of this tool and triple.
func (s *Store) KnowsTarget(tool, triple string) (bool, error) {
	row, err := findRow[string](s, `SELECT tool FROM tool_targets WHERE tool = ? AND triple = ?`, tool, triple)
	return row != nil, err
}

// SaveTarget records that the tool with this fingerprint compiles for triple.
func (s *Store) SaveTarget(tool, triple string) error {
	_, err := s.db.Exec(`INSERT OR IGNORE INTO tool_targets VALUES (?, ?)`, tool, triple)
	return err
}

// A SnapshotTool is one tool of a snapshot.
type SnapshotTool struct {
	Snapshot    string `db:"snapshot"`
	Tool        string `db:"tool"`
	Fingerprint string `db:"fingerprint"`
	Origin      string `db:"origin"`  // where it was copied from
	Taken       int64  `db:"taken_s"` // Unix time
}

// SnapshotTools returns the tools of all snapshots, the oldest first.
func (s *Store) SnapshotTools() (tools []SnapshotTool, err error) {
	err = s.db.Select(&tools, `SELECT * FROM snapshots ORDER BY taken_s, snapshot`)
	return tools, err
}

// SetSnapshot makes name stand for just these tools. With none, it is removed.
func (s *Store) SetSnapshot(name string, tools []SnapshotTool) error {
	return s.transact(func(tx *sqlx.Tx) error {
		if _, err := tx.Exec(`DELETE FROM snapshots WHERE snapshot = ?`, name); err != nil || len(tools) == 0 {
			return err
		}
		_, err := tx.NamedExec(`INSERT INTO snapshots VALUES (:snapshot, :tool, :fingerprint, :origin, :taken_s)`, tools)
		return err
	})
}
