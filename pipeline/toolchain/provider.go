package toolchain

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"tracker/store"
)

// A Provider finds, builds and keeps toolchains. It serves one goroutine.
type Provider struct {
	Data *store.Store

	Repo string
	BuildSettings
	// Secret is a file that is never part of Worktree, whose copies other users can read.
	Secret string
	// IsReport, if set, recognizes the files that the tracker has written, which are no part of Worktree either.
	IsReport func(file string) bool

	RetryFailed bool
	// RebuildSince, if set, is the time before which no build of a revision is used.
	RebuildSince time.Time

	// Building is told of each build or installation, and its result is called at the end.
	Building func(name, log string) (done func())
	// Warn, if set, is told why a build will be slow, or may not be the one that the user meant.
	Warn func(message string)
	// BuildRemotely, if set, has revisions built on another machine.
	BuildRemotely func(context.Context, *Order) error

	ownSettings        map[string]BuildSettings // by a source's id
	requestedVariables []string                 // on a worker, the keyed variables of the coordinator
	pinned             []Source
	warnings           []string
}

func (p *Provider) warnOnce(message string) {
	if p.Warn != nil && !slices.Contains(p.warnings, message) {
		p.warnings = append(p.warnings, message)
		p.Warn(message)
	}
}

// errNotStored ends a look-up that may only use what is recorded.
var errNotStored = errors.New("not recorded")

// Stored returns the toolchain that Get last gave for source as it is now, or
// nil. It builds and copies nothing, and the toolchain's files may be gone: it
// serves to find measurements, not to run. A build that failed is a *BuildFailure.
func (p *Provider) Stored(ctx context.Context, source Source, needs Needs) (*Toolchain, error) {
	return lookup{Provider: p, needs: needs}.stored(ctx, source)
}

// Recorded is Stored for a command that only shows results. It also takes a
// build that a run would repeat because its PATH was another, or is not known.
func (p *Provider) Recorded(ctx context.Context, source Source, needs Needs) (*Toolchain, error) {
	return lookup{Provider: p, needs: needs, forDisplay: true}.stored(ctx, source)
}

func (g lookup) stored(ctx context.Context, source Source) (*Toolchain, error) {
	t, err := g.collect(ctx, source)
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

// AtHand is Get, but gives nil where that would build or install.
func (p *Provider) AtHand(ctx context.Context, source Source, needs Needs) (*Toolchain, error) {
	t, err := lookup{Provider: p, needs: needs, needFiles: true}.ready(ctx, source)
	if errors.Is(err, errNotStored) {
		return nil, nil
	}
	return t, err
}

func (g lookup) ready(ctx context.Context, source Source) (*Toolchain, error) {
	t, err := g.collect(ctx, source)
	if err == nil && g.needs.Target != "" {
		err = t.checkTarget(ctx, source.Name, g.needs.Target)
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
	needFiles  bool // the files are wanted, and not only the records
	mayBuild   bool // by a build or an installation
	forDisplay bool
}

func (g lookup) collect(ctx context.Context, source Source) (*Toolchain, error) {
	p := g.Provider
	g.toolchain = newToolchain(p.Data)
	isRevision, tools := source.Commit != "", source
	if llvm := p.SettingsOf(source).LLVM; isRevision && llvm != "" {
		var err error
		if tools, err = p.Resolve(ctx, llvm); err != nil {
			return nil, fmt.Errorf("the setting llvm: %w", err)
		}
		if tools.Commit != "" {
			return nil, fmt.Errorf("the setting llvm is the revision %s; give it a release such as llvm-19 or conda:19.1.7, a snapshot or a path", llvm)
		}
		// Every revision would be the same, and a gate would pass whatever it held.
		if !slices.ContainsFunc(g.needs.Plugins, func(plugin string) bool { return !filepath.IsAbs(plugin) }) {
			return nil, fmt.Errorf("nothing of %s would be measured: the setting llvm names the tools, and no chosen pipeline loads a plugin from the checkout; "+
				`in tracker.toml, give [pipelines.NAME] its passes and plugin = ["RELATIVE/PATH.so"], and choose it with pipeline = ["NAME"]`, source.Name)
		}
	}
	var built []component
	pluginFiles := map[component]string{}
	for _, c := range g.needs.components() {
		switch {
		case c.tool != "" && tools.Commit == "":
			if err := g.addExistingTool(ctx, tools, c); err != nil {
				return nil, err
			}
		case isRevision && !filepath.IsAbs(c.plugin):
			built = append(built, c)
		default:
			// A wrong path should show before a long build.
			file, err := findPlugin(c.plugin)
			if err != nil {
				return nil, err
			}
			pluginFiles[c] = file
		}
	}
	if len(built) > 0 {
		if err := g.addBuilt(ctx, source, built); err != nil {
			return nil, err
		}
	}
	// These come last because they may need the tools' libraries.
	for c, file := range pluginFiles {
		if err := g.addFile(ctx, c, file); err != nil {
			return nil, err
		}
	}
	g.toolchain.summarize(g.needs)
	return g.toolchain, nil
}

func (g lookup) addExistingTool(ctx context.Context, source Source, c component) (err error) {
	var file string
	switch {
	case source.snapshot != nil:
		return g.addFromSnapshot(source.snapshot, c)
	case source.conda != "":
		return g.addFromConda(ctx, source, c)
	case source.release != "":
		file, err = findInRelease(source.release, c.tool)
	default:
		file, err = findInPath(source.path, c.tool)
	}
	if err != nil {
		return err
	}
	if source.path != "" && !g.forDisplay {
		if newer := newerLinkInput(ctx, file); newer != "" {
			return fmt.Errorf("%s is from an earlier build than %s, which is part of it; build %s there first",
				file, newer, c.tool.program())
		}
	}
	return g.addFile(ctx, c, file)
}

// addFile adds a component that lies outside the data folder, as it is now.
func (g lookup) addFile(ctx context.Context, c component, file string) error {
	if g.needFiles {
		return g.toolchain.importFile(ctx, c, file)
	}
	o, err := inspect(ctx, g.Data, c, file)
	if err != nil {
		return err
	}
	if known, err := g.addKnown(c, o.fingerprint); known || err != nil {
		return err
	}
	return errNotStored
}

// addKnown adds an imported component, if what is wanted of it is still there.
func (g lookup) addKnown(c component, fingerprint string) (bool, error) {
	if g.needFiles {
		return g.toolchain.addReady(c, fingerprint)
	}
	return g.toolchain.add(c, fingerprint)
}

// addProducts adds what an earlier build or installation gave, and returns the rest.
func (g lookup) addProducts(build store.Build, wanted []component, stands func(store.Build) bool) ([]component, error) {
	var missing []component
	for _, c := range wanted {
		product, err := g.Data.Product(build, c.String())
		added := false
		if product != nil && stands(product.Build) {
			g.toolchain.searchPath = product.SearchPath
			added, err = g.addKnown(c, product.Fingerprint)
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
func (g lookup) saveProduct(ctx context.Context, build store.Build, c component, file string) error {
	if err := g.toolchain.importFile(ctx, c, file); err != nil {
		return err
	}
	return g.Data.SaveProduct(store.Product{Build: build, Name: c.String(), Fingerprint: g.toolchain.fingerprints[c]})
}
