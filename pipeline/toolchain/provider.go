package toolchain

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"tracker/store"
)

// A Provider finds, builds and keeps toolchains. Its lookups and builds may run concurrently.
type Provider struct {
	Data *store.Store

	Repo string
	BuildSettings
	// Secret is a file that Worktree leaves out, because other users can read the copies of Worktree.
	Secret string
	// IsReport, if set, recognizes the tracker's own reports, which Worktree also leaves out.
	IsReport func(file string) bool

	RetryFailed bool
	// RebuildSince, if set, makes builds from before this time count as absent.
	RebuildSince time.Time

	// Building is called when a build or an installation starts, and done when it ends.
	Building func(name, log string) (done func())
	// Warn, if set, is told why a build will be slow, or may not be the one that the user meant.
	Warn func(message string)
	// BuildRemotely, if set, builds revisions on another machine.
	BuildRemotely func(context.Context, *RemoteBuild) error

	ownSettings        map[string]BuildSettings // by a source's id
	requestedVariables []string                 // on a worker, the keyed variables of the coordinator
	pinned             []Source
	warnings           []string
}

// warning guards the warnings of every Provider, which is copied by value.
var warning sync.Mutex

func (p *Provider) warnOnce(message string) {
	warning.Lock()
	defer warning.Unlock()
	if p.Warn != nil && !slices.Contains(p.warnings, message) {
		p.warnings = append(p.warnings, message)
		p.Warn(message)
	}
}

// errNotStored ends a lookup that would have to build, install or copy, and may not.
var errNotStored = errors.New("not recorded")

// Stored returns the toolchain that Get would return, if that is in the database, or else nil.
// It builds and copies nothing, and the toolchain's files may be gone: the result serves
// to find measurements, not to run. A recorded failure gives a *BuildFailure.
func (p *Provider) Stored(ctx context.Context, source Source, needs Needs) (*Toolchain, error) {
	return nilIfNotStored(lookup{Provider: p, needs: needs}.collect(ctx, source))
}

// StoredForDisplay is Stored for a command that only shows results. It also accepts a
// build that a run would repeat because its PATH differs or is unknown.
func (p *Provider) StoredForDisplay(ctx context.Context, source Source, needs Needs) (*Toolchain, error) {
	return nilIfNotStored(lookup{Provider: p, needs: needs, forDisplay: true}.collect(ctx, source))
}

func nilIfNotStored(t *Toolchain, err error) (*Toolchain, error) {
	if errors.Is(err, errNotStored) {
		return nil, nil
	}
	return t, err
}

// Get returns the toolchain for source, ready to run until the store is closed,
// and builds it if need be. Code that does not build gives a *BuildFailure.
func (p *Provider) Get(ctx context.Context, source Source, needs Needs) (*Toolchain, error) {
	return lookup{Provider: p, needs: needs, needFiles: true, mayBuild: true}.ready(ctx, source)
}

// GetIfBuilt is Get, but returns nil instead of building or installing.
func (p *Provider) GetIfBuilt(ctx context.Context, source Source, needs Needs) (*Toolchain, error) {
	return nilIfNotStored(lookup{Provider: p, needs: needs, needFiles: true}.ready(ctx, source))
}

func (l lookup) ready(ctx context.Context, source Source) (*Toolchain, error) {
	t, err := l.collect(ctx, source)
	if err == nil && l.needs.Target != "" {
		err = t.checkTarget(ctx, source.Name, l.needs.Target)
	}
	if err != nil {
		return nil, err
	}
	return t, nil
}

// A lookup collects the components of one toolchain.
type lookup struct {
	*Provider
	needs      Needs // only these are built, installed and copied
	toolchain  *Toolchain
	needFiles  bool // and not only the database records
	mayBuild   bool // or install
	forDisplay bool
}

func (l lookup) collect(ctx context.Context, source Source) (*Toolchain, error) {
	l.toolchain = newToolchain(l.Data)
	tools, err := l.toolSource(ctx, source)
	if err != nil {
		return nil, err
	}
	var built []component
	pluginFiles := map[component]string{}
	for _, c := range l.needs.components() {
		switch {
		case c.tool != "" && tools.Commit == "":
			if err := l.addExistingTool(ctx, tools, c); err != nil {
				return nil, err
			}
		case source.Commit != "" && !filepath.IsAbs(c.plugin):
			built = append(built, c)
		default:
			// Report a wrong path before a long build.
			file, err := findPlugin(c.plugin)
			if err != nil {
				return nil, err
			}
			pluginFiles[c] = file
		}
	}
	if len(built) > 0 {
		if err := l.addBuilt(ctx, source, built); err != nil {
			return nil, err
		}
	}
	// Plugins come last because they may need the tools' libraries.
	for c, file := range pluginFiles {
		if err := l.addFile(ctx, c, file); err != nil {
			return nil, err
		}
	}
	l.toolchain.summarize(l.needs)
	return l.toolchain, nil
}

// toolSource returns where the tools come from: the source itself, or for a revision the setting llvm.
func (l lookup) toolSource(ctx context.Context, source Source) (Source, error) {
	llvm := l.SettingsOf(source).LLVM
	if source.Commit == "" || llvm == "" {
		return source, nil
	}
	tools, err := l.Resolve(ctx, llvm)
	if err != nil {
		return Source{}, fmt.Errorf("the setting llvm: %w", err)
	}
	if tools.Commit != "" {
		return Source{}, fmt.Errorf("the setting llvm is the revision %s; "+
			"give it a release such as llvm-19 or conda:19.1.7, a snapshot or a path", llvm)
	}
	// Without a plugin from the checkout all revisions measure the same, so a gate would pass any change.
	if !slices.ContainsFunc(l.needs.Plugins, func(plugin string) bool { return !filepath.IsAbs(plugin) }) {
		return Source{}, fmt.Errorf("nothing of %s would be measured: the setting llvm names the tools, "+
			"and no chosen pipeline loads a plugin from the checkout; in tracker.toml, give [pipelines.NAME] "+
			`its passes and plugin = ["RELATIVE/PATH.so"], and choose it with pipeline = ["NAME"]`, source.Name)
	}
	return tools, nil
}

func (l lookup) addExistingTool(ctx context.Context, source Source, c component) (err error) {
	var file string
	switch {
	case source.snapshot != nil:
		return l.addFromSnapshot(source.snapshot, c)
	case source.conda != "":
		return l.addFromConda(ctx, source, c)
	case source.release != "":
		file, err = findInRelease(source.release, c.tool)
	default:
		file, err = findInPath(source.path, c.tool)
	}
	if err != nil {
		return err
	}
	if source.path != "" && !l.forDisplay {
		if newer := newerLinkInput(ctx, file); newer != "" {
			return fmt.Errorf("%s is from an earlier build than %s, which is part of it; build %s there first",
				file, newer, c.tool.Program())
		}
	}
	return l.addFile(ctx, c, file)
}

// addFile adds a component that lies outside the data folder, as it is now.
func (l lookup) addFile(ctx context.Context, c component, file string) error {
	if l.needFiles {
		return l.toolchain.importFile(ctx, c, file)
	}
	o, err := inspect(ctx, l.Data, c, file)
	if err != nil {
		return err
	}
	if known, err := l.addKnown(c, o.fingerprint); known || err != nil {
		return err
	}
	return errNotStored
}

// addKnown adds an imported component, if its record and any files that are needed still exist.
func (l lookup) addKnown(c component, fingerprint string) (bool, error) {
	if l.needFiles {
		return l.toolchain.addReady(c, fingerprint)
	}
	return l.toolchain.add(c, fingerprint)
}

// addProducts adds the products of an earlier build or installation, and returns the components that it lacks.
func (l lookup) addProducts(build store.Build, wanted []component,
	reusable func(store.Build) bool) ([]component, error) {
	var missing []component
	for _, c := range wanted {
		product, err := l.Data.Product(build, c.String())
		added := false
		if product != nil && reusable(product.Build) {
			l.toolchain.searchPath = product.SearchPath
			added, err = l.addKnown(c, product.Fingerprint)
		}
		if err != nil {
			return nil, err
		}
		if !added {
			missing = append(missing, c)
		}
	}
	return missing, nil
}

// saveProduct imports and records what a build or installation left in file.
func (l lookup) saveProduct(ctx context.Context, build store.Build, c component, file string) error {
	if err := l.toolchain.importFile(ctx, c, file); err != nil {
		return err
	}
	return l.Data.SaveProduct(store.Product{Build: build, Name: c.String(), Fingerprint: l.toolchain.fingerprints[c]})
}
