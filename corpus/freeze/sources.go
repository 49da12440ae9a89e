package freeze

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"tracker/corpus"
	"tracker/corpus/bitcode"
	"tracker/corpus/compiledb"
)

// unoptimizedArgs give the IR that -O3's passes would start from.
var unoptimizedArgs = []string{"-O3", "-Xclang", "-disable-llvm-passes", "-emit-llvm", "-o", "-",
	"-fno-crash-diagnostics"}

// freezeSources copies what each file names into the tree, and compiles it there, which proves that the tree is enough.
func (f *freezer) freezeSources(ctx context.Context, units []*unit) error {
	if len(units) == 0 {
		return nil
	}
	if err := f.openClang(ctx); err != nil {
		return err
	}
	if f.headers == nil {
		f.headers = &headerCollector{tree: f.tree, resourceInclude: f.clang.resourceInclude}
		if err := f.linkTree(); err != nil {
			return err
		}
	}
	return f.forEach(ctx, "Compiling the frozen copies with clang "+f.clang.version, units, f.freezeSource)
}

// linkTree makes the scratch folder a work directory for the frozen commands.
func (f *freezer) linkTree() error {
	links := map[string]string{corpus.Root: f.tree.dir, corpus.ResourceInclude: f.clang.resourceInclude}
	for link, target := range links {
		link = filepath.Join(f.scratch, strings.TrimPrefix(link, path.Dir(corpus.Root)))
		if err := os.MkdirAll(filepath.Dir(link), 0o777); err != nil {
			return err
		}
		if err := os.Symlink(target, link); err != nil {
			return err
		}
	}
	return nil
}

// freezeSource resolves a unit's flags, and keeps its bitcode.
func (f *freezer) freezeSource(ctx context.Context, u *unit) (err error) {
	if u.flags.resolved, err = f.clang.resolve(ctx, u.flags); err != nil {
		return err
	}
	u.Source = corpus.Root + u.compile.Source
	if err := f.collect(u, []string{u.compile.Source}); isFatal(err) { // clang words any other error better
		return err
	}
	var module []byte
	err = u.flags.tryDialects(func() (err error) {
		if module, err = f.compileFrozen(ctx, u); err != nil {
			f.treeHasStrays.Store(true)
		}
		return err
	})
	if isFatal(err) {
		return err
	}
	if err != nil {
		return f.explainFailure(ctx, u, err)
	}
	if err := f.checkBitcode(ctx, u, module); err != nil {
		return err
	}
	return f.keepIR(u, module)
}

// A treeError is the failure of a frozen copy that no other dialect would mend.
type treeError struct{ error }

// An outsideError names a file that a frozen copy reads outside the tree.
type outsideError string

func (e outsideError) Error() string {
	return "its frozen copy still reads " + string(e) + "; include that by a relative name"
}

// tryDialects sets each standard, strict and then lax, until compile succeeds.
// If none does, it goes back to the first, and returns that one's error.
func (f *flags) tryDialects(compile func() error) (firstErr error) {
	for _, standard := range f.standards() {
		for _, lax := range []bool{false, true} {
			f.standard, f.lax, f.absolute = standard, lax, nil
			err := compile()
			if err == nil || isFatal(err) || errors.As(err, new(treeError)) {
				return err
			}
			if firstErr == nil {
				firstErr = err
			}
		}
	}
	f.standard, f.lax = f.standards()[0], false
	return firstErr
}

// compileFrozen returns a unit's bitcode. A header that the tree lacks need not fail a compile: a later folder may
// have one of that name. So unless every include is plain to see, the preprocessor says what is read in place.
func (f *freezer) compileFrozen(ctx context.Context, u *unit) ([]byte, error) {
	module, read, err := f.compileInTree(ctx, u)
	if isFatal(err) {
		return nil, err
	}
	needed := read
	if read == nil || !u.flags.searchesPlainly() || !f.headers.searchIn(u.flags.searchPath()).seesAllIncludesOf(read) {
		var inPlaceErr error
		if needed, inPlaceErr = f.compile(ctx, append(u.inPlace(), "-M"), io.Discard); inPlaceErr != nil {
			return nil, inPlaceErr
		}
	}
	if err := f.collect(u, needed); isFatal(err) {
		return nil, err
	} else if err != nil {
		return nil, treeError{err}
	}
	if !slices.Equal(read, needed) || len(u.flags.absolute) > 0 {
		if module, read, err = f.compileInTree(ctx, u); read == nil && !isFatal(err) {
			return nil, treeError{err}
		}
	}
	if err == nil {
		u.read = needed
	}
	return module, err
}

// compileInTree names the files that were read as they are named in place. It gives none if one is not in the tree.
func (f *freezer) compileInTree(ctx context.Context, u *unit) (module []byte, read []string, err error) {
	var output bytes.Buffer
	read, err = f.compile(ctx, append(u.flags.frozen(), "-MD", "-c", u.Source), &output)
	for i, file := range read {
		switch {
		case isWithin(corpus.Root, file):
			read[i] = strings.TrimPrefix(file, corpus.Root)
		case isWithin(corpus.ResourceInclude, file):
			read[i] = f.clang.resourceInclude + strings.TrimPrefix(file, corpus.ResourceInclude)
		case f.isSanitizerList(file):
		case err != nil:
			return nil, nil, err
		default:
			return nil, nil, outsideError(file)
		}
	}
	return output.Bytes(), read, err
}

// inPlace returns the arguments that name the original.
func (u *unit) inPlace() []string {
	return append(u.flags.argsUnder("", u.flags.resolved.resourceInclude), u.compile.Source)
}

// explainFailure tells a file that does not compile from one that cannot be frozen.
func (f *freezer) explainFailure(ctx context.Context, u *unit, frozenErr error) error {
	read, err := f.compile(ctx, append(u.inPlace(), "-MD", "-c"), io.Discard)
	if err != nil && strings.HasSuffix(err.Error(), "file not found") {
		return fmt.Errorf("%w; install it for %s or, if the build generates it, "+
			"build first and add the build folder", err, u.flags.resolved.triple)
	}
	if err == nil {
		err = f.collect(u, read)
	}
	if err != nil {
		return err
	}
	u.read = read
	if inTree, ok := errors.AsType[treeError](frozenErr); ok && errors.As(inTree.error, new(outsideError)) {
		return inTree.error
	}
	return fmt.Errorf("it compiles in place, but its frozen copy does not: %w", frozenErr)
}

// checkBitcode records a unit's triple and any problem.
func (f *freezer) checkBitcode(ctx context.Context, u *unit, module []byte) error {
	if triple, problem, known := bitcode.Check(module); known {
		u.triple, u.problem = triple, problem
		return nil
	}
	return u.check(func(text io.Writer) error {
		_, err := f.compile(ctx, append(u.flags.frozen(), "-MD", "-S", u.Source), text)
		return err
	})
}

// compile takes args with -M or -MD, writes any IR to output, and returns the files that clang read.
// It returns those with an error too, unless a header was missing.
func (f *freezer) compile(ctx context.Context, args []string, output io.Writer) ([]string, error) {
	list, err := os.CreateTemp(f.scratch, "read")
	if err != nil {
		return nil, fatalError{err}
	}
	defer os.Remove(list.Name())
	list.Close()
	cmd := f.clang.command(ctx, slices.Concat(args, unoptimizedArgs, []string{"-MV", "-MT", "x", "-MF", list.Name()})...)
	cmd.Dir, cmd.Stdout = f.scratch, output
	_, err = run(cmd)
	rule, readErr := os.ReadFile(list.Name())
	if err == nil {
		err = asFatal(readErr)
	}
	return parseDependencies(string(rule)), err
}

// dropStrays makes the tree anew if it may hold what only a failed compile named, since its hash is in every file's.
func (f *freezer) dropStrays(units []*unit) error {
	if !f.treeHasStrays.Load() {
		return nil
	}
	if err := os.RemoveAll(f.tree.dir); err != nil {
		return err
	}
	f.tree = &tree{dir: f.tree.dir}
	f.headers = &headerCollector{tree: f.tree, resourceInclude: f.clang.resourceInclude}
	for _, u := range units {
		if u.read == nil {
			continue
		}
		if err := f.collect(u, u.read); err != nil {
			return fmt.Errorf("%s: %w", u.fullName(), err)
		}
	}
	return nil
}

// collect freezes some files of a unit, and all that they may include.
func (f *freezer) collect(u *unit, read []string) error {
	headers := f.headers.searchIn(u.flags.searchPath())
	for _, folder := range headers.folders {
		if folder != headers.resourceInclude {
			if _, err := f.tree.mirror(folder); err != nil {
				return err
			}
		}
	}
	read = slices.Clip(read)
	for _, file := range u.flags.files {
		read = append(read, file.path)
	}
	for _, file := range read {
		if f.isSanitizerList(file) {
			continue
		}
		if err := headers.add(file); err != nil {
			return err
		}
	}
	for _, macro := range u.flags.macros {
		_, value, _ := strings.Cut(macro, "=")
		header := strings.Trim(value, `"<>`)
		if slices.Contains(read, header) && !slices.Contains(u.flags.absolute, header) {
			u.flags.absolute = append(u.flags.absolute, header)
		}
	}
	return nil
}

// isSanitizerList reports whether a file is one of clang's default ignore lists.
func (f *freezer) isSanitizerList(file string) bool {
	return path.Ext(file) == ".txt" && isWithin(f.clang.resourceDir, compiledb.Resolve("/", file))
}
