package toolchain

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"tracker/internal/git"
	"tracker/measure"
)

// A repository is the user's git checkout. It is only ever read.
type repository struct {
	dir string
}

// commit returns the source for a revision.
func (r repository) commit(ctx context.Context, revision string) (Source, error) {
	hash, err := git.Run(ctx, r.dir, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	if err != nil {
		return Source{}, err
	}
	commits, err := r.list(ctx, "--max-count=1", hash)
	if err != nil {
		return Source{}, err
	}
	commits[0].Name = revision
	return commits[0], nil
}

// between returns the first-parent commits after from and up to to, oldest first.
func (r repository) between(ctx context.Context, from, to Source) ([]Source, error) {
	if _, err := git.Run(ctx, r.dir, "merge-base", "--is-ancestor", from.Commit, to.Commit); err != nil {
		return nil, fmt.Errorf("--each needs %s to be an ancestor of %s; swap them, or start from their merge base", from.Name, to.Name)
	}
	return r.list(ctx, "--first-parent", "--reverse", from.Commit+".."+to.Commit)
}

// list returns commits, each named by its tag or else by its short hash.
func (r repository) list(ctx context.Context, selection ...string) (sources []Source, err error) {
	commits, err := r.log(ctx, selection...)
	for _, c := range commits {
		sources = append(sources, Source{Name: c.Name(), Commit: c.Hash, Subject: c.Subject})
	}
	return sources, err
}

func (r repository) objects(ctx context.Context) (string, error) {
	return git.Run(ctx, r.dir, "rev-parse", "--path-format=absolute", "--git-path", "objects")
}

// log describes the commits that git log selects.
func (r repository) log(ctx context.Context, selection ...string) (commits []measure.Commit, err error) {
	args := []string{"log", "--no-show-signature", "--encoding=UTF-8", "--decorate=short", "--decorate-refs=refs/tags", "--format=%H%x00%P%x00%ct%x00%an%x00%D%x00%s"}
	listing, err := git.Run(ctx, r.dir, slices.Concat(args, selection, []string{"--"})...)
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(listing) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), "\x00", 6)
		c := measure.Commit{Hash: fields[0], Author: fields[3], Subject: fields[5]}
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
