// Package store keeps results in the data folder's SQLite database. Package cache manages
// the folder's other files. Several processes may use one folder at once.
//
// The schema is older than the names of the types:
//
//	setups, and columns named setup   measure.Key
//	configurations                    measure.SeriesKey
//	counts, summaries                 measure.Measurement; the views measurements and statistics show it whole
//	trials                            LayoutCount
//	step_effects                      measure.LayoutEffects
//	samples                           measure.Round, a row for each side
//	builds                            Product
//	benchmark_sums                    measure.Sums; the column stat is the metric
package store

import (
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"sync"

	"github.com/jmoiron/sqlx"
	_ "github.com/mattn/go-sqlite3" // the database driver

	"tracker/store/cache"
)

// Migrations run in the order of their names. A released one never changes.
//
//go:embed schema/*.sql
var migrations embed.FS

const databaseOptions = "_journal_mode=WAL&_synchronous=NORMAL&_busy_timeout=60000&_txlock=immediate&" +
	"_foreign_keys=on&_stmt_cache_size=64"

// CorporaDir holds the frozen corpora, which are never evicted.
const CorporaDir = "corpora"

// A Store is an open data folder. It is safe for concurrent use.
type Store struct {
	*cache.Folder
	db          *sqlx.DB
	symbols     symbolTable
	lastRead    sync.Map // the []loadedRow of each command
	unblockRuns func()   // if not nil, Close calls it
}

func newStore(dir string, readOnly bool) (s *Store, err error) {
	s = new(Store)
	s.Folder, err = cache.New(dir, readOnly, s)
	return s, err
}

// Open opens a data folder to read and write, and creates it if need be.
func Open(dir string) (*Store, error) {
	s, err := newStore(dir, false)
	if err != nil {
		return nil, err
	}
	err = s.Prepare(s.connectToWrite)
	if err == nil {
		return s, nil
	}
	s.Close()
	if cache.Remedy(err) != "" {
		return nil, fmt.Errorf("cannot use the data folder %s: %w", dir, err)
	}
	return nil, fmt.Errorf("cannot use the data folder %s: %w; fix that, or name another folder with --data", dir, err)
}

func (s *Store) connectToWrite() (err error) {
	if s.db, err = sqlx.Connect("sqlite3", s.address(databaseOptions)); err != nil {
		return err
	}
	s.db.SetMaxOpenConns(1)
	return s.transact(migrate)
}

func (s *Store) address(options string) string {
	return (&url.URL{Scheme: "file", Path: s.Path(cache.DatabaseName), RawQuery: options}).String()
}

// pendingMigrations returns the database's schema version, and the migrations that come after it.
func pendingMigrations(db sqlx.Queryer) (version int, pending []string, err error) {
	if err := sqlx.Get(db, &version, "PRAGMA user_version"); err != nil {
		return 0, nil, err
	}
	names, _ := fs.Glob(migrations, "schema/*.sql") // only a bad pattern fails
	if version > len(names) {
		return 0, nil, fmt.Errorf("its schema is version %d and this tracker knows up to %d, "+
			"so it needs a newer tracker", version, len(names))
	}
	return version, names[max(version, 0):], nil
}

func migrate(tx *sqlx.Tx) error {
	version, pending, err := pendingMigrations(tx)
	if err != nil {
		return err
	}
	for i, name := range pending {
		script, err := migrations.ReadFile(name)
		if err != nil {
			return err
		}
		if _, err := tx.Exec(fmt.Sprintf("%s\nPRAGMA user_version = %d", script, version+i+1)); err != nil {
			return err
		}
	}
	return nil
}

// Close closes the database and releases the folder.
func (s *Store) Close() (err error) {
	if s.db != nil {
		err = s.db.Close()
	}
	if s.unblockRuns != nil {
		s.unblockRuns()
	}
	return errors.Join(err, s.Folder.Close())
}

func (s *Store) transact(work func(*sqlx.Tx) error) error {
	tx, err := s.db.Beginx()
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if err := work(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// findRow returns the one row that query selects, or nil.
func findRow[Row any](s *Store, query string, args ...any) (*Row, error) {
	row, err := getRow[Row](s, query, args...)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return &row, nil
}

// getRow is findRow for a row that must exist.
func getRow[Row any](s *Store, query string, args ...any) (row Row, err error) {
	err = s.db.Get(&row, query, args...)
	return row, err
}

func selectRows[Row any](s *Store, query string, args ...any) (rows []Row, err error) {
	err = s.db.Select(&rows, query, args...)
	return rows, err
}

// scanRows scans each row of a query into columns, and calls visit. It is for large results and for maps.
func scanRows(db sqlx.Queryer, columns []any, visit func(), query string, args ...any) error {
	rows, err := db.Query(query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(columns...); err != nil {
			return err
		}
		visit()
	}
	return rows.Err()
}

// KnownHash, SaveHash and PinnedToolchains are the cache.Index.
func (s *Store) KnownHash(inode, state string) (*string, error) {
	return findRow[string](s, `SELECT hash FROM file_hashes WHERE inode = ? AND state = ?`, inode, state)
}

func (s *Store) SaveHash(inode, state, hash string) error {
	_, err := s.db.Exec(`INSERT OR REPLACE INTO file_hashes VALUES (?, ?, ?)`, inode, state, hash)
	return err
}

func (s *Store) PinnedToolchains() ([]string, error) {
	return selectRows[string](s, `SELECT fingerprint FROM snapshots`)
}
