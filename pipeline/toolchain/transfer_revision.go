package toolchain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"tracker/internal/git"
	"tracker/internal/proc"
	"tracker/measure"
	"tracker/store"
)

// A PackedRevision is a commit without its history, as two git packs. Many
// revisions share the first, so llvm-project's files travel once to each machine.
type PackedRevision struct {
	Name, Commit, Subject, Tree string
	ObjectFormat                string

	Base    string // the hash of a pack of some whole tree
	Changes string // the hash of a pack of what that tree lacks
}

// The sender keeps its base in a folder with these two files.
const (
	basePack = "pack"
	baseTree = "tree"
)

// A base serves until a revision's changes outweigh this part of it, and this size.
const (
	baseOverChanges = 8
	smallChanges    = 1 << 20
)

func (p *Provider) packRevision(ctx context.Context, depot store.Depot, source Source) (r PackedRevision, err error) {
	r = PackedRevision{Name: source.Name, Commit: source.Commit, Subject: source.Subject, Tree: source.Tree}
	if r.ObjectFormat, err = git.Run(ctx, p.Repo, "rev-parse", "--show-object-format"); err != nil {
		return r, err
	}
	objects, err := repository{p.Repo}.objects(ctx)
	if err != nil {
		return r, err
	}
	base := p.Data.Path(store.TransfersDir, "base-"+measure.Hash(objects)[:16])
	unlock, err := store.LockFolder(ctx, base)
	if err != nil {
		return r, err
	}
	defer unlock()
	changes := filepath.Join(base, "changes")
	defer os.Remove(changes)
	if err := p.packChanges(ctx, source, base, changes); err != nil || sizeOf(changes) > max(sizeOf(filepath.Join(base, basePack))/baseOverChanges, smallChanges) {
		if err := p.packBase(ctx, source, base); err != nil {
			return r, err
		}
		if err := p.packChanges(ctx, source, base, changes); err != nil {
			return r, err
		}
	}
	if r.Base, err = p.Data.Offer(ctx, depot, filepath.Join(base, basePack)); err != nil {
		return r, err
	}
	r.Changes, err = p.Data.Offer(ctx, depot, changes)
	return r, err
}

func sizeOf(path string) int64 {
	if info, err := os.Stat(path); err == nil {
		return info.Size()
	}
	return 0
}

// packBase names the tree last, so that a kill leaves no base rather than half of one.
func (p *Provider) packBase(ctx context.Context, source Source, base string) error {
	tree, err := git.Run(ctx, p.Repo, "rev-parse", source.Commit+"^{tree}")
	if err != nil {
		return err
	}
	if err := os.RemoveAll(filepath.Join(base, baseTree)); err != nil {
		return err
	}
	if err := p.writePack(ctx, filepath.Join(base, basePack), source.Commit, tree); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(base, baseTree), []byte(tree), 0o666)
}

// packChanges fails if there is no base, or if the repository has dropped its tree.
func (p *Provider) packChanges(ctx context.Context, source Source, base, file string) error {
	known, err := os.ReadFile(filepath.Join(base, baseTree))
	if err != nil {
		return err
	}
	committed := source.Commit + "^{tree}"
	return p.writePack(ctx, file, source.Commit, committed, cmp.Or(source.Tree, committed), "^"+string(known))
}

// writePack packs a commit's own object, and what some trees select.
func (p *Provider) writePack(ctx context.Context, file, commit string, trees ...string) error {
	// Listing what is missing keeps git from fetching it into the user's repository.
	list := append([]string{"rev-list", "--objects", "--missing=print"}, trees...)
	objects, err := proc.Output(p.gitWithUncommitted(ctx, append(list, "--")...))
	if err != nil {
		return err
	}
	if strings.Contains("\n"+objects, "\n?") {
		return fmt.Errorf("%s lacks some of its files; if that is a partial clone, check the commit out there once to fetch them", p.Repo)
	}
	out, err := os.Create(file)
	if err != nil {
		return err
	}
	var complaint strings.Builder
	pack := p.gitWithUncommitted(ctx, "pack-objects", "--quiet", "--stdout", "--window=0", "--delta-base-offset")
	pack.Stdin, pack.Stdout, pack.Stderr = strings.NewReader(strings.TrimSuffix(commit+"\n"+objects, "\n")+"\n"), out, &complaint
	if err := errors.Join(proc.RunTied(pack), out.Sync(), out.Close()); err != nil {
		return fmt.Errorf("git pack-objects: %w: %s", err, strings.TrimSpace(complaint.String()))
	}
	return nil
}

// unpackRevision makes the empty folder p.Repo a repository that has the revision.
func (p *Provider) unpackRevision(ctx context.Context, depot store.Depot, r PackedRevision) (Source, error) {
	if !objectName.MatchString(r.Commit) || r.Tree != "" && !objectName.MatchString(r.Tree) {
		return Source{}, fmt.Errorf("the revision %s that was sent has no hash", r.Name)
	}
	unpack := func(file, repo string) error { return unpackInto(ctx, repo, r.ObjectFormat, file) }
	base, err := p.Data.Receive(ctx, depot, r.Base, unpack)
	if err != nil {
		return Source{}, err
	}
	changes := filepath.Join(p.Repo, "changes")
	if err := depot.Get(ctx, r.Changes, changes); err != nil {
		return Source{}, err
	}
	if err := unpack(changes, p.Repo); err != nil {
		return Source{}, err
	}
	return Source{Name: r.Name, Commit: r.Commit, Subject: r.Subject, Tree: r.Tree}, errors.Join(
		os.WriteFile(filepath.Join(p.Repo, "objects", "info", "alternates"), []byte(filepath.Join(base, "objects")+"\n"), 0o666),
		os.WriteFile(filepath.Join(p.Repo, "shallow"), []byte(r.Commit+"\n"), 0o666),
	)
}

var objectName = regexp.MustCompile(`^[0-9a-f]{40,64}$`)

func unpackInto(ctx context.Context, repo, format, file string) error {
	if _, err := git.Run(ctx, repo, "init", "--quiet", "--bare", "--template=", "--object-format="+format); err != nil {
		return err
	}
	pack, err := os.Open(file)
	if err != nil {
		return err
	}
	defer pack.Close()
	index := git.Command(ctx, repo, "--git-dir=.", "index-pack", "--stdin")
	index.Stdin = pack
	_, err = proc.Output(index)
	return err
}
