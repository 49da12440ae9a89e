package store

import "time"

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

// SaveProduct records p in place of an earlier one.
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

// SaveFailedBuild records f in place of any earlier attempt.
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

// FirstEnvironment returns the environment that was first given here for a recipe, which may be this one.
func (s *Store) FirstEnvironment(recipe, environment string) (string, error) {
	first, err := findRow[string](s, `SELECT environment FROM first_environments WHERE recipe = ?`, recipe)
	if err != nil {
		return "", err
	}
	if first != nil {
		return *first, nil
	}
	if s.readOnly {
		return environment, nil
	}
	if _, err := s.db.Exec(`INSERT OR IGNORE INTO first_environments VALUES (?, ?)`, recipe, environment); err != nil {
		return "", err
	}
	return s.FirstEnvironment(recipe, environment)
}
