package toolchain

import (
	"context"
	"fmt"
	"slices"
	"time"

	"tracker/internal/git"
	"tracker/store"
)

// A BuildRequest is all that a build depends on, other than the git objects and the machine.
type BuildRequest struct {
	Source      Source
	Settings    BuildSettings
	Variables   []string // the keyed ones, as NAME=VALUE
	Needs       Needs
	RetryFailed bool
	Rebuild     bool
}

// A RemoteBuild is the argument of Provider.BuildRemotely, which has another machine run the
// request, writes the log, and then either calls Accept or returns a *BuildFailure.
type RemoteBuild struct {
	Request BuildRequest
	Repo    git.Repo // has the objects of the source
	Log     string   // where the log belongs

	build build
}

func (b build) remote() *RemoteBuild {
	request := BuildRequest{
		Source: b.source, Settings: b.settings, Variables: b.variables, Needs: Needs{Target: b.needs.Target},
		RetryFailed: b.RetryFailed, Rebuild: !b.RebuildSince.IsZero(),
	}
	for _, c := range b.wanted {
		request.Needs.include(c)
	}
	request.Settings.LLVM = "" // the worker builds only what Needs lists
	return &RemoteBuild{Request: request, Repo: b.repo(), Log: b.log(), build: b}
}

// Accept checks, installs and records the products of the build.
func (r *RemoteBuild) Accept(ctx context.Context, products []Manifest, fetch FetchFunc) error {
	b := r.build
	if !slices.EqualFunc(products, b.wanted, func(m Manifest, c component) bool { return m.component() == c }) {
		return fmt.Errorf("the build of %s gave something other than %s", b.source.Name, b.products)
	}
	for _, product := range products {
		if err := b.toolchain.installManifest(ctx, product, fetch); err != nil {
			return err
		}
		record := store.Product{Build: b.record, Name: product.component().String(), Fingerprint: product.Fingerprint}
		if err := b.Data.SaveProduct(record); err != nil {
			return err
		}
	}
	return nil
}

// Run builds the request from the repository repo, unless data already has the products.
// It returns the path of the log, which may be gone, even with a *BuildFailure.
func (r BuildRequest) Run(ctx context.Context, data *store.Store, repo string,
	building func(name, log string) (done func())) (t *Toolchain, log string, err error) {
	p := &Provider{
		Data: data, Repo: repo, BuildSettings: r.Settings, RetryFailed: r.RetryFailed, Building: building,
		requestedVariables: append([]string{}, r.Variables...),
	}
	if r.Rebuild {
		p.RebuildSince = time.Now()
	}
	recipe, err := p.recipe(ctx, r.Source, r.Needs.Target)
	if err != nil {
		return nil, "", err
	}
	log = data.Path(logName(store.Build{Recipe: recipe.id, Source: r.Source.id()}, fmt.Sprint(r.Needs.components())))
	// Unlike Get, this leaves the check of the corpus's target to the sender.
	t, err = lookup{Provider: p, needs: r.Needs, needFiles: true, mayBuild: true}.collect(ctx, r.Source)
	return t, log, err
}
