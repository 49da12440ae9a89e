package toolchain

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"

	"tracker/store"
)

// Worktree names the uncommitted state of the repository.
const Worktree = "worktree"

// uncommittedObjects is the git object folder, in the data folder, for Worktree.
const uncommittedObjects = "uncommitted"

// A Source is where a toolchain comes from: an existing opt, or code to build.
type Source struct {
	Name    string // as the user knows it
	Commit  string // empty for an existing opt
	Subject string

	opt  string
	tree string // uncommitted work on top of Commit, if any
}

// id names the code that is built.
func (s Source) id() string {
	if s.tree != "" {
		return s.Commit + "+" + s.tree
	}
	return s.Commit
}

// A Provider finds, builds and keeps toolchains. It serves one goroutine.
type Provider struct {
	Data        *store.Store
	Repo        string
	Build       string // a shell command, run at the top of a checkout
	Bin         string // where Build leaves opt, relative to the checkout
	RetryFailed bool

	// Building is told of each build, and its result is called at the end.
	Building func(name, log string) (done func())

	hostKey string
}

var releaseName = regexp.MustCompile(`^llvm-(\d+)$`)

// Resolve says what a name stands for: Worktree, an installed release, a
// revision or a path, in that order. It builds nothing.
func (p *Provider) Resolve(ctx context.Context, name string) (Source, error) {
	if name == Worktree {
		source, err := p.worktree(ctx)
		if err != nil {
			return Source{}, fmt.Errorf("cannot read the worktree of %s: %w; name a git checkout with --repo", p.Repo, err)
		}
		return source, nil
	}
	if release := releaseName.FindStringSubmatch(name); release != nil {
		opt, err := exec.LookPath("opt-" + release[1])
		if err != nil {
			return Source{}, fmt.Errorf("%s is not installed: there is no opt-%s on the PATH; install it (apt-get install %[1]s), or give the path of its opt", name, release[1])
		}
		return Source{Name: name, opt: opt}, nil
	}
	if source, err := (repository{p.Repo}).commit(ctx, name); err == nil {
		return source, nil
	}
	if _, err := os.Stat(name); err == nil {
		opt, err := findOpt(name)
		return Source{Name: name, opt: opt}, err
	}
	if _, err := git(ctx, p.Repo, "rev-parse", "--git-dir"); err != nil {
		return Source{}, fmt.Errorf("%q is not a path or a release such as llvm-19, and to look for it as a revision needs a git repository; name one with --repo (%w)", name, err)
	}
	return Source{}, fmt.Errorf("unknown revision %q: it is not in the repository %s, nor a path or a release such as llvm-19; check its spelling, or fetch it", name, p.Repo)
}

func (p *Provider) worktree(ctx context.Context) (Source, error) {
	repo := repository{p.Repo}
	source, err := repo.commit(ctx, "HEAD")
	if err != nil {
		return Source{}, err
	}
	scratch, err := p.Data.TempDir()
	if err != nil {
		return Source{}, err
	}
	defer os.RemoveAll(scratch)
	objects := p.Data.Path(uncommittedObjects)
	if err := os.MkdirAll(objects, 0o777); err != nil {
		return Source{}, err
	}
	source.Name = Worktree
	if source.tree, err = repo.uncommitted(ctx, source.Commit, scratch, objects); source.tree != "" {
		source.Subject = "Uncommitted changes to: " + source.Subject
	}
	return source, err
}

// findOpt takes the path of an opt, of its folder, or of the folder above.
func findOpt(path string) (string, error) {
	for _, candidate := range []string{path, filepath.Join(path, "opt"), filepath.Join(path, "bin", "opt")} {
		if info, err := os.Stat(candidate); err == nil && info.Mode().IsRegular() {
			return filepath.Abs(candidate)
		}
	}
	return "", fmt.Errorf("%s holds neither opt nor bin/opt; build opt there, or name the file itself", path)
}

// Between returns the first-parent commits strictly between two sources, oldest first.
func (p *Provider) Between(ctx context.Context, from, to Source) ([]Source, error) {
	if from.Commit == "" || to.Commit == "" || from.tree != "" {
		return nil, errors.New("--each walks through commits, so it needs a git revision on both sides; leave it out to compare paths or releases")
	}
	commits, err := repository{p.Repo}.between(ctx, from, to)
	if len(commits) > 0 && to.tree == "" {
		commits = commits[:len(commits)-1]
	}
	return commits, err
}

// Stored returns the toolchain that Get last gave for source as it is now, or
// nil. It builds and copies nothing. A build that failed is a *BuildFailure.
func (p *Provider) Stored(ctx context.Context, source Source) (*Toolchain, error) {
	if source.opt != "" {
		_, fingerprint, err := partsOf(ctx, p.Data, source.opt)
		if err != nil {
			return nil, err
		}
		return lookUp(p.Data, fingerprint)
	}
	if p.Build == "" {
		return nil, fmt.Errorf("%s is a git revision, so say how to build it: give --build 'COMMAND', and --bin if opt is not then in %s", source.Name, p.Bin)
	}
	if !filepath.IsLocal(p.Bin) {
		return nil, fmt.Errorf("--bin %s is outside the checkout that is built; give a relative path such as build/bin", p.Bin)
	}
	build, err := p.Data.Build(p.recipe(ctx), source.id())
	if build == nil {
		return nil, err
	}
	if build.Toolchain == nil {
		return nil, &BuildFailure{Name: source.Name, Log: p.Data.Path(build.Log)}
	}
	return lookUp(p.Data, *build.Toolchain)
}

// Get returns the toolchain for source, ready to run, and builds it if need be.
// Code that does not build gives a *BuildFailure.
func (p *Provider) Get(ctx context.Context, source Source) (*Toolchain, error) {
	if source.opt != "" {
		return importOpt(ctx, p.Data, source.opt)
	}
	if built, err := p.reusable(ctx, source); built != nil || err != nil {
		return built, err
	}
	return p.build(ctx, source)
}

// reusable returns the outcome of an earlier build, or nothing if one is due.
func (p *Provider) reusable(ctx context.Context, source Source) (*Toolchain, error) {
	built, err := p.Stored(ctx, source)
	if _, failed := errors.AsType[*BuildFailure](err); failed && p.RetryFailed || built != nil && !built.present() {
		return nil, nil
	}
	return built, err
}
