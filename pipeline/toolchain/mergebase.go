package toolchain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"tracker/internal/git"
)

// MergeBase returns the commit at which a revision left a branch: the one
// named, or else the one that a pull request aims at, or else the default one.
func (p *Provider) MergeBase(ctx context.Context, branch, revision string) (Source, error) {
	to, err := p.Resolve(ctx, revision)
	if err != nil {
		return Source{}, err
	}
	if to.Commit == "" {
		return Source{}, fmt.Errorf("%s is not a revision, so it has no merge base; name the old side with --from", revision)
	}
	repo := repository{p.Repo}
	base, err := repo.baseBranch(ctx, branch)
	var hash string
	if err == nil {
		if hash, err = git.Run(ctx, p.Repo, "merge-base", base.Commit, to.Commit); err != nil {
			err = fmt.Errorf("%s and %s have no commit in common", base.Name, revision)
		}
	}
	if err != nil {
		if shallow, _ := git.Run(ctx, p.Repo, "rev-parse", "--is-shallow-repository"); shallow == "true" {
			return Source{}, fmt.Errorf("this clone is shallow, and %w; fetch the history with: git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*' "+
				"(in GitHub Actions give actions/checkout fetch-depth: 0, and in GitLab set GIT_DEPTH to 0)", err)
		}
		return Source{}, fmt.Errorf("%w; fetch the branch and name it with --base, or name the old side with --from", err)
	}
	if hash == to.id() {
		return Source{}, fmt.Errorf("%s has no commit that %s lacks, so there is nothing to judge; for the last commit give --from HEAD~1, and for uncommitted work --to worktree "+
			"(in a shallow clone of one branch, first run git fetch --unshallow)", revision, base.Name)
	}
	return repo.commit(ctx, hash)
}

// TargetBranch returns the branch that CI says the work will be merged into, or "".
func TargetBranch() string {
	return cmp.Or(os.Getenv("GITHUB_BASE_REF"), os.Getenv("CI_MERGE_REQUEST_TARGET_BRANCH_NAME"), os.Getenv("CI_DEFAULT_BRANCH"))
}

func (r repository) baseBranch(ctx context.Context, branch string) (Source, error) {
	branch = cmp.Or(branch, TargetBranch())
	// The remote's branch comes first: a local one may be stale, or hold the work itself.
	names, missing := []string{"origin/" + branch, branch}, fmt.Errorf("the branch %s is not in it", branch)
	if strings.HasPrefix(branch, "HEAD") {
		names = names[1:]
	}
	if branch == "" {
		names, missing = []string{"origin/HEAD", "origin/main", "origin/master", "main", "master"}, errors.New("it has no main or master branch")
	}
	for _, name := range names {
		if source, err := r.commit(ctx, name); err == nil {
			return source, nil
		}
	}
	return Source{}, fmt.Errorf("cannot find the merge base in the repository %s: %w", r.dir, missing)
}
