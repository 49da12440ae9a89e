package toolchain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"tracker/store"
)

// A BuildFailure is the error for code that does not build into working tools.
type BuildFailure struct {
	Name   string
	Log    string
	Reason string // empty when the build command failed

	Transient bool // it says nothing about the code, so it is not recorded
}

func (f *BuildFailure) Error() string {
	if f.Reason != "" {
		return fmt.Sprintf("the build of %s %s. Its log is %s, and --retry-failed builds it again", f.Name, f.Reason, f.Log)
	}
	return fmt.Sprintf("the build of %s failed; mend the code or --build, or add --retry-failed if the fault was this machine's. Its log, %s, ends:\n%s",
		f.Name, f.Log, cmp.Or(LogTail(f.Log, 8), "(it is empty, or tracker gc has removed it)"))
}

// A build is the work of getting some components out of one revision.
type build struct {
	gathering
	source   Source
	recipe   recipe
	record   store.Build
	wanted   []component
	products string // names wanted: opt may build where clang does not
}

func (g gathering) addBuilt(ctx context.Context, source Source, wanted []component) error {
	for _, c := range wanted {
		if c.plugin != "" && !filepath.IsLocal(c.plugin) {
			return fmt.Errorf("the plugin %s is outside the checkout that is built; give its path within the checkout, or an absolute one", c.plugin)
		}
	}
	r, err := g.recipe(ctx, source)
	if err != nil {
		return err
	}
	b := build{g, source, r, store.Build{Recipe: r.id, Source: source.id(), Subject: source.Subject}, wanted, fmt.Sprint(wanted)}
	if missing, err := b.reuse(); len(missing) == 0 {
		return err
	}
	if !g.mayMake {
		return errUnknown
	}
	return b.make(ctx)
}

// reuse takes the outcome of earlier builds, and returns what is still to be built.
func (b build) reuse() (missing []component, err error) {
	if missing, err = b.addProducts(b.record, b.wanted); len(missing) == 0 || b.RetryFailed && b.mayMake {
		return missing, err
	}
	failed, err := b.Data.FailedBuild(b.record, b.products)
	if err != nil {
		return nil, err
	}
	if failed != nil {
		return nil, &BuildFailure{Name: b.source.Name, Log: b.Data.Path(failed.Log), Reason: failed.Reason}
	}
	return missing, nil
}

func (b build) make(ctx context.Context) error {
	if b.Elsewhere != nil {
		defer b.Building(b.source.Name, b.log())()
		return b.settle(b.Elsewhere(ctx, &Order{b}))
	}
	folder := &buildFolder{b.Data.Path(store.BuildsDir, b.recipe.folder)}
	argv, err := b.recipe.command(folder.checkout(), b.wanted)
	if err != nil {
		return err
	}
	defer b.Building(b.source.Name, b.log())()
	unlock, err := store.LockFolder(ctx, folder.dir)
	if err != nil {
		return err
	}
	defer unlock()
	// The run that held the lock may have built the same commit.
	missing, err := b.reuse()
	if len(missing) == 0 {
		return err
	}
	if err = b.run(ctx, folder, argv); err == nil {
		err = b.collect(ctx, folder.checkout(), missing)
	}
	return b.settle(err)
}

// settle records how a build ended, and passes its error on.
func (b build) settle(err error) error {
	if err == nil {
		return b.Data.ForgetFailedBuild(b.record, b.products)
	}
	if failure, ok := errors.AsType[*BuildFailure](err); ok && !failure.Transient {
		log := logName(b.record, b.products)
		return cmp.Or(b.Data.SaveFailedBuild(store.FailedBuild{Build: b.record, Products: b.products, Reason: failure.Reason, Log: log}), err)
	}
	return err
}

func (b build) log() string { return b.Data.Path(logName(b.record, b.products)) }

// lacksCommand matches how make and ninja report a step whose command is not installed.
var lacksCommand = regexp.MustCompile(`(?m)\] Error 127$|sh: .*: (command )?not found$`)

func (b build) run(ctx context.Context, folder *buildFolder, argv []string) error {
	if err := folder.begin(); err != nil {
		return err
	}
	if err := folder.checkOut(ctx, repository{b.Repo}, b.Data.Path(uncommittedObjects), b.source); err != nil {
		return fmt.Errorf("cannot check out %s: %w; if %s is a partial clone, check that commit out there once to fetch its files", b.source.Name, err, b.Repo)
	}
	status, err := b.runLogged(ctx, argv, folder.checkout(), b.log())
	if err != nil {
		return err
	}
	if status == 0 {
		return folder.finish()
	}
	// From 126 up, the shell could not start the command or a signal ended it.
	failure := &BuildFailure{Name: b.source.Name, Log: b.log()}
	tail := LogTail(b.log(), 50)
	failure.Transient = status >= 126 || MachineFault.MatchString(tail) || lacksCommand.MatchString(tail)
	if !failure.Transient {
		if err := folder.finish(); err != nil {
			return err
		}
	}
	return failure
}

// collect imports what a build has left. Code can build and still give nothing that works.
func (b build) collect(ctx context.Context, checkout string, missing []component) error {
	for _, c := range missing {
		file, reason := b.locate(checkout, c)
		if reason == "" {
			err := b.keepProduct(ctx, b.record, c, file)
			if _, blamed := errors.AsType[unusable](err); blamed && ctx.Err() == nil {
				reason = fmt.Sprintf("left no working %s: %v", c, err)
			} else if err != nil {
				return err
			}
		}
		if reason != "" {
			transient := MachineFault.MatchString(reason) || strings.Contains(reason, "signal: killed")
			return cmp.Or(appendLine(b.log(), "tracker: the build "+reason),
				error(&BuildFailure{Name: b.source.Name, Log: b.log(), Reason: reason, Transient: transient}))
		}
	}
	return nil
}

// locate returns a component's file, or else what to say of the build.
func (b build) locate(checkout string, c component) (file, reason string) {
	if c.plugin != "" {
		if file = filepath.Join(checkout, c.plugin); !isFile(file) {
			reason = fmt.Sprintf("left no %s; give the path, within %s, where --build puts it", c, checkout)
		}
		return file, reason
	}
	file, err := findInPath(filepath.Join(checkout, b.recipe.bin), c.tool)
	if err != nil {
		reason = fmt.Sprintf("left no %s in %s; have --build make it, and set --bin to its folder within %s, or set llvm if the repository holds only plugins", c, b.recipe.bin, checkout)
	}
	return file, reason
}
