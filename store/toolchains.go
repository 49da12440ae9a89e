package store

import (
	"time"

	"github.com/jmoiron/sqlx"
)

// A Tool is what probing one build of one of LLVM's tools showed.
type Tool struct {
	Fingerprint   string `db:"fingerprint"`
	Version       string `db:"version"`
	Vendor        string `db:"vendor"`
	Assertions    bool   `db:"assertions"`
	HasStatistics bool   `db:"has_statistics"`
	Arguments     string `db:"arguments"` // passed before all others; separated by spaces
}

// Tool returns the tool with this fingerprint, or nil.
func (s *Store) Tool(fingerprint string) (*Tool, error) {
	return findRow[Tool](s, `SELECT * FROM tools WHERE fingerprint = ?`, fingerprint)
}

func (s *Store) SaveTool(t Tool) error {
	_, err := s.db.NamedExec(`INSERT OR IGNORE INTO tools
		VALUES (:fingerprint, :version, :vendor, :assertions, :has_statistics, :arguments)`, t)
	return err
}

// KnowsTarget reports whether the tool with this fingerprint is known to compile for triple.
func (s *Store) KnowsTarget(tool, triple string) (bool, error) {
	return getRow[bool](s, `SELECT EXISTS (SELECT 1 FROM tool_targets WHERE tool = ? AND triple = ?)`, tool, triple)
}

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
func (s *Store) SnapshotTools() ([]SnapshotTool, error) {
	return selectRows[SnapshotTool](s, `SELECT * FROM snapshots ORDER BY taken_s, snapshot`)
}

// SetSnapshot replaces a snapshot's tools. A snapshot with no tools is removed.
func (s *Store) SetSnapshot(name string, tools []SnapshotTool) error {
	return s.transact(func(tx *sqlx.Tx) error {
		if _, err := tx.Exec(`DELETE FROM snapshots WHERE snapshot = ?`, name); err != nil || len(tools) == 0 {
			return err
		}
		_, err := tx.NamedExec(`INSERT INTO snapshots
			VALUES (:snapshot, :tool, :fingerprint, :origin, :taken_s)`, tools)
		return err
	})
}

// A Build is one state of a repository, or one release, made by one recipe.
type Build struct {
	Recipe  string `db:"recipe"`
	Source  string `db:"source"`
	Subject string `db:"subject"`

	// These are hashes of what the build saw of its machine, or empty if that is not known.
	Environment string `db:"environment"`
	SearchPath  string `db:"search_path"`
	Built       int64  `db:"built_ns"` // Unix time
}

// A Product is a tool or a plugin that a build gave.
type Product struct {
	Build
	Name        string `db:"product"`
	Fingerprint string `db:"fingerprint"`
}

// Product returns the latest product of this name from b's recipe and source, or nil.
func (s *Store) Product(b Build, name string) (*Product, error) {
	const query = `SELECT * FROM builds WHERE recipe = ? AND source = ? AND product = ?`
	return findRow[Product](s, query, b.Recipe, b.Source, name)
}

func (s *Store) SaveProduct(p Product) error {
	_, err := s.db.NamedExec(`INSERT OR REPLACE INTO builds
		VALUES (:recipe, :source, :product, :subject, :fingerprint, :environment, :search_path, :built_ns)`, p)
	return err
}

// ForgetProducts removes the products of b's recipe and source that were built before a time.
func (s *Store) ForgetProducts(b Build, before time.Time) error {
	const query = `DELETE FROM builds WHERE recipe = ? AND source = ? AND built_ns < ?`
	_, err := s.db.Exec(query, b.Recipe, b.Source, before.UnixNano())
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
	const query = `SELECT * FROM failed_builds WHERE recipe = ? AND source = ? AND products = ?`
	return findRow[FailedBuild](s, query, b.Recipe, b.Source, products)
}

func (s *Store) SaveFailedBuild(f FailedBuild) error {
	_, err := s.db.NamedExec(`INSERT OR REPLACE INTO failed_builds
		VALUES (:recipe, :source, :subject, :products, :reason, :log, :environment, :search_path, :built_ns)`, f)
	return err
}

// ForgetFailedBuild is for when a later attempt has succeeded.
func (s *Store) ForgetFailedBuild(b Build, products string) error {
	const query = `DELETE FROM failed_builds WHERE recipe = ? AND source = ? AND products = ?`
	_, err := s.db.Exec(query, b.Recipe, b.Source, products)
	return err
}

// FirstEnvironment returns the first environment that was seen for a recipe. If there is none, it records this one.
func (s *Store) FirstEnvironment(recipe, environment string) (string, error) {
	first, err := findRow[string](s, `SELECT environment FROM first_environments WHERE recipe = ?`, recipe)
	if err != nil {
		return "", err
	}
	if first != nil {
		return *first, nil
	}
	if s.ReadOnly() {
		return environment, nil
	}
	if _, err := s.db.Exec(`INSERT OR IGNORE INTO first_environments VALUES (?, ?)`, recipe, environment); err != nil {
		return "", err
	}
	return s.FirstEnvironment(recipe, environment)
}
