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

// A Build is one state of a repository, or one release, made by one recipe.
type Build struct {
	Recipe  string `db:"recipe"`
	Source  string `db:"source"`
	Subject string `db:"subject"`
}

// Product returns the fingerprint of a tool or plugin that b gave, or nil.
func (s *Store) Product(b Build, name string) (*string, error) {
	return findRow[string](s, `SELECT fingerprint FROM builds WHERE recipe = ? AND source = ? AND product = ?`, b.Recipe, b.Source, name)
}

// SaveProduct records a tool or plugin that b gave, in place of an earlier one.
func (s *Store) SaveProduct(b Build, name, fingerprint string) error {
	_, err := s.db.Exec(`INSERT OR REPLACE INTO builds VALUES (?, ?, ?, ?, ?)`, b.Recipe, b.Source, name, b.Subject, fingerprint)
	return err
}

// A FailedBuild is an attempt that did not give all the products asked of it.
type FailedBuild struct {
	Build
	Products string `db:"products"`
	Reason   string `db:"reason"` // empty when the build command failed
	Log      string `db:"log"`    // relative to the data folder
}

// FailedBuild returns the failure of b to give these products, or nil.
func (s *Store) FailedBuild(b Build, products string) (*FailedBuild, error) {
	return findRow[FailedBuild](s, `SELECT * FROM failed_builds WHERE recipe = ? AND source = ? AND products = ?`, b.Recipe, b.Source, products)
}

// SaveFailedBuild records f in place of any earlier attempt.
func (s *Store) SaveFailedBuild(f FailedBuild) error {
	_, err := s.db.NamedExec(`INSERT OR REPLACE INTO failed_builds VALUES (:recipe, :source, :subject, :products, :reason, :log)`, f)
	return err
}

// ForgetFailedBuild is for when a second attempt has succeeded.
func (s *Store) ForgetFailedBuild(b Build, products string) error {
	_, err := s.db.Exec(`DELETE FROM failed_builds WHERE recipe = ? AND source = ? AND products = ?`, b.Recipe, b.Source, products)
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
