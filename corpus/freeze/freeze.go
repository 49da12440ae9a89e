// Package freeze copies a project's sources, headers, libraries and command
// lines into the data folder, so that measuring it needs nothing else.
package freeze

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"tracker/corpus"
	"tracker/corpus/compiledb"
	"tracker/measure"
	"tracker/store"
)

// A Request says what to freeze.
type Request struct {
	Name, Path string
	Clang      string   // the user's choice, if any
	Target     string   // empty for the build's own
	Extra      []string // CMake's arguments, or the compiler's for a folder of sources
	Only       []string // patterns for the paths of the files to take; empty for all
	Sample     int      // how many of those to take; 0 for all
	Jobs       int

	// FindClang turns Clang into an absolute path. It is called only if there are sources.
	FindClang func(name string) (path string, err error)
	// Opts are the opt programs that check IR files, oldest first.
	Opts []string

	// Progress is called before each file of each stage.
	Progress func(stage string, done, total int)
}

// A Result is a new corpus, and how it differs from the build.
type Result struct {
	Manifest     *corpus.Manifest
	LeftOut      []Omission
	DroppedFlags []string
	DroppedExtra []string // sentences on what was dropped from Request.Extra
	Choice       []string // sentences on what Request.Only and Request.Sample took
	PartialLinks int      // those that are left out because they need a file that was not chosen
	Notes        []string
}

// An Omission is a file or link that is not in the corpus.
type Omission struct{ Name, Reason string }

// A unit is one file that is being frozen.
type unit struct {
	corpus.FrozenFile
	ir      *corpus.File       // if there is only IR
	compile *compiledb.Compile // otherwise
	aliases []string           // the objects of duplicate compiles
	flags   flags
	read    []string // by its compile, if that succeeds in place

	origin string // the file's absolute path
	path   string // the same from the project's top folder

	triple  string
	problem measure.IRProblem
	leftOut error
}

func (u *unit) fullName() string { return u.Benchmark + "/" + u.Name }

// A fatalError is the machine's fault, and stops Add. Any other error only leaves one file out.
type fatalError struct{ error }

func (f fatalError) Unwrap() error { return f.error }

func asFatal(err error) error {
	if err == nil {
		return nil
	}
	return fatalError{err}
}

func isFatal(err error) bool {
	_, ok := errors.AsType[fatalError](err)
	return ok
}

// A freezer is the state of one Add.
type freezer struct {
	Request
	scratch string // holds the draft, and is the work directory of the frozen compiles
	draft   string
	tree    *tree
	clang   *clang
	result  Result

	patterns      []pattern
	headers       *headerCollector
	treeHasStrays atomic.Bool
}

// Add freezes a corpus. If it fails, an older corpus of that name stays.
func Add(ctx context.Context, data *store.Store, request Request) (*Result, error) {
	if err := corpus.CheckName(request.Name); err != nil {
		return nil, err
	}
	scratch, err := data.TempDir()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	f := &freezer{Request: request, scratch: scratch, draft: filepath.Join(scratch, "draft")}
	for _, text := range f.Only {
		pattern, err := parsePattern(text)
		if err != nil {
			return nil, err
		}
		f.patterns = append(f.patterns, pattern)
	}
	f.tree = &tree{dir: filepath.Join(f.draft, corpus.TreeDir)}
	if f.Path, err = filepath.Abs(f.Path); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Join(f.draft, corpus.IRDir), 0o777); err != nil {
		return nil, err
	}
	project, err := f.openProject(ctx)
	if err != nil {
		return nil, err
	}
	defer project.close()
	if err := f.freeze(ctx, project); err != nil {
		return nil, err
	}
	return &f.result, corpus.Install(f.Name, f.draft, f.result.Manifest, data)
}

func (f *freezer) freezeUnits(ctx context.Context, units []*unit) error {
	modules := slices.DeleteFunc(slices.Clone(units), func(u *unit) bool { return u.ir == nil })
	sources := slices.DeleteFunc(slices.Clone(units), func(u *unit) bool { return u.ir != nil })
	if err := f.freezeModules(ctx, modules); err != nil {
		return err
	}
	return f.freezeSources(ctx, sources)
}

func (f *freezer) freeze(ctx context.Context, p *project) error {
	if err := f.freezeChosen(ctx, p); err != nil {
		return err
	}
	var kept []*unit
	for _, u := range p.units {
		if u.leftOut == nil {
			kept = append(kept, u)
		} else if u.leftOut != errNotChosen {
			f.result.LeftOut = append(f.result.LeftOut, Omission{u.fullName(), u.leftOut.Error()})
		}
	}
	if len(kept) == 0 {
		first := f.result.LeftOut[0]
		return fmt.Errorf("no file of %s can be used, so nothing was added; "+
			"fix the first and try again: %s: %s", f.Path, first.Name, first.Reason)
	}
	manifest := f.manifestOf(kept)
	if f.clang != nil {
		err := f.dropStrays(p.units)
		if err != nil {
			return err
		}
		if manifest.Links, err = f.freezeLinks(ctx, p, kept); err != nil {
			return err
		}
		if manifest.TreeHash, err = corpus.HashTree(f.tree.dir); err != nil {
			return err
		}
		manifest.Clang = f.clang.version
		f.result.DroppedFlags = f.clang.droppedFlags()
	}
	f.result.Manifest = manifest
	return nil
}

// forEach calls work in parallel on the units that are not left out.
func (f *freezer) forEach(
	ctx context.Context, stage string, units []*unit, work func(context.Context, *unit) error,
) error {
	units = slices.DeleteFunc(slices.Clone(units), func(u *unit) bool { return u.leftOut != nil })
	group, stopped := errgroup.WithContext(ctx)
	group.SetLimit(f.Jobs)
	for i, u := range units {
		if stopped.Err() != nil {
			break
		}
		f.Progress(stage, i, len(units))
		group.Go(func() error {
			u.leftOut = work(stopped, u)
			if isFatal(u.leftOut) {
				return fmt.Errorf("%s: %w", u.fullName(), u.leftOut)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

func (f *freezer) manifestOf(units []*unit) *corpus.Manifest {
	manifest := &corpus.Manifest{Origin: f.Path, Target: units[0].triple}
	flagIndex := map[string]int{}
	for _, u := range units {
		if u.triple != manifest.Target {
			manifest.Target = ""
		}
		if u.compile != nil {
			args := u.flags.frozen()
			key := measure.Hash(args...)
			if _, known := flagIndex[key]; !known {
				flagIndex[key] = len(manifest.Flags)
				manifest.Flags = append(manifest.Flags, args)
			}
			u.Flags = flagIndex[key]
		}
		manifest.Files = append(manifest.Files, u.FrozenFile)
	}
	manifest.Warnings, f.result.Notes = describeProblems(units)
	return manifest
}

// describeProblems returns warnings for every run, and notes to show once. Most real programs
// have a few sources that their configuration leaves empty, and those get only a note.
func describeProblems(units []*unit) (warnings, notes []string) {
	hasCode := map[string]bool{}
	for _, u := range units {
		hasCode[u.Benchmark] = hasCode[u.Benchmark] || u.problem != measure.EmptyModule
	}
	warned, noted := measure.IRProblems{}, measure.IRProblems{}
	for _, u := range units {
		if u.problem == measure.EmptyModule && u.compile != nil && hasCode[u.Benchmark] {
			noted.Add(u.problem, u.fullName())
		} else {
			warned.Add(u.problem, u.fullName())
		}
	}
	return warned.Warnings(), noted.Warnings()
}
