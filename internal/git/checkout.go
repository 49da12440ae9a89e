package git

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"tracker/internal/proc"
)

// A Checkout is a work tree of the tracker's own, which reads the objects of Origin as alternates.
type Checkout struct {
	Dir          string
	Origin       Repo
	TrimmedTrees string // the object folder to which Trim writes
}

// command names the repository explicitly, so that git never finds one in a parent folder.
func (c Checkout) command(ctx context.Context, args ...string) *exec.Cmd {
	return Command(ctx, c.Dir, append([]string{"--git-dir=.git", "--work-tree=."}, args...)...)
}

// Run returns the stdout of git in the checkout.
func (c Checkout) Run(ctx context.Context, args ...string) (string, error) {
	return proc.Output(c.command(ctx, args...))
}

// Init creates the repository if need be, and points HEAD at a commit. It checks out no file.
func (c Checkout) Init(ctx context.Context, commit string) error {
	objects, err := c.Origin.ObjectDir(ctx)
	if err != nil {
		return err
	}
	format, err := c.Origin.ObjectFormat(ctx)
	if err != nil {
		return err
	}
	for _, dir := range []string{c.Dir, c.Origin.ExtraObjects, c.TrimmedTrees} {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return err
		}
	}
	if _, err := Run(ctx, c.Dir, "init", "--quiet", "--template=", "--object-format="+format); err != nil {
		return err
	}
	if err := SetAlternates(filepath.Join(c.Dir, ".git"), objects, c.Origin.ExtraObjects, c.TrimmedTrees); err != nil {
		return err
	}
	if err := c.copyShallow(objects); err != nil {
		return err
	}
	_, err = c.Run(ctx, "update-ref", "--no-deref", "HEAD", commit)
	return err
}

// copyShallow copies the boundary of a shallow clone, without which a build's git log fails.
func (c Checkout) copyShallow(objects string) error {
	own := filepath.Join(c.Dir, ".git", "shallow")
	shallow, _ := os.ReadFile(filepath.Join(objects, "..", "shallow"))
	if len(shallow) == 0 {
		return os.RemoveAll(own)
	}
	return os.WriteFile(own, shallow, 0o666)
}

// Trim returns the hash of a tree without some paths.
func (c Checkout) Trim(ctx context.Context, tree string, omitted []string) (string, error) {
	if len(omitted) == 0 {
		return tree, nil
	}
	listing, err := c.Run(ctx, "ls-tree", "-z", tree)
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
			if subtree, err = c.Trim(ctx, subtree, pathsBeneath(name, omitted)); err != nil {
				return "", err
			}
			object = "040000 tree " + subtree
		}
		trimmed.WriteString(object + "\t" + name + "\x00")
	}
	write := writingTo(c.TrimmedTrees, c.command(ctx, "mktree", "-z", "--missing"))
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

// Files lists the paths in a tree.
func (c Checkout) Files(ctx context.Context, tree string) ([]string, error) {
	listing, err := c.Run(ctx, "ls-tree", "-r", "-z", "--name-only", tree)
	return splitNUL(listing), err
}

// Changes lists what Update would change. A file that was overwritten in the work tree is listed, but not as an Edit.
func (c Checkout) Changes(ctx context.Context, tree string) (all []Change, err error) {
	// A restored CI cache has new inodes, for which git would write every file again.
	if _, err := c.Run(ctx, "update-index", "-q", "--ignore-submodules", "--refresh"); err != nil {
		return nil, err
	}
	overwritten, err := c.Run(ctx, "diff-files", "-z", "--name-only", "--ignore-submodules")
	if err != nil {
		return nil, err
	}
	for _, path := range splitNUL(overwritten) {
		all = append(all, Change{Path: path})
	}
	committed, err := rawDiff(c.command(ctx, "diff-index", "--cached", "-z", "--raw", "--no-renames",
		"--ignore-submodules=none", tree))
	return append(all, committed...), err
}

// Update checks out a tree, and writes only the files that differ.
func (c Checkout) Update(ctx context.Context, tree string) error {
	_, err := c.Run(ctx, "-c", "checkout.workers=0", "read-tree", "--reset", "-u", tree)
	return err
}
