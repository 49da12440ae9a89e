package store

import (
	"fmt"
	"strings"

	"tracker/measure"

	"github.com/jmoiron/sqlx"
)

// editHistory is a transaction that starts a new edition if it changes a row.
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

// HistoryEdition returns a number that changes whenever the history does.
func (s *Store) HistoryEdition() (number int64, err error) {
	err = s.db.Get(&number, `SELECT number FROM history_edition`)
	return number, err
}

// Commit returns the commit with this full hash, or nil.
func (s *Store) Commit(hash string) (*measure.Commit, error) {
	return findRow[measure.Commit](s, `SELECT * FROM commits WHERE hash = ?`, hash)
}

// shortestHash is the fewest digits that git takes for a hash.
const shortestHash = 4

// CommitNamed returns the commit that a branch, a tag or the start of a hash stands for, or nil.
func (s *Store) CommitNamed(name string) (*measure.Commit, error) {
	named, err := findRow[measure.Commit](s, `SELECT * FROM commits WHERE hash = (SELECT tip FROM branches WHERE name = ?1)
		UNION ALL SELECT * FROM commits WHERE tag = ?1 AND tag != ''`, name)
	if named != nil || err != nil || len(name) < shortestHash {
		return named, err
	}
	var found []measure.Commit
	if err := s.db.Select(&found, `SELECT * FROM commits WHERE hash >= ?1 AND hash < ?1 || 'g' AND instr(hash, ?1) = 1 LIMIT 2`, strings.ToLower(name)); len(found) == 0 {
		return nil, err
	}
	if len(found) > 1 {
		return nil, &Ambiguous{name}
	}
	return &found[0], nil
}

// Ambiguous is the error for a hash that is too short.
type Ambiguous struct{ Prefix string }

func (a *Ambiguous) Error() string {
	return fmt.Sprintf("more than one commit starts with %s; give more of its hash", a.Prefix)
}

// OldestCommits returns some commits whose parents are not stored, the latest to be stored first.
func (s *Store) OldestCommits(limit int) (commits []measure.Commit, err error) {
	err = s.db.Select(&commits, `SELECT * FROM commits WHERE parent NOT IN (SELECT hash FROM commits) ORDER BY id DESC LIMIT ?`, limit)
	return commits, err
}

// SaveCommits takes in new commits, and of known ones a new tag, or a parent that a shallow clone hid.
func (s *Store) SaveCommits(commits []measure.Commit) error {
	return s.editHistory(func(tx *sqlx.Tx) error {
		save, err := tx.PrepareNamed(`INSERT INTO commits VALUES (NULL, :hash, :parent, :date_s, :author, :subject, :tag)
			ON CONFLICT DO UPDATE SET tag = excluded.tag, parent = max(parent, excluded.parent) WHERE tag != excluded.tag OR parent < excluded.parent`)
		for i := 0; i < len(commits) && err == nil; i++ {
			if _, err = save.Exec(commits[i]); err == nil && commits[i].Tag != "" {
				_, err = tx.NamedExec(`UPDATE commits SET tag = '' WHERE tag = :tag AND tag != '' AND hash != :hash`, commits[i])
			}
		}
		return err
	})
}

// A Branch leads to its newest stored commit.
type Branch struct {
	Name string `db:"name"`
	Tip  string `db:"tip"`
}

// Branches returns them all, those with the latest tips first.
func (s *Store) Branches() (branches []Branch, err error) {
	err = s.db.Select(&branches, `SELECT name, tip FROM branches JOIN commits ON hash = tip ORDER BY date_s DESC, id DESC, name`)
	return branches, err
}

// SaveBranches moves these branches, and leaves the others.
func (s *Store) SaveBranches(branches []Branch) error {
	return s.editHistory(func(tx *sqlx.Tx) (err error) {
		for i := 0; i < len(branches) && err == nil; i++ {
			_, err = tx.NamedExec(`INSERT INTO branches VALUES (:name, :tip) ON CONFLICT DO UPDATE SET tip = excluded.tip WHERE tip != excluded.tip`, branches[i])
		}
		return err
	})
}

// SaveFailedCommit keeps an earlier log if f has none, since gc may have removed the file.
func (s *Store) SaveFailedCommit(f measure.FailedCommit) error {
	return s.editHistory(func(tx *sqlx.Tx) error {
		_, err := tx.NamedExec(`INSERT INTO failed_commits VALUES (:commit_id, :pipeline, :reason, :log)
			ON CONFLICT DO UPDATE SET reason = excluded.reason, log = excluded.log WHERE excluded.log NOT IN ('', log)`, f)
		return err
	})
}
