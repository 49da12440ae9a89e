package toolchain

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"tracker/internal/git"
	"tracker/internal/releases"
)

// A Source is where a toolchain comes from: existing tools, or code to build.
type Source struct {
	Name    string // as the user knows it
	Commit  string // empty for existing tools
	Subject string

	Tree string // the git tree of uncommitted work on top of Commit, if any

	// Without a Commit, one of these is set.
	path     string
	release  string // a major version
	conda    string // a version
	snapshot *Snapshot
}

// id names the code that is built.
func (s Source) id() string {
	if s.Tree != "" {
		return s.Commit + "+" + s.Tree
	}
	return s.Commit
}

// treeName names the source's files, for git.
func (s Source) treeName() string { return cmp.Or(s.Tree, s.Commit) }

// Committed reports whether the source is a commit with nothing on top.
func (s Source) Committed() bool { return s.Commit != "" && s.Tree == "" }

// StableName returns a name that will still mean this source after branches have moved.
func (s Source) StableName() string {
	if s.Committed() {
		return s.Commit[:12]
	}
	return s.Name
}

var releaseName = regexp.MustCompile(`^llvm-(\d+)$`)

// Pin makes Resolve return these sources for their names, even if a branch moves or a file is edited.
func (p *Provider) Pin(sources ...Source) { p.pinned = sources }

// Resolve says what a name stands for: Worktree, a release, a snapshot, a
// revision or a path. It builds and installs nothing.
func (p *Provider) Resolve(ctx context.Context, name string) (Source, error) {
	if i := slices.IndexFunc(p.pinned, func(s Source) bool { return s.Name == name }); i >= 0 {
		return p.pinned[i], nil
	}
	if name == Worktree {
		source, err := p.worktree(ctx)
		if err != nil {
			return Source{}, fmt.Errorf("cannot read the worktree of %s: %w", p.Repo, err)
		}
		return source, nil
	}
	if release := releaseName.FindStringSubmatch(name); release != nil {
		return Source{Name: name, release: release[1]}, nil
	}
	if version, ok := strings.CutPrefix(name, condaPrefix); ok {
		return Source{Name: name, conda: version}, checkCondaVersion(version)
	}
	snapshot, err := p.resolveSnapshot(ctx, name)
	if snapshot != nil || err != nil {
		return Source{Name: name, snapshot: snapshot}, err
	}
	if source, found := p.revisionOrPath(ctx, name); found {
		return source, nil
	}
	if _, err := git.Run(ctx, p.Repo, "rev-parse", "--git-dir"); err != nil {
		return Source{}, fmt.Errorf("%q is not a path, a snapshot or a release such as llvm-19, "+
			"and to look for it as a revision needs a git repository; name one with --repo (%w)", name, err)
	}
	return Source{}, fmt.Errorf("unknown revision %q: it is not in the repository %s, nor a path, "+
		"a snapshot or a release such as llvm-19; check its spelling, or fetch it", name, p.Repo)
}

func (p *Provider) revisionOrPath(ctx context.Context, name string) (source Source, found bool) {
	if source, err := p.commit(ctx, name); err == nil {
		return source, true
	}
	_, err := os.Stat(name)
	return Source{Name: name, path: name}, err == nil
}

// InstalledMajors returns the numbers of the releases that have a tool on the PATH.
func InstalledMajors() []int {
	var programs []string
	for _, tool := range AllTools {
		programs = append(programs, string(tool))
	}
	return releases.With(programs...)
}

// InstalledReleases returns the names of the InstalledMajors, such as llvm-19.
func InstalledReleases() (names []string) {
	for _, major := range InstalledMajors() {
		names = append(names, fmt.Sprint("llvm-", major))
	}
	return names
}
