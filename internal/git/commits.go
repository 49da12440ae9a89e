package git

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Commit is an entry of git log.
type Commit struct {
	Hash, Parent         string // Parent is the first parent
	Date                 int64  // the committer's, in Unix time
	Author, Subject, Tag string
}

// Log returns the commits that git log selects with these arguments.
func Log(ctx context.Context, dir string, selection ...string) (commits []Commit, err error) {
	args := []string{"log", "--no-show-signature", "--encoding=UTF-8", "--decorate=short", "--decorate-refs=refs/tags",
		"--format=%H%x00%P%x00%ct%x00%an%x00%D%x00%s"}
	listing, err := Run(ctx, dir, slices.Concat(args, selection, []string{"--"})...)
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(listing) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), "\x00", 6)
		c := Commit{Hash: fields[0], Author: fields[3], Subject: fields[5]}
		c.Parent, _, _ = strings.Cut(fields[1], " ")
		c.Date, _ = strconv.ParseInt(fields[2], 10, 64) // git prints nothing for a malformed date
		// A shallow clone adds a decoration of its own.
		if _, tags, tagged := strings.Cut(fields[4], "tag: "); tagged {
			c.Tag, _, _ = strings.Cut(tags, ", ")
		}
		commits = append(commits, c)
	}
	return commits, nil
}

// RevParse returns the hash of the object that a name such as main^{tree} stands for.
func RevParse(ctx context.Context, dir, name string) (string, error) {
	return Run(ctx, dir, "rev-parse", "--verify", "--quiet", "--end-of-options", name)
}

// IsAncestor reports whether commit is ancestor, or descends from it.
func IsAncestor(ctx context.Context, dir, ancestor, commit string) bool {
	_, err := Run(ctx, dir, "merge-base", "--is-ancestor", ancestor, commit)
	return err == nil
}

// IsShallow reports whether the repository is a shallow clone.
func IsShallow(ctx context.Context, dir string) bool {
	answer, _ := Run(ctx, dir, "rev-parse", "--is-shallow-repository")
	return answer == "true"
}

// Refs returns the short names of a repository's branches and tags.
func Refs(ctx context.Context, dir string) ([]string, error) {
	refs, err := Run(ctx, dir, "for-each-ref", "--format=%(refname:lstrip=2)",
		"refs/heads", "refs/tags", "refs/remotes")
	return strings.Fields(refs), err
}

// FindBranch returns the ref and the tip of a branch, or of the default branch if branch is empty.
func FindBranch(ctx context.Context, dir, branch string) (ref, tip string, err error) {
	// The remote's branch comes first: a local one may be stale, or hold the work under test.
	refs := []string{"origin/" + branch, branch}
	missing := fmt.Errorf("the branch %s is not in it", branch)
	if strings.HasPrefix(branch, "HEAD") {
		refs = refs[1:]
	}
	if branch == "" {
		refs = []string{"origin/HEAD", "origin/main", "origin/master", "main", "master"}
		missing = errors.New("it has no main or master branch")
	}
	for _, ref := range refs {
		if tip, err := RevParse(ctx, dir, ref+"^{commit}"); err == nil {
			return ref, tip, nil
		}
	}
	return "", "", missing
}
