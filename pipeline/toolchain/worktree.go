package toolchain

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"tracker/internal/git"
	"tracker/internal/proc"
)

// Worktree names the uncommitted state of the repository.
const Worktree = "worktree"

// uncommittedObjects is the git object folder, in the data folder, for Worktree.
const uncommittedObjects = "uncommitted"

func (p *Provider) worktree(ctx context.Context) (Source, error) {
	source, err := repository{p.Repo}.commit(ctx, "HEAD")
	if err != nil {
		return Source{}, fmt.Errorf("%w; name a git checkout with --repo", err)
	}
	source.Name = Worktree
	top, err := git.Run(ctx, p.Repo, "rev-parse", "--show-toplevel")
	if err != nil {
		return Source{}, err
	}
	paths, err := p.editedPaths(ctx, top)
	if len(paths) == 0 || err != nil {
		return source, err
	}
	tree, err := p.writeTree(ctx, top, source.Commit, paths)
	if err != nil {
		return Source{}, err
	}
	committed, err := git.Run(ctx, top, "rev-parse", source.Commit+"^{tree}")
	if tree != committed {
		source.Tree, source.Subject = tree, "Uncommitted changes to: "+source.Subject
	}
	return source, err
}

// HasUncommittedWork reports whether Worktree is more than HEAD, or cannot be taken for its submodules.
func (p *Provider) HasUncommittedWork(ctx context.Context) bool {
	quiet := *p
	quiet.Warn = nil
	source, err := quiet.worktree(ctx)
	return errors.Is(err, errSubmodule) || source.Tree != ""
}

var errSubmodule = errors.New("the submodule")

// editedPaths returns the paths at which the work tree may differ from HEAD.
func (p *Provider) editedPaths(ctx context.Context, top string) ([]string, error) {
	status, err := git.Run(ctx, top, "status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=all",
		"--ignore-submodules=none")
	if err != nil {
		return nil, err
	}
	paths, err := pathsHiddenFromStatus(ctx, top)
	if err != nil {
		return nil, err
	}
	secret, _ := os.Stat(p.Secret)
	for _, entry := range splitNUL(status) {
		path, submodule := parseStatus(entry)
		file := filepath.Join(top, path)
		info, _ := os.Lstat(file)
		switch {
		case os.SameFile(info, secret), entry[0] == '?' && p.isReport(file, info):
		case strings.HasSuffix(path, "/"):
			p.warnOnce(fmt.Sprintf("%s is a git repository of its own, and so no part of %s", path, Worktree))
		case strings.ContainsAny(submodule, "MU"):
			return nil, fmt.Errorf("%w %s has changes that are not committed in it, which no build could "+
				"check out; commit or stash them there", errSubmodule, path)
		case submodule != "" && info != nil && !isCheckedOut(file):
			return nil, fmt.Errorf("%w %s is changed but not checked out; run git submodule update", errSubmodule, path)
		default:
			paths = append(paths, path)
		}
	}
	return paths, nil
}

// parseStatus reads an entry of git status --porcelain=v2. For a submodule it also
// gives the state, in which M marks edited files and U untracked ones.
func parseStatus(entry string) (path, submodule string) {
	fieldsByKind := map[byte]int{'?': 2, '1': 9, 'u': 11}
	fields := strings.SplitN(entry, " ", fieldsByKind[entry[0]])
	if entry[0] != '?' && fields[2][0] == 'S' {
		submodule = fields[2]
	}
	return fields[len(fields)-1], submodule
}

func isCheckedOut(submodule string) bool {
	_, err := os.Stat(filepath.Join(submodule, ".git"))
	return err == nil
}

// pathsHiddenFromStatus returns the files that are there, but marked assume-unchanged or skip-worktree.
func pathsHiddenFromStatus(ctx context.Context, top string) (paths []string, err error) {
	listing, err := git.Run(ctx, top, "ls-files", "-v", "-z")
	for _, entry := range splitNUL(listing) {
		tag, path, _ := strings.Cut(entry, " ")
		if tag == "H" || tag == "M" {
			continue
		}
		// A sparse checkout lacks such files, which does not delete them.
		if _, err := os.Lstat(filepath.Join(top, path)); err == nil || tag == "h" {
			paths = append(paths, path)
		}
	}
	return paths, err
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

// writeTree records some paths of the work tree on top of a commit. It writes only to the data folder.
func (p *Provider) writeTree(ctx context.Context, top, commit string, paths []string) (tree string, err error) {
	scratch, err := p.Data.TempDir()
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	objects := p.Data.Path(uncommittedObjects)
	if err := os.MkdirAll(objects, 0o777); err != nil {
		return "", err
	}
	// The steps that write cannot see the user's objects: git touches an
	// object that it finds it already has.
	update := gitWithIndex(ctx, top, scratch, "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
	update.Stdin = strings.NewReader(strings.Join(paths, "\x00") + "\x00")
	write := gitWithIndex(ctx, top, scratch, "write-tree", "--missing-ok")
	update.Env = append(update.Env, "GIT_OBJECT_DIRECTORY="+objects)
	write.Env = update.Env
	read := gitWithIndex(ctx, top, scratch, "read-tree", "--no-sparse-checkout", commit)
	for _, cmd := range []*exec.Cmd{read, update, write} {
		if tree, err = proc.Output(cmd); err != nil {
			return "", err
		}
	}
	return tree, nil
}

// gitWithIndex is gitCommand with an index of its own, in scratch.
func gitWithIndex(ctx context.Context, dir, scratch string, args ...string) *exec.Cmd {
	cmd := git.Command(ctx, dir, append([]string{"-c", "core.splitIndex=false", "-c", "index.sparse=false"}, args...)...)
	cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+filepath.Join(scratch, "index"))
	return cmd
}
