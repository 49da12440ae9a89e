package git

import (
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"tracker/internal/proc"
)

// A Repo is the user's repository, together with a folder for the objects that the tracker adds to it.
type Repo struct {
	Dir          string
	ExtraObjects string // written by WriteTree, and absent until then
}

func (r Repo) command(ctx context.Context, args ...string) *exec.Cmd {
	return r.withExtraObjects(Command(ctx, r.Dir, args...))
}

func (r Repo) withExtraObjects(cmd *exec.Cmd) *exec.Cmd {
	if info, err := os.Stat(r.ExtraObjects); err == nil && info.IsDir() {
		quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(r.ExtraObjects)
		cmd.Env = append(cmd.Env, `GIT_ALTERNATE_OBJECT_DIRECTORIES="`+quoted+`"`)
	}
	return cmd
}

// withIndex prepares a command that keeps its index in the folder scratch.
func (r Repo) withIndex(ctx context.Context, scratch string, args ...string) *exec.Cmd {
	options := []string{"-c", "core.splitIndex=false", "-c", "index.sparse=false"}
	cmd := Command(ctx, r.Dir, append(options, args...)...)
	cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+filepath.Join(scratch, "index"))
	return cmd
}

// ObjectDir returns the absolute path of the repository's own object folder.
func (r Repo) ObjectDir(ctx context.Context) (string, error) {
	return Run(ctx, r.Dir, "rev-parse", "--path-format=absolute", "--git-path", "objects")
}

// ObjectFormat returns sha1 or sha256.
func (r Repo) ObjectFormat(ctx context.Context) (string, error) {
	return Run(ctx, r.Dir, "rev-parse", "--show-object-format")
}

// An Entry is a file or a folder in a tree.
type Entry struct {
	Object string // the hash
	IsDir  bool
	Size   int64
}

// Stat looks up a path in a tree, following symbolic links. A missing path gives fs.ErrNotExist.
func (r Repo) Stat(ctx context.Context, tree, path string) (Entry, error) {
	if path == "." {
		path = ""
	}
	cmd := r.command(ctx, "cat-file", "--batch-check", "--follow-symlinks")
	cmd.Stdin = strings.NewReader(tree + ":" + path + "\n")
	answer, err := proc.Output(cmd)
	if err != nil {
		return Entry{}, err
	}
	fields := strings.Fields(answer)
	if len(fields) != 3 || fields[1] != "blob" && fields[1] != "tree" {
		return Entry{}, fs.ErrNotExist
	}
	size, err := strconv.ParseInt(fields[2], 10, 64)
	return Entry{fields[0], fields[1] == "tree", size}, err
}

// ReadBlob returns the content of a file, given its hash.
func (r Repo) ReadBlob(ctx context.Context, blob string) ([]byte, error) {
	return r.command(ctx, "cat-file", "blob", blob).Output()
}

// ExtractTree writes a tree to the new folder target, using the folder scratch for an index.
func (r Repo) ExtractTree(ctx context.Context, scratch, tree, target string) error {
	if err := os.Mkdir(target, 0o777); err != nil {
		return err
	}
	read := r.withIndex(ctx, scratch, "--work-tree="+target, "read-tree", "--no-sparse-checkout", "--reset", "-u", tree)
	_, err := proc.Output(r.withExtraObjects(read))
	return err
}

// WriteTree returns the tree of a commit with some paths taken from the work tree, whose top must be r.Dir.
// It writes only to r.ExtraObjects and to the folder scratch.
func (r Repo) WriteTree(ctx context.Context, scratch, commit string, paths []string) (tree string, err error) {
	if err := os.MkdirAll(r.ExtraObjects, 0o777); err != nil {
		return "", err
	}
	read := r.withIndex(ctx, scratch, "read-tree", "--no-sparse-checkout", commit)
	update := r.withIndex(ctx, scratch, "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
	update.Stdin = strings.NewReader(strings.Join(paths, "\x00") + "\x00")
	write := r.withIndex(ctx, scratch, "write-tree", "--missing-ok")
	for _, cmd := range []*exec.Cmd{read, writingTo(r.ExtraObjects, update), writingTo(r.ExtraObjects, write)} {
		if tree, err = proc.Output(cmd); err != nil {
			return "", err
		}
	}
	return tree, nil
}

// writingTo gives a command an object folder of its own. The command must not even see the
// user's objects: asked to write an object that exists, git updates that object's mtime.
func writingTo(objects string, cmd *exec.Cmd) *exec.Cmd {
	cmd.Env = append(cmd.Env, "GIT_OBJECT_DIRECTORY="+objects)
	return cmd
}

// A Change is a path that differs between two trees.
type Change struct {
	Path      string
	Submodule bool // on either side
	Edit      bool // a regular file on both sides, with the same mode
}

// Diff lists the changes between two trees, without detecting renames.
func (r Repo) Diff(ctx context.Context, from, to string) ([]Change, error) {
	return rawDiff(r.command(ctx, "diff-tree", "-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none",
		from, to))
}

func rawDiff(cmd *exec.Cmd) (changes []Change, err error) {
	listing, err := proc.Output(cmd)
	for entry := range slices.Chunk(splitNUL(listing), 2) {
		modes := entry[0][:len(":100644 100644")]
		edit := modes == ":100644 100644" || modes == ":100755 100755"
		changes = append(changes, Change{Path: entry[1], Submodule: strings.Contains(modes, "160000"), Edit: edit})
	}
	return changes, err
}
