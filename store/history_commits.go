package store

import (
	"fmt"
	"strings"

	"github.com/jmoiron/sqlx"

	"tracker/measure"
)

// editHistory is a transaction that increments HistoryEdition if it changes a row.
func (s *Store) editHistory(work func(*sqlx.Tx) error) error {
	return s.transact(func(tx *sqlx.Tx) error {
		var before int64
		if err := tx.Get(&before, `SELECT total_changes()`); err != nil {
			return err
		}
		if err := work(tx); err != nil {
			return err
		}
		_, err := tx.Exec(`UPDATE history_edition SET number = number + 1 WHERE total_changes() > ?`, before)
		return err
	})
}

// HistoryVersion returns a number that changes whenever the history does.
func (s *Store) HistoryVersion() (int64, error) {
	return getRow[int64](s, `SELECT number FROM history_edition`)
}

// Commit returns the commit with this full hash, or nil.
func (s *Store) Commit(hash string) (*measure.Commit, error) {
	return findRow[measure.Commit](s, `SELECT * FROM commits WHERE hash = ?`, hash)
}

// shortestHash is the fewest digits that git takes for a hash.
const shortestHash = 4

// CommitNamed returns the commit that a branch, a tag or a prefix of a hash names, or nil.
func (s *Store) CommitNamed(name string) (*measure.Commit, error) {
	const byName = `SELECT * FROM commits WHERE hash = (SELECT tip FROM branches WHERE name = ?1)
		UNION ALL SELECT * FROM commits WHERE tag = ?1 AND tag != ''`
	named, err := findRow[measure.Commit](s, byName, name)
	if named != nil || err != nil || len(name) < shortestHash {
		return named, err
	}
	const byPrefix = `SELECT * FROM commits WHERE hash >= ?1 AND hash < ?1 || 'g' AND instr(hash, ?1) = 1 LIMIT 2`
	found, err := selectRows[measure.Commit](s, byPrefix, strings.ToLower(name))
	if len(found) == 0 {
		return nil, err
	}
	if len(found) > 1 {
		return nil, &AmbiguousError{name}
	}
	return &found[0], nil
}

// AmbiguousError is the error for a prefix that several commits' hashes share.
type AmbiguousError struct{ Prefix string }

func (a *AmbiguousError) Error() string {
	return fmt.Sprintf("more than one commit starts with %s; give more of its hash", a.Prefix)
}

// LatestCommit returns the commit with the latest date, or nil.
func (s *Store) LatestCommit() (*measure.Commit, error) {
	return findRow[measure.Commit](s, `SELECT * FROM commits ORDER BY date_s DESC, id DESC LIMIT 1`)
}

// OldestCommits returns commits whose parents are not stored, the most recently stored first.
func (s *Store) OldestCommits(limit int) ([]measure.Commit, error) {
	return selectRows[measure.Commit](s, `SELECT * FROM commits WHERE parent NOT IN (SELECT hash FROM commits)
		ORDER BY id DESC LIMIT ?`, limit)
}

// FirstParentHistory follows first parents from tip, and returns up to limit commits that were measured or failed.
// A negative limit means all.
func (s *Store) FirstParentHistory(tip string, limit int) ([]measure.LineCommit, error) {
	return selectRows[measure.LineCommit](s, `WITH RECURSIVE line AS (
			SELECT *, 0 AS depth FROM commits WHERE hash = ?
			UNION ALL SELECT commits.*, depth + 1 FROM line JOIN commits ON commits.hash = line.parent)
		SELECT * FROM line WHERE EXISTS (SELECT 1 FROM points WHERE commit_id = line.id)
			OR EXISTS (SELECT 1 FROM failed_commits WHERE commit_id = line.id) LIMIT ?`, tip, limit)
}

// SaveCommits adds new commits. For a known commit it updates the tag, and a parent that a shallow clone hid.
func (s *Store) SaveCommits(commits []measure.Commit) error {
	return s.editHistory(func(tx *sqlx.Tx) error {
		save, err := tx.PrepareNamed(`INSERT INTO commits
			VALUES (NULL, :hash, :parent, :date_s, :author, :subject, :tag)
			ON CONFLICT DO UPDATE SET tag = excluded.tag, parent = max(parent, excluded.parent)
			WHERE tag != excluded.tag OR parent < excluded.parent`)
		if err != nil {
			return err
		}
		for _, c := range commits {
			_, err := save.Exec(c)
			if err == nil && c.Tag != "" {
				_, err = tx.NamedExec(`UPDATE commits SET tag = '' WHERE tag = :tag AND tag != '' AND hash != :hash`, c)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

type Branch struct {
	Name string `db:"name"`
	Tip  string `db:"tip"` // its newest stored commit
}

// Branches returns the branch with the latest tip first.
func (s *Store) Branches() ([]Branch, error) {
	return selectRows[Branch](s, `SELECT name, tip FROM branches JOIN commits ON hash = tip
		ORDER BY date_s DESC, id DESC, name`)
}

// SaveBranches adds or moves these branches, and leaves the others.
func (s *Store) SaveBranches(branches []Branch) error {
	return s.editHistory(func(tx *sqlx.Tx) error {
		for _, branch := range branches {
			_, err := tx.NamedExec(`INSERT INTO branches VALUES (:name, :tip)
				ON CONFLICT DO UPDATE SET tip = excluded.tip WHERE tip != excluded.tip`, branch)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Store) FailedCommits() ([]measure.FailedCommit, error) {
	return selectRows[measure.FailedCommit](s, `SELECT * FROM failed_commits`)
}

// SaveFailedCommit keeps an earlier log if f has none, since gc may have removed the file.
func (s *Store) SaveFailedCommit(f measure.FailedCommit) error {
	return s.editHistory(func(tx *sqlx.Tx) error {
		_, err := tx.NamedExec(`INSERT INTO failed_commits VALUES (:commit_id, :pipeline, :reason, :log)
			ON CONFLICT DO UPDATE SET reason = excluded.reason, log = excluded.log
			WHERE excluded.log NOT IN ('', log)`, f)
		return err
	})
}
