package toolchain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"

	"tracker/internal/git"
	"tracker/measure"
)

// repo returns the user's repository, with the objects of Worktree in view.
func (p *Provider) repo() git.Repo {
	return git.Repo{Dir: p.Repo, ExtraObjects: p.Data.Path("uncommitted")}
}

// commit returns the source for a revision, under the name given.
func (p *Provider) commit(ctx context.Context, revision string) (Source, error) {
	hash, err := git.RevParse(ctx, p.Repo, revision+"^{commit}")
	if err != nil {
		return Source{}, err
	}
	commits, err := git.Log(ctx, p.Repo, "--max-count=1", hash)
	if err != nil {
		return Source{}, err
	}
	return Source{Name: revision, Commit: hash, Subject: commits[0].Subject}, nil
}

// firstParents returns the selected first-parent commits, oldest first, each named by its tag or its short hash.
func (p *Provider) firstParents(ctx context.Context, selection ...string) (sources []Source, err error) {
	commits, err := git.Log(ctx, p.Repo, append([]string{"--first-parent", "--reverse"}, selection...)...)
	for _, c := range commits {
		name := measure.Commit{Hash: c.Hash, Tag: c.Tag}.Name()
		sources = append(sources, Source{Name: name, Commit: c.Hash, Subject: c.Subject})
	}
	return sources, err
}

// Revision is Resolve for a name that must be a commit of the repository.
func (p *Provider) Revision(ctx context.Context, name string) (Source, error) {
	source, err := p.commit(ctx, name)
	if err != nil {
		return source, fmt.Errorf("%q is not a branch or a commit of the repository %s; "+
			"check its spelling, fetch it, or name the repository with --repo", name, p.Repo)
	}
	return source, nil
}

// Descends reports whether commit is old, or a descendant of old.
func (p *Provider) Descends(ctx context.Context, commit, old Source) bool {
	return git.IsAncestor(ctx, p.Repo, old.Commit, commit.Commit)
}

// Between returns the first-parent commits strictly between two sources, oldest first.
func (p *Provider) Between(ctx context.Context, from, to Source) ([]Source, error) {
	if !from.Committed() || to.Commit == "" {
		return nil, errors.New("--each walks through commits, so it needs a git revision on both sides; " +
			"leave it out to compare paths or releases")
	}
	if !p.Descends(ctx, to, from) {
		return nil, fmt.Errorf("--each needs %s to be an ancestor of %s; swap them, or start from their merge base",
			from.Name, to.Name)
	}
	commits, err := p.firstParents(ctx, from.Commit+".."+to.Commit)
	if len(commits) > 0 && to.Committed() {
		commits = commits[:len(commits)-1]
	}
	return commits, err
}

// Since returns the first-parent commits from oldest to tip, both included.
func (p *Provider) Since(ctx context.Context, oldest, tip Source) ([]Source, error) {
	return p.firstParents(ctx, tip.Commit, "--not", oldest.Commit+"^@")
}

// Latest returns up to count first-parent commits that end with tip, oldest first.
func (p *Provider) Latest(ctx context.Context, count int, tip Source) ([]Source, error) {
	return p.firstParents(ctx, "--max-count="+strconv.Itoa(count), tip.Commit)
}

// MergeBase returns the merge base of a revision and a branch.
// An empty branch stands for TargetBranch, or else for the default branch.
func (p *Provider) MergeBase(ctx context.Context, branch, revision string) (Source, error) {
	to, err := p.Resolve(ctx, revision)
	if err != nil {
		return Source{}, err
	}
	if to.Commit == "" {
		return Source{}, fmt.Errorf("%s is not a revision, so it has no merge base; name the old side with --from",
			revision)
	}
	ref, tip, err := git.FindBranch(ctx, p.Repo, cmp.Or(branch, TargetBranch()))
	if err != nil {
		err = fmt.Errorf("cannot find the merge base in the repository %s: %w", p.Repo, err)
		return Source{}, p.adviseFetch(ctx, err)
	}
	hash, err := git.Run(ctx, p.Repo, "merge-base", tip, to.Commit)
	if err != nil {
		return Source{}, p.adviseFetch(ctx, fmt.Errorf("%s and %s have no commit in common", ref, revision))
	}
	if hash == to.id() {
		return Source{}, fmt.Errorf("%s has no commit that %s lacks, so there is nothing to judge; "+
			"for the last commit give --from HEAD~1, and for uncommitted work --to worktree "+
			"(in a shallow clone of one branch, first run git fetch --unshallow)", revision, ref)
	}
	return p.commit(ctx, hash)
}

func (p *Provider) adviseFetch(ctx context.Context, err error) error {
	if git.IsShallow(ctx, p.Repo) {
		return fmt.Errorf("this clone is shallow, and %w; fetch the history with: "+
			"git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*' "+
			"(in GitHub Actions give actions/checkout fetch-depth: 0, and in GitLab set GIT_DEPTH to 0)", err)
	}
	return fmt.Errorf("%w; fetch the branch and name it with --base, or name the old side with --from", err)
}

// TargetBranch returns the branch that CI says the work will be merged into, or "".
func TargetBranch() string {
	return cmp.Or(os.Getenv("GITHUB_BASE_REF"), os.Getenv("CI_MERGE_REQUEST_TARGET_BRANCH_NAME"),
		os.Getenv("CI_DEFAULT_BRANCH"))
}

// Top is git.Top for the repository.
func (p *Provider) Top(ctx context.Context) (top, here string, err error) {
	return git.Top(ctx, p.Repo)
}

// Tracked looks up a path in a revision, following symbolic links. A missing path gives fs.ErrNotExist.
func (p *Provider) Tracked(ctx context.Context, source Source, path string) (git.Entry, error) {
	entry, err := p.repo().Stat(ctx, source.treeName(), path)
	if err != nil && err != fs.ErrNotExist {
		err = fmt.Errorf("cannot read %s in %s: %w", path, source.Name, err)
	}
	return entry, err
}

// Content reads a file that Tracked found.
func (p *Provider) Content(ctx context.Context, file git.Entry) ([]byte, error) {
	return p.repo().ReadBlob(ctx, file.Object)
}

// Extract copies a file or folder that Tracked found to a new path in the data folder's scratch space.
func (p *Provider) Extract(ctx context.Context, file git.Entry, target string) error {
	if !file.IsDir {
		content, err := p.Content(ctx, file)
		if err != nil {
			return err
		}
		return os.WriteFile(target, content, 0o666)
	}
	scratch, err := p.Data.TempDir()
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	return p.repo().ExtractTree(ctx, scratch, file.Object, target)
}

// Changes lists the paths that differ between two revisions.
func (p *Provider) Changes(ctx context.Context, from, to Source) ([]git.Change, error) {
	return p.repo().Diff(ctx, from.treeName(), to.treeName())
}
