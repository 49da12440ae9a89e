package toolchain

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"tracker/internal/git"
	"tracker/internal/proc"
)

// A checkout is the tracker's own work tree, in which one commit after another
// is built. It borrows the user's git objects and never writes there.
type checkout struct {
	folder      string // in the data folder, with no symbolic links; holds the work tree and what is known of it
	repo        repository
	uncommitted string // the objects of Worktree
}

func (c checkout) dir() string    { return filepath.Join(c.folder, "checkout") }
func (c checkout) gitDir() string { return filepath.Join(c.dir(), ".git") }

// trimmedTrees holds the git objects that trim makes.
func (c checkout) trimmedTrees() string { return filepath.Join(c.folder, "trees") }

// command names the repository, which keeps git from ever climbing to one around the data folder.
func (c checkout) command(ctx context.Context, args ...string) *exec.Cmd {
	return git.Command(ctx, c.dir(), append([]string{"--git-dir=.git", "--work-tree=."}, args...)...)
}

func (c checkout) git(ctx context.Context, args ...string) (string, error) {
	return proc.Output(c.command(ctx, args...))
}

// connect makes a repository that has the user's objects, and a commit as its HEAD.
func (c checkout) connect(ctx context.Context, commit string) error {
	objects, err := c.repo.objects(ctx)
	if err != nil {
		return err
	}
	format, err := git.Run(ctx, c.repo.dir, "rev-parse", "--show-object-format")
	if err != nil {
		return err
	}
	for _, dir := range []string{c.dir(), c.uncommitted, c.trimmedTrees()} {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return err
		}
	}
	if _, err := git.Run(ctx, c.dir(), "init", "--quiet", "--template=", "--object-format="+format); err != nil {
		return err
	}
	alternates := strings.Join([]string{objects, c.uncommitted, c.trimmedTrees(), ""}, "\n")
	if err := os.WriteFile(filepath.Join(c.gitDir(), "objects/info/alternates"), []byte(alternates), 0o666); err != nil {
		return err
	}
	if err := c.copyShallow(objects); err != nil {
		return err
	}
	_, err = c.git(ctx, "update-ref", "--no-deref", "HEAD", commit)
	return err
}

// copyShallow says where a shallow clone's history ends, without which a build's git log fails.
func (c checkout) copyShallow(objects string) error {
	own := filepath.Join(c.gitDir(), "shallow")
	shallow, _ := os.ReadFile(filepath.Join(objects, "..", "shallow"))
	if len(shallow) == 0 {
		return os.RemoveAll(own)
	}
	return os.WriteFile(own, shallow, 0o666)
}

// wipe removes all that earlier builds left. It keeps only git objects,
// among them those of submodules, which a build would download again.
func (c checkout) wipe() error {
	kept := []string{c.trimmedTrees(), filepath.Join(c.gitDir(), "modules")}
	above := []string{c.folder, c.dir(), c.gitDir()}
	for _, dir := range above {
		entries, err := os.ReadDir(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for _, entry := range entries {
			path := filepath.Join(dir, entry.Name())
			if entry.IsDir() && (slices.Contains(kept, path) || slices.Contains(above, path)) {
				continue
			}
			if err := removeEvenReadOnly(path); err != nil {
				return err
			}
		}
	}
	return nil
}

func removeEvenReadOnly(root string) error {
	if err := os.RemoveAll(root); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // RemoveAll reports what is still in the way
		}
		return nil
	})
	return os.RemoveAll(root)
}

// trim returns a tree without some paths.
func (c checkout) trim(ctx context.Context, tree string, omitted []string) (string, error) {
	if len(omitted) == 0 {
		return tree, nil
	}
	listing, err := c.git(ctx, "ls-tree", "-z", tree)
	if err != nil {
		return "", err
	}
	var trimmed strings.Builder
	for _, entry := range splitNUL(listing) {
		object, name, _ := strings.Cut(entry, "\t")
		if slices.Contains(omitted, name) {
			continue
		}
		if subtree, isTree := strings.CutPrefix(object, "040000 tree "); isTree {
			if subtree, err = c.trim(ctx, subtree, pathsBeneath(name, omitted)); err != nil {
				return "", err
			}
			object = "040000 tree " + subtree
		}
		trimmed.WriteString(object + "\t" + name + "\x00")
	}
	// It cannot see the user's objects, since git touches an object that it finds it already has.
	write := c.command(ctx, "mktree", "-z", "--missing")
	write.Env = append(write.Env, "GIT_OBJECT_DIRECTORY="+c.trimmedTrees())
	write.Stdin = strings.NewReader(trimmed.String())
	return proc.Output(write)
}

func pathsBeneath(folder string, paths []string) (beneath []string) {
	for _, path := range paths {
		if rest, ok := strings.CutPrefix(path, folder+"/"); ok {
			beneath = append(beneath, rest)
		}
	}
	return beneath
}

// splitNUL returns the entries of git's output under -z.
func splitNUL(listing string) []string {
	return strings.FieldsFunc(listing, func(r rune) bool { return r == 0 })
}

func (c checkout) files(ctx context.Context, tree string) ([]string, error) {
	listing, err := c.git(ctx, "ls-tree", "-r", "-z", "--name-only", tree)
	return splitNUL(listing), err
}

// A change is a path that differs between the work tree and another tree.
type change struct {
	path string
	edit bool // it is an ordinary file in both, with the same permissions
}

// changes lists what checking out a tree would change. A file that a build has overwritten is no edit.
func (c checkout) changes(ctx context.Context, tree string) (all []change, err error) {
	// A restored cache has new inodes, for which git would write every file again.
	if _, err := c.git(ctx, "update-index", "-q", "--ignore-submodules", "--refresh"); err != nil {
		return nil, err
	}
	overwritten, err := c.git(ctx, "diff-files", "-z", "--name-only", "--ignore-submodules")
	if err != nil {
		return nil, err
	}
	for _, path := range splitNUL(overwritten) {
		all = append(all, change{path: path})
	}
	listing, err := c.git(ctx, "diff-index", "--cached", "-z", "--raw", "--no-renames", "--ignore-submodules=none", tree)
	for entry := range slices.Chunk(splitNUL(listing), 2) {
		edit := strings.HasPrefix(entry[0], ":100644 100644 ") || strings.HasPrefix(entry[0], ":100755 100755 ")
		all = append(all, change{entry[1], edit})
	}
	return all, err
}

// update writes only the files that differ.
func (c checkout) update(ctx context.Context, tree string) error {
	_, err := c.git(ctx, "-c", "checkout.workers=0", "read-tree", "--reset", "-u", tree)
	return err
}

// treeName names the files of a source, for git.
func (s Source) treeName() string { return cmp.Or(s.Tree, s.Commit) }
