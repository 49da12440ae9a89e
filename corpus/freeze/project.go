package freeze

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"tracker/corpus"
	"tracker/corpus/compiledb"
)

// A project is the files and the build that Request.Path names.
type project struct {
	units []*unit
	build compiledb.Build
	close func()

	top      string // the folder from which the units' paths start
	buildDir string // empty unless the user has a build folder
}

func exists(path ...string) bool {
	_, err := os.Stat(filepath.Join(path...))
	return err == nil
}

func isBuildFolder(dir string) bool {
	return exists(dir, "build.ninja") || exists(dir, "CMakeCache.txt")
}

func (f *freezer) openProject(ctx context.Context) (*project, error) {
	const takes = "give a folder of IR or of C and C++ sources, " +
		"a compile_commands.json or its folder, or a CMake project"
	info, err := os.Stat(f.Path)
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, takes)
	}
	isConfigured := exists(f.Path, compiledb.FileName) || isBuildFolder(f.Path)
	isDatabase := !info.IsDir() && strings.EqualFold(filepath.Ext(f.Path), ".json")
	var p *project
	switch {
	case exists(f.Path, "CMakeLists.txt") && (!isConfigured || len(f.Extra) > 0):
		return f.configure(ctx)
	case len(f.Extra) > 0 && (isConfigured || isDatabase):
		return nil, fmt.Errorf("%s is already configured, so the arguments after -- have no use; "+
			"leave them out, or give the CMake project's source folder", f.Path)
	case isConfigured:
		p, err = f.readBuild(ctx, filepath.Join(f.Path, compiledb.FileName))
	case isDatabase:
		p, err = f.readBuild(ctx, f.Path)
	default:
		p, err = f.readFolder(info.IsDir())
	}
	if err != nil {
		return nil, err
	}
	if len(p.units) == 0 {
		return nil, fmt.Errorf("%s has no C, C++ or IR files; %s", f.Path, takes)
	}
	p.close = func() {}
	return p, nil
}

// readBuild takes the compiles from a database, and the links from the build beside it.
func (f *freezer) readBuild(ctx context.Context, database string) (*project, error) {
	// The path may be a symbolic link that was put in the source folder for editors.
	database = compiledb.ResolveDir("/", database)
	dir := filepath.Dir(database)
	var build *compiledb.Build
	var err error
	switch {
	case exists(database):
		if build, err = compiledb.Read(database); err != nil {
			return nil, err
		}
		if err := corpus.CheckCount(len(build.Compiles)); err != nil && f.Sample == 0 && len(f.Only) == 0 {
			return nil, fmt.Errorf("cannot take %s: %w with --only or --sample", database, err)
		}
		if len(build.Compiles) > 0 && !isBuildFolder(dir) {
			dir = build.Compiles[0].Dir
		}
		if err := readLinks(ctx, build, dir); err != nil {
			f.result.LeftOut = append(f.result.LeftOut, Omission{"every link", err.Error()})
		}
	case exists(dir, "build.ninja"):
		if build, err = askNinja(ctx, dir); err != nil {
			return nil, err
		}
	default:
		return nil, fmt.Errorf("%s has no %s; make one with: cmake -DCMAKE_EXPORT_COMPILE_COMMANDS=ON %[1]s",
			dir, compiledb.FileName)
	}
	units := f.unitsOf(build)
	return &project{units: units, build: *build, top: setPaths(units, filepath.Dir(database)), buildDir: dir}, nil
}

func readLinks(ctx context.Context, build *compiledb.Build, dir string) error {
	if !exists(dir, "build.ninja") {
		return build.ReadLinkScripts(dir)
	}
	all, err := askNinja(ctx, dir)
	if err == nil {
		build.Links, build.Archives = all.Links, all.Archives
	}
	return err
}

// askNinja uses compdb, the only tool of Ninja's that expands response files. It exits before
// Ninja opens its logs or regenerates anything, so the build folder is only read.
func askNinja(ctx context.Context, dir string) (*compiledb.Build, error) {
	var database bytes.Buffer
	cmd := exec.CommandContext(ctx, "ninja", "-t", "compdb", "-x")
	cmd.Dir, cmd.Stdout = dir, &database
	if _, err := run(cmd); errors.Is(err, exec.ErrNotFound) {
		return nil, fmt.Errorf("%s is a Ninja build, and there is no ninja on the PATH; "+
			"install it (apt-get install ninja-build)", dir)
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the build in %s: %w", dir, err)
	}
	return compiledb.Parse(database.Bytes(), dir)
}

// readFolder reads files that have no build system. A source sees the headers of the folder and of its benchmark.
func (f *freezer) readFolder(isDir bool) (*project, error) {
	modules, err := corpus.FindIR(f.Path)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", f.Path, err)
	}
	sources, err := corpus.Find(f.Path, compiledb.IsSource)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", f.Path, err)
	}
	if len(modules) > 0 && len(sources) == 0 && (f.Target != "" || f.Clang != "" || len(f.Extra) > 0) {
		return nil, fmt.Errorf("%s holds only IR, which is frozen as it is; "+
			"leave out --clang, --target and the arguments after --, or give the sources", f.Path)
	}
	top := f.Path
	if !isDir {
		top = filepath.Dir(top)
	}
	var units []*unit
	for _, file := range modules {
		units = append(units, &unit{
			FrozenFile: corpus.FrozenFile{Benchmark: file.Benchmark, Name: file.Name},
			ir:         &file, origin: compiledb.Resolve(top, file.Path()), path: file.Path(),
		})
	}
	// Paths in the extra flags are relative to the user's working directory.
	here, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	for _, file := range sources {
		compile := compiledb.Compile{Command: compiledb.Command{Dir: here, Args: slices.Clone(f.Extra)},
			Source: compiledb.Resolve(top, file.Path())}
		for _, dir := range []string{filepath.Join(top, file.Benchmark), top} {
			compile.Args = append(compile.Args, "-idirafter", dir, "-I", filepath.Join(dir, "include"))
		}
		u := f.newUnit(file.Benchmark, file.Name, &compile, nil)
		u.path = file.Path()
		units = append(units, u)
	}
	f.result.DroppedExtra = f.describeExtra(here)
	return &project{units: sortUnits(units, strings.Compare), top: top}, nil
}
