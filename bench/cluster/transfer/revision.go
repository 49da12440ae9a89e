package transfer

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"tracker/internal/git"
	"tracker/measure"
	"tracker/pipeline/toolchain"
	"tracker/store/cache"
)

// A Revision is a commit without its history, as two git packs. Many revisions
// share the first pack, so llvm-project's files are sent once to each machine.
type Revision struct {
	ObjectFormat string
	Base         string // the hash of a pack of some whole tree
	Changes      string // the hash of a pack of what that tree lacks
}

// The sender keeps its base in a folder with these two files.
const (
	basePack = "pack"
	baseTree = "tree" // holds the tree's hash
)

// A new base is made when the changes are larger than both base/baseOverChanges and smallChanges.
const (
	baseOverChanges = 8
	smallChanges    = 1 << 20
)

func (e Endpoint) putRevision(ctx context.Context, repo git.Repo, source toolchain.Source) (r Revision, err error) {
	if r.ObjectFormat, err = repo.ObjectFormat(ctx); err != nil {
		return r, err
	}
	objects, err := repo.ObjectDir(ctx)
	if err != nil {
		return r, err
	}
	base := e.Data.Path(cache.TransfersDir, "base-"+measure.Hash(objects)[:16])
	unlock, err := cache.LockFolder(ctx, base)
	if err != nil {
		return r, err
	}
	defer unlock()
	changes := filepath.Join(base, "changes")
	defer os.Remove(changes)
	err = packChanges(ctx, repo, source, base, changes)
	if err != nil || sizeOf(changes) > max(sizeOf(filepath.Join(base, basePack))/baseOverChanges, smallChanges) {
		if err := packBase(ctx, repo, source.Commit, base); err != nil {
			return r, err
		}
		if err := packChanges(ctx, repo, source, base, changes); err != nil {
			return r, err
		}
	}
	if r.Base, err = e.putFile(ctx, filepath.Join(base, basePack)); err != nil {
		return r, err
	}
	r.Changes, err = e.putFile(ctx, changes)
	return r, err
}

func sizeOf(path string) int64 {
	if info, err := os.Stat(path); err == nil {
		return info.Size()
	}
	return 0
}

// packBase writes baseTree last, so that a killed process leaves no base rather than half of one.
func packBase(ctx context.Context, repo git.Repo, commit, base string) error {
	tree, err := git.RevParse(ctx, repo.Dir, commit+"^{tree}")
	if err != nil {
		return err
	}
	if err := os.RemoveAll(filepath.Join(base, baseTree)); err != nil {
		return err
	}
	if err := repo.WritePack(ctx, filepath.Join(base, basePack), commit, tree); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(base, baseTree), []byte(tree), 0o666)
}

// packChanges fails if there is no base, or if the repository has pruned the base's tree.
func packChanges(ctx context.Context, repo git.Repo, source toolchain.Source, base, file string) error {
	known, err := os.ReadFile(filepath.Join(base, baseTree))
	if err != nil {
		return err
	}
	committed := source.Commit + "^{tree}"
	return repo.WritePack(ctx, file, source.Commit, committed, cmp.Or(source.Tree, committed), "^"+string(known))
}

var objectName = regexp.MustCompile(`^[0-9a-f]{40,64}$`)

// getRevision makes the empty folder repo a shallow repository that has the source.
func (e Endpoint) getRevision(ctx context.Context, r Revision, source toolchain.Source, repo string) error {
	if !objectName.MatchString(source.Commit) || source.Tree != "" && !objectName.MatchString(source.Tree) {
		return fmt.Errorf("the revision %s that was sent has no hash", source.Name)
	}
	unpack := func(file, dir string) error { return git.InitFromPack(ctx, dir, r.ObjectFormat, file) }
	base, err := e.getUnpacked(ctx, r.Base, unpack)
	if err != nil {
		return err
	}
	changes := filepath.Join(repo, "changes")
	if err := e.Blobs.Get(ctx, r.Changes, changes); err != nil {
		return err
	}
	if err := unpack(changes, repo); err != nil {
		return err
	}
	if err := git.SetAlternates(repo, filepath.Join(base, "objects")); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(repo, "shallow"), []byte(source.Commit+"\n"), 0o666)
}
