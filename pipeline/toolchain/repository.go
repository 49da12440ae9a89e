package toolchain

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"tracker/store"
)

// A repository is the user's git checkout. It is only ever read.
type repository struct {
	dir string
}

// environmentOutsideGit drops what a git hook inherits, which would aim our
// git commands, and a build's, at the user's repository.
func environmentOutsideGit() []string {
	local := []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX",
		"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES"}
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(local, name)
	})
}

func gitCommand(ctx context.Context, dir string, args ...string) *exec.Cmd {
	quiet := []string{"-C", dir, "--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null"}
	cmd := exec.CommandContext(ctx, "git", append(quiet, args...)...)
	cmd.Env = environmentOutsideGit()
	return cmd
}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	return output(gitCommand(ctx, dir, args...))
}

// commit returns the source for a revision.
func (r repository) commit(ctx context.Context, revision string) (Source, error) {
	hash, err := git(ctx, r.dir, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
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
	if _, err := git(ctx, r.dir, "merge-base", "--is-ancestor", from.Commit, to.Commit); err != nil {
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
	return git(ctx, r.dir, "rev-parse", "--path-format=absolute", "--git-path", "objects")
}

// uncommitted records the checkout's edits and new files, but for secret, as a
// tree, and returns "" if there are none. It writes only to scratch and objects.
func (r repository) uncommitted(ctx context.Context, head, scratch, objects, secret string) (tree string, err error) {
	top, err := git(ctx, r.dir, "rev-parse", "--show-toplevel")
	if err != nil {
		return "", err
	}
	status, err := git(ctx, top, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules")
	if err != nil || status == "" {
		return "", err
	}
	var paths strings.Builder
	secretInfo, _ := os.Stat(secret)
	for entry := range strings.SplitSeq(strings.TrimSuffix(status, "\x00"), "\x00") {
		path := entry[len("XY "):]
		info, _ := os.Lstat(filepath.Join(top, path))
		// Neither a repository inside this one nor a report is part of what is built.
		if report := strings.HasPrefix(entry, "??") && isReport(path, info); !report && !strings.HasSuffix(path, "/") && !os.SameFile(info, secretInfo) {
			paths.WriteString(path + "\x00")
		}
	}
	if paths.Len() == 0 {
		return "", nil
	}
	private := func(args ...string) *exec.Cmd {
		cmd := gitCommand(ctx, top, append([]string{"-c", "core.splitIndex=false", "-c", "index.sparse=false"}, args...)...)
		cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+scratch+"/index")
		return cmd
	}
	// The steps that write cannot see the user's objects: git touches an
	// object that it finds it already has.
	update := private("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
	update.Stdin = strings.NewReader(paths.String())
	write := private("write-tree", "--missing-ok")
	update.Env = append(update.Env, "GIT_OBJECT_DIRECTORY="+objects)
	write.Env = update.Env
	for _, cmd := range []*exec.Cmd{private("read-tree", "--no-sparse-checkout", head), update, write} {
		if tree, err = output(cmd); err != nil {
			return "", err
		}
	}
	return tree, nil
}

// log describes the commits that git log selects.
func (r repository) log(ctx context.Context, selection ...string) (commits []store.Commit, err error) {
	args := []string{"log", "--no-show-signature", "--encoding=UTF-8", "--decorate=short", "--decorate-refs=refs/tags", "--format=%H%x00%P%x00%ct%x00%an%x00%D%x00%s"}
	listing, err := git(ctx, r.dir, slices.Concat(args, selection, []string{"--"})...)
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(listing) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), "\x00", 6)
		c := store.Commit{Hash: fields[0], Author: fields[3], Subject: fields[5]}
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

// isReport reports whether a new file is a page or a comment, or is where the
// shell has sent this command's output.
func isReport(path string, info os.FileInfo) bool {
	stdout, _ := os.Stdout.Stat()
	stderr, _ := os.Stderr.Stat()
	extension := filepath.Ext(path)
	return extension == ".html" || extension == ".md" || os.SameFile(info, stdout) || os.SameFile(info, stderr)
}
