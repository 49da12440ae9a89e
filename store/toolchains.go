package store

// A Toolchain is what is known about one build of LLVM's tools.
type Toolchain struct {
	Fingerprint   string `db:"fingerprint"`
	Version       string `db:"version"`
	HasStatistics bool   `db:"has_statistics"`
}

// Toolchain returns the toolchain with this fingerprint, or nil.
func (s *Store) Toolchain(fingerprint string) (*Toolchain, error) {
	return findRow[Toolchain](s, `SELECT * FROM toolchains WHERE fingerprint = ?`, fingerprint)
}

// SaveToolchain records t.
func (s *Store) SaveToolchain(t Toolchain) error {
	_, err := s.db.NamedExec(`INSERT OR IGNORE INTO toolchains VALUES (:fingerprint, :version, :has_statistics)`, t)
	return err
}

// A Build is the outcome of building one state of a repository by one recipe.
type Build struct {
	Recipe    string  `db:"recipe"`
	Source    string  `db:"source"`
	Subject   string  `db:"subject"`
	Toolchain *string `db:"toolchain"` // a fingerprint; nil when the build failed
	Log       string  `db:"log"`       // relative to the data folder
}

// Build returns the last build of source by recipe, or nil.
func (s *Store) Build(recipe, source string) (*Build, error) {
	return findRow[Build](s, `SELECT * FROM builds WHERE recipe = ? AND source = ?`, recipe, source)
}

// SaveBuild records b in place of any earlier attempt.
func (s *Store) SaveBuild(b Build) error {
	_, err := s.db.NamedExec(`INSERT OR REPLACE INTO builds VALUES (:recipe, :source, :subject, :toolchain, :log)`, b)
	return err
}
