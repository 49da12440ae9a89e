package toolchain

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"tracker/internal/git"
)

// Worktree names the uncommitted state of the repository.
const Worktree = "worktree"

func (p *Provider) worktree(ctx context.Context) (Source, error) {
	source, err := p.commit(ctx, "HEAD")
	if err != nil {
		return Source{}, fmt.Errorf("%w; name a git checkout with --repo", err)
	}
	source.Name = Worktree
	repo := p.repo()
	repo.Dir, _, err = git.Top(ctx, p.Repo)
	if err != nil {
		return Source{}, err
	}
	paths, err := p.editedPaths(ctx, repo.Dir)
	if len(paths) == 0 || err != nil {
		return source, err
	}
	scratch, err := p.Data.TempDir()
	if err != nil {
		return Source{}, err
	}
	defer os.RemoveAll(scratch)
	tree, err := repo.WriteTree(ctx, scratch, source.Commit, paths)
	if err != nil {
		return Source{}, err
	}
	committed, err := git.RevParse(ctx, p.Repo, source.Commit+"^{tree}")
	if tree != committed {
		source.Tree = tree
		source.Subject = "Uncommitted changes to: " + source.Subject
	}
	return source, err
}

// HasUncommittedWork reports whether Worktree differs from HEAD, or is refused because of a submodule.
func (p *Provider) HasUncommittedWork(ctx context.Context) bool {
	quiet := *p
	quiet.Warn = nil
	source, err := quiet.worktree(ctx)
	return errors.Is(err, errSubmodule) || source.Tree != ""
}

var errSubmodule = errors.New("the submodule")

// editedPaths returns the paths at which the work tree may differ from HEAD.
func (p *Provider) editedPaths(ctx context.Context, top string) ([]string, error) {
	status, err := git.Status(ctx, top)
	if err != nil {
		return nil, err
	}
	paths, err := git.HiddenFromStatus(ctx, top)
	if err != nil {
		return nil, err
	}
	secret, _ := os.Stat(p.Secret)
	for _, entry := range status {
		path := entry.Path
		file := filepath.Join(top, path)
		info, _ := os.Lstat(file)
		switch {
		case os.SameFile(info, secret), entry.Untracked && p.isReport(file, info):
		case strings.HasSuffix(path, "/"):
			p.warnOnce(fmt.Sprintf("%s is a git repository of its own, and so no part of %s", path, Worktree))
		case entry.DirtySubmodule:
			return nil, fmt.Errorf("%w %s has changes that are not committed in it, which no build could "+
				"check out; commit or stash them there", errSubmodule, path)
		case entry.Submodule && info != nil && !isCheckedOut(file):
			return nil, fmt.Errorf("%w %s is changed but not checked out; run git submodule update", errSubmodule, path)
		default:
			paths = append(paths, path)
		}
	}
	return paths, nil
}

func isCheckedOut(submodule string) bool {
	_, err := os.Stat(filepath.Join(submodule, ".git"))
	return err == nil
}

// isReport reports whether a new file is one of the tracker's reports, or is
// where the shell has sent this command's output.
func (p *Provider) isReport(file string, info os.FileInfo) bool {
	stdout, _ := os.Stdout.Stat()
	stderr, _ := os.Stderr.Stat()
	if os.SameFile(info, stdout) || os.SameFile(info, stderr) {
		return true
	}
	return p.IsReport != nil && isFile(file) && p.IsReport(file)
}
