package toolchain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"tracker/store"
	"tracker/store/cache"
)

// A BuildFailure is the error for code that does not build into working tools.
type BuildFailure struct {
	Name   string
	Log    string
	Reason string // empty when the build command failed

	Transient bool // the machine may be at fault, so the failure is not recorded
}

func (f *BuildFailure) Error() string {
	if f.Reason != "" {
		return fmt.Sprintf("the build of %s %s. Its log is %s, and --retry-failed builds it again",
			f.Name, f.Reason, f.Log)
	}
	return fmt.Sprintf("the build of %s failed; fix the code or --build, "+
		"or add --retry-failed if the fault was this machine's. Its log, %s, ends:\n%s",
		f.Name, f.Log, cmp.Or(LogTail(f.Log, 8), "(it is empty, or tracker gc has removed it)"))
}

// A build is the work of getting some components out of one revision.
type build struct {
	lookup
	recipe
	source   Source
	record   store.Build
	wanted   []component
	products string // wanted, as the key of a failure: opt may build where clang does not
}

func (l lookup) addBuilt(ctx context.Context, source Source, wanted []component) error {
	for _, c := range wanted {
		if c.plugin != "" && !filepath.IsLocal(c.plugin) {
			return fmt.Errorf("the plugin %s is outside the checkout that is built; "+
				"give its path within the checkout, or an absolute one", c.plugin)
		}
	}
	r, err := l.recipe(ctx, source, l.needs.Target)
	if err != nil {
		return err
	}
	b := build{lookup: l, recipe: r, source: source, wanted: wanted, products: fmt.Sprint(wanted)}
	b.record = store.Build{
		Recipe: r.id, Source: source.id(), Subject: source.Subject,
		Environment: r.environment, SearchPath: shortKey(searchPath()), Built: time.Now().UnixNano(),
	}
	if missing, err := b.reuse(); len(missing) == 0 {
		return err
	}
	if !l.mayBuild {
		return errNotStored
	}
	return b.make(ctx)
}

// reusable reports whether the outcome of an earlier build also holds for this one.
func (b build) reusable(earlier store.Build) bool {
	if b.forDisplay && earlier.Environment == "" {
		b.warnOnce("some of these builds are by the first release of the tracker, " +
			"which could take one commit's tools for another's; tracker run builds them again")
	}
	if b.forDisplay {
		return earlier.Environment == "" || earlier.Environment == b.record.Environment
	}
	return earlier.Environment == b.record.Environment && earlier.SearchPath == b.record.SearchPath &&
		!time.Unix(0, earlier.Built).Before(b.RebuildSince)
}

// reuse adopts the outcome of earlier builds, and returns what is still to be built.
func (b build) reuse() (missing []component, err error) {
	missing, err = b.addProducts(b.record, b.wanted, b.reusable)
	if len(missing) == 0 || b.RetryFailed && b.mayBuild {
		return missing, err
	}
	failed, err := b.Data.FailedBuild(b.record, b.products)
	if err != nil {
		return nil, err
	}
	if failed != nil && b.reusable(failed.Build) {
		return nil, &BuildFailure{Name: b.source.Name, Log: b.Data.Path(failed.Log), Reason: failed.Reason}
	}
	return missing, nil
}

func (b build) make(ctx context.Context) error {
	if !b.RebuildSince.IsZero() {
		if err := b.Data.ForgetProducts(b.record, b.RebuildSince); err != nil {
			return err
		}
	}
	if b.BuildRemotely != nil {
		defer b.Building(b.source.Name, b.log())()
		return b.recordOutcome(b.BuildRemotely(ctx, b.remote()))
	}
	script, err := b.script(ctx)
	if err != nil {
		return err
	}
	defer b.Building(b.source.Name, b.log())()
	folder := b.Data.Path(cache.BuildsDir, script.folder)
	unlock, err := cache.LockFolder(ctx, folder)
	if err != nil {
		return err
	}
	defer unlock()
	// The run that held the lock may have built the same commit.
	missing, err := b.reuse()
	if len(missing) == 0 {
		return err
	}
	if folder, err = filepath.EvalSymlinks(folder); err != nil {
		return err
	}
	if err := b.startLog(b.log()); err != nil {
		return err
	}
	return b.recordOutcome(b.tryTwice(ctx, script, newCheckout(folder, b.repo()), missing))
}

// tryTwice blames a failure on the code only if it happens again.
func (b build) tryTwice(ctx context.Context, script script, in checkout, missing []component) error {
	first := &attempt{build: b, script: script, checkout: in}
	err := first.runAndCollect(ctx, missing)
	if failure, failed := errors.AsType[*BuildFailure](err); !failed || failure.Transient {
		return err
	}
	second := &attempt{build: b, script: script, checkout: in, untrimmed: first.mayNeedOmittedFiles()}
	if err := appendLine(b.log(), "tracker: trying once more"); err != nil {
		return err
	}
	return second.runAndCollect(ctx, missing)
}

// recordOutcome records how a build ended, and passes its error on.
func (b build) recordOutcome(err error) error {
	if err == nil {
		return b.Data.ForgetFailedBuild(b.record, b.products)
	}
	if failure, ok := errors.AsType[*BuildFailure](err); ok && !failure.Transient {
		log := logName(b.record, b.products)
		failed := store.FailedBuild{Build: b.record, Products: b.products, Reason: failure.Reason, Log: log}
		if err := b.Data.SaveFailedBuild(failed); err != nil {
			return err
		}
		// Products with no build time are from the first release, which could store another commit's tools.
		if err := b.Data.ForgetProducts(b.record, time.Unix(0, 1)); err != nil {
			return err
		}
	}
	return err
}

func (b build) log() string { return b.Data.Path(logName(b.record, b.products)) }

// runAndCollect builds and imports the products. A product that is absent or unusable fails the build.
func (a *attempt) runAndCollect(ctx context.Context, missing []component) error {
	if err := a.run(ctx); err != nil {
		return err
	}
	for _, c := range missing {
		file, reason := a.locate(a.checkout.Dir, c)
		if reason == "" {
			err := a.saveProduct(ctx, a.record, c, file)
			if _, blamed := errors.AsType[unusableError](err); blamed && ctx.Err() == nil {
				reason = fmt.Sprintf("left no working %s: %v", c, err)
			} else if err != nil {
				return err
			}
		}
		if reason == "" {
			continue
		}
		if err := appendLine(a.log(), "tracker: the build "+reason); err != nil {
			return err
		}
		return &BuildFailure{Name: a.source.Name, Log: a.log(), Reason: reason}
	}
	return nil
}

// locate returns a component's file, or else a BuildFailure.Reason.
func (b build) locate(checkout string, c component) (file, reason string) {
	if c.plugin != "" {
		file = filepath.Join(checkout, c.plugin)
		if !isFile(file) {
			reason = fmt.Sprintf("left no %s; give the path, within %s, where --build puts it", c, checkout)
		}
		return file, reason
	}
	file, err := findInPath(filepath.Join(checkout, b.settings.Bin), c.tool)
	if err != nil {
		reason = fmt.Sprintf("left no %s in %s; have --build make it, and set --bin to its folder within %s, "+
			"or set llvm if the repository holds only plugins", c, b.settings.Bin, checkout)
	}
	return file, reason
}
