package toolchain

import (
	"context"

	"tracker/internal/git"
	"tracker/measure"
)

type repository struct{ dir string }

// log is git.Log in the form that the history stores.
func (r repository) log(ctx context.Context, selection ...string) (commits []measure.Commit, err error) {
	entries, err := git.Log(ctx, r.dir, selection...)
	for _, c := range entries {
		commits = append(commits, measure.Commit{
			Hash: c.Hash, Parent: c.Parent, Date: c.Date, Author: c.Author, Subject: c.Subject, Tag: c.Tag,
		})
	}
	return commits, err
}
