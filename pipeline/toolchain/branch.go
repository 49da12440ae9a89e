package toolchain

import (
	"context"
	"fmt"
	"strconv"

	"tracker/internal/git"
)

// Revision is Resolve for what must be a commit of the repository.
func (p *Provider) Revision(ctx context.Context, name string) (Source, error) {
	source, err := repository{p.Repo}.commit(ctx, name)
	if err != nil {
		return source, fmt.Errorf("%q is not a branch or a commit of the repository %s; check its spelling, fetch it, or name the repository with --repo", name, p.Repo)
	}
	return source, nil
}

// Descends reports whether a commit is old, or comes after it.
func (p *Provider) Descends(ctx context.Context, commit, old Source) bool {
	_, err := git.Run(ctx, p.Repo, "merge-base", "--is-ancestor", old.Commit, commit.Commit)
	return err == nil
}

// Since returns the first-parent commits from oldest to tip, both included.
func (p *Provider) Since(ctx context.Context, oldest, tip Source) ([]Source, error) {
	return repository{p.Repo}.list(ctx, "--first-parent", "--reverse", tip.Commit, "--not", oldest.Commit+"^@")
}

// Latest returns up to so many first-parent commits that end with tip, oldest first.
func (p *Provider) Latest(ctx context.Context, count int, tip Source) ([]Source, error) {
	return repository{p.Repo}.list(ctx, "--first-parent", "--reverse", "--max-count="+strconv.Itoa(count), tip.Commit)
}
