package toolchain

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"tracker/internal/git"
	"tracker/internal/proc"
)

// Top returns the repository's top folder, and the path from there to the current
// folder. That path is empty if the current folder is not part of the repository.
func (p *Provider) Top(ctx context.Context) (top, here string, err error) {
	top, err = git.Run(ctx, p.Repo, "rev-parse", "--show-toplevel")
	if err != nil {
		return "", "", err
	}
	around, err := git.Run(ctx, ".", "rev-parse", "--show-toplevel", "--show-prefix")
	if prefix, inside := strings.CutPrefix(around, top+"\n"); inside && err == nil {
		here = filepath.Clean(prefix)
	}
	return top, here, nil
}

// A TrackedFile is a file or a folder as a revision has it.
type TrackedFile struct {
	Object string // its hash in git
	IsDir  bool
	Size   int64
}

// gitWithUncommitted is gitCommand with the objects of Worktree in view.
func (p *Provider) gitWithUncommitted(ctx context.Context, args ...string) *exec.Cmd {
	return p.withUncommitted(git.Command(ctx, p.Repo, args...))
}

func (p *Provider) withUncommitted(cmd *exec.Cmd) *exec.Cmd {
	if objects := p.Data.Path(uncommittedObjects); isFolder(objects) {
		quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(objects)
		cmd.Env = append(cmd.Env, `GIT_ALTERNATE_OBJECT_DIRECTORIES="`+quoted+`"`)
	}
	return cmd
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Tracked looks up a path from the top of a revision, through symbolic links. It may give fs.ErrNotExist.
func (p *Provider) Tracked(ctx context.Context, source Source, path string) (TrackedFile, error) {
	if path == "." {
		path = ""
	}
	cmd := p.gitWithUncommitted(ctx, "cat-file", "--batch-check", "--follow-symlinks")
	cmd.Stdin = strings.NewReader(source.treeName() + ":" + path + "\n")
	answer, err := proc.Output(cmd)
	if err != nil {
		return TrackedFile{}, fmt.Errorf("cannot read %s in %s: %w", path, source.Name, err)
	}
	fields := strings.Fields(answer)
	if len(fields) != 3 || fields[1] != "blob" && fields[1] != "tree" {
		return TrackedFile{}, fs.ErrNotExist
	}
	size, err := strconv.ParseInt(fields[2], 10, 64)
	return TrackedFile{fields[0], fields[1] == "tree", size}, err
}

// Content returns that of a tracked file.
func (p *Provider) Content(ctx context.Context, file TrackedFile) ([]byte, error) {
	return p.gitWithUncommitted(ctx, "cat-file", "blob", file.Object).Output()
}

// Extract copies a tracked file or folder to a new path, whose folder is in the data folder's scratch space.
func (p *Provider) Extract(ctx context.Context, file TrackedFile, target string) error {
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
	if err := os.Mkdir(target, 0o777); err != nil {
		return err
	}
	read := gitWithIndex(ctx, p.Repo, scratch, "--work-tree="+target,
		"read-tree", "--no-sparse-checkout", "--reset", "-u", file.Object)
	_, err = proc.Output(p.withUncommitted(read))
	return err
}

// A Change is a path that differs between two revisions.
type Change struct {
	Path      string
	Submodule bool
}

// Changes lists them.
func (p *Provider) Changes(ctx context.Context, from, to Source) (changes []Change, err error) {
	listing, err := proc.Output(p.gitWithUncommitted(ctx, "diff-tree", "-r", "-z", "--raw", "--no-renames",
		"--ignore-submodules=none", from.treeName(), to.treeName()))
	for entry := range slices.Chunk(splitNUL(listing), 2) {
		changes = append(changes, Change{entry[1], strings.Contains(entry[0][:len(":160000 160000")], "160000")})
	}
	return changes, err
}
