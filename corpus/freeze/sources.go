package freeze

import (
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"tracker/corpus"
	"tracker/corpus/compiledb"
)

// unoptimizedArgs give the IR that -O3's passes would start from.
var unoptimizedArgs = []string{"-O3", "-Xclang", "-disable-llvm-passes", "-emit-llvm", "-o", "-",
	"-fno-crash-diagnostics"}

// freezeSources compiles each file twice: in place, to learn what it reads,
// and then in the finished tree, which proves that the tree is enough.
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
	stage := "Collecting headers with clang " + f.clang.version
	err := f.forEach(ctx, stage, units, func(ctx context.Context, u *unit) error {
		read, err := f.compileInPlace(ctx, u)
		if err != nil {
			return err
		}
		return f.collect(u, read, f.headers.searchIn(u.flags.searchPath()))
	})
	if err != nil {
		return err
	}
	return f.forEach(ctx, "Compiling the frozen copies", units, f.compileFrozen)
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

// compileInPlace resolves a unit's flags, checks its IR, and returns the files that it read.
func (f *freezer) compileInPlace(ctx context.Context, u *unit) (read []string, err error) {
	if u.flags.resolved, err = f.clang.resolve(ctx, u.flags); err != nil {
		return nil, err
	}
	var firstErr error
	for _, standard := range u.flags.standards() {
		for _, lax := range []bool{false, true} {
			u.flags.standard, u.flags.lax = standard, lax
			args := append(u.flags.argsUnder("", u.flags.resolved.resourceInclude), "-S", u.compile.Source)
			err = u.check(func(text io.Writer) (err error) {
				read, err = f.compile(ctx, args, text)
				return err
			})
			if err == nil || isFatal(err) {
				break
			}
		}
		if err == nil || isFatal(err) {
			return read, err
		}
		if firstErr == nil {
			firstErr = err
		}
	}
	if strings.HasSuffix(firstErr.Error(), "file not found") {
		return nil, fmt.Errorf("%w; install it for %s or, if the build generates it, "+
			"build first and add the build folder", firstErr, u.flags.resolved.triple)
	}
	return nil, firstErr
}

// compile writes a file's IR to output, and returns the files that clang read.
func (f *freezer) compile(ctx context.Context, args []string, output io.Writer) ([]string, error) {
	list, err := os.CreateTemp(f.scratch, "read")
	if err != nil {
		return nil, fatalError{err}
	}
	defer os.Remove(list.Name())
	list.Close()
	args = slices.Concat(args, unoptimizedArgs, []string{"-MD", "-MV", "-MT", "x", "-MF", list.Name()})
	cmd := f.clang.command(ctx, args...)
	cmd.Dir, cmd.Stdout = f.scratch, output
	if _, err := run(cmd); err != nil {
		return nil, err
	}
	rule, err := os.ReadFile(list.Name())
	return parseDependencies(string(rule)), asFatal(err)
}

func (f *freezer) collect(u *unit, read []string, headers *headerSearch) error {
	for _, folder := range headers.folders {
		if folder != headers.resourceInclude {
			if _, err := f.tree.mirror(folder); err != nil {
				return err
			}
		}
	}
	for _, file := range u.flags.files {
		read = append(read, file.path)
	}
	for _, file := range read {
		if f.isSanitizerList(file) {
			continue
		}
		if err := headers.addFile(file); err != nil {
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

func (f *freezer) compileFrozen(ctx context.Context, u *unit) error {
	u.Source = corpus.Root + u.compile.Source
	return f.keepIR(u, func(bitcode io.Writer) error {
		read, err := f.compile(ctx, append(u.flags.frozen(), "-c", u.Source), bitcode)
		if err != nil {
			return fmt.Errorf("it compiles in place, but its frozen copy does not: %w", err)
		}
		for _, file := range read {
			if !isWithin(corpus.Root, file) && !isWithin(corpus.ResourceInclude, file) && !f.isSanitizerList(file) {
				return fmt.Errorf("its frozen copy still reads %s; include that by a relative name", file)
			}
		}
		return nil
	})
}
