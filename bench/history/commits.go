package history

import (
	"context"
	"strconv"
	"strings"

	"tracker/internal/git"
	"tracker/measure"
	"tracker/pipeline/toolchain"
	"tracker/store"
)

const (
	maxRoots    = 8   // how many unrelated histories are searched for a common ancestor
	maxBranches = 200 // the most recent ones
)

// AddCommit stores a commit, with the first parents that join it to those already stored.
func (r Recorder) AddCommit(ctx context.Context, source toolchain.Source) (*measure.Commit, error) {
	hash := source.Commit
	known, err := r.Data.Commit(hash)
	if known != nil && known.HasStableName(source.Name) || err != nil {
		return known, err
	}
	commits, err := r.log(ctx, "--max-count=1", hash)
	if err != nil {
		return nil, err
	}
	if parent, err := r.Data.Commit(commits[0].Parent); err != nil {
		return nil, err
	} else if parent == nil && (known == nil || known.Parent != commits[0].Parent) {
		connecting, err := r.connecting(ctx, hash)
		if err != nil {
			return nil, err
		}
		commits = append(connecting, commits...)
	}
	if err := r.Data.SaveCommits(commits); err != nil {
		return nil, err
	}
	return r.Data.Commit(hash)
}

// connecting returns the first-parent commits that link a commit to the stored ones.
func (r Recorder) connecting(ctx context.Context, hash string) (commits []measure.Commit, err error) {
	oldest, err := r.Data.OldestCommits(maxRoots)
	if err != nil {
		return nil, err
	}
	for _, old := range oldest {
		// The old commit may belong to another repository, or have been pruned from this one.
		base, err := git.Run(ctx, r.Toolchains.Repo, "merge-base", hash, old.Hash)
		if err != nil {
			continue
		}
		between, err := r.log(ctx, "--first-parent", "--reverse", hash, old.Hash, "--not", base+"^@")
		if err != nil {
			return nil, err
		}
		commits = append(commits, between...)
	}
	return commits, ctx.Err()
}

// AddBranches stores where the local branches, the remotes' main
// branches and the named one each meet the stored commits.
func (r Recorder) AddBranches(ctx context.Context, named string) error {
	refs, err := git.Run(ctx, r.Toolchains.Repo, "for-each-ref", "--format=%(objectname) %(refname:lstrip=2)",
		"--sort=-committerdate", "--count="+strconv.Itoa(maxBranches),
		"refs/heads", "refs/remotes/*/main", "refs/remotes/*/master", "refs/remotes/"+named)
	if err != nil {
		return err
	}
	var heads, branches []store.Branch
	for line := range strings.Lines(refs) {
		tip, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		heads = append(heads, store.Branch{Name: name, Tip: tip})
	}
	parents, err := r.unstoredParents(ctx, heads)
	if err != nil {
		return err
	}
	for _, branch := range heads {
		for ; branch.Tip != ""; branch.Tip = parents[branch.Tip] {
			if known, err := r.Data.Commit(branch.Tip); err != nil {
				return err
			} else if known != nil {
				branches = append(branches, branch)
				break
			}
		}
	}
	return r.Data.SaveBranches(branches)
}

// unstoredParents maps commits to their first parents, from the heads back to commits that are stored.
func (r Recorder) unstoredParents(ctx context.Context, heads []store.Branch) (map[string]string, error) {
	oldest, err := r.Data.OldestCommits(maxRoots)
	if err != nil {
		return nil, err
	}
	stored, err := r.Data.Branches()
	if err != nil || len(heads) == 0 {
		return nil, err
	}
	args := []string{"rev-list", "--first-parent", "--parents", "--ignore-missing"}
	for _, head := range heads {
		args = append(args, head.Tip)
	}
	for _, old := range oldest {
		args = append(args, "^"+old.Hash)
	}
	for _, branch := range stored[:min(len(stored), maxBranches)] {
		args = append(args, "^"+branch.Tip)
	}
	listing, err := git.Run(ctx, r.Toolchains.Repo, append(args, "--")...)
	parents := map[string]string{}
	for line := range strings.Lines(listing) {
		if hashes := strings.Fields(line); len(hashes) > 1 {
			parents[hashes[0]] = hashes[1]
		}
	}
	return parents, err
}

func (r Recorder) log(ctx context.Context, selection ...string) (commits []measure.Commit, err error) {
	logged, err := git.Log(ctx, r.Toolchains.Repo, selection...)
	for _, c := range logged {
		commits = append(commits, measure.Commit{
			Hash: c.Hash, Parent: c.Parent, Date: c.Date, Author: c.Author, Subject: c.Subject, Tag: c.Tag,
		})
	}
	return commits, err
}
