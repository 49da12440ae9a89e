package freeze

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/kballard/go-shellquote"

	"tracker/corpus/compiledb"
	"tracker/internal/proc"
	"tracker/store/cache"
)

// configure runs CMake in a scratch folder. The folder's path ends up in command
// lines, so it is constant: adding the corpus again must keep its measurements.
func (f *freezer) configure(ctx context.Context) (p *project, err error) {
	if _, err := exec.LookPath("cmake"); err != nil {
		return nil, fmt.Errorf("%s is a CMake project, and there is no cmake on the PATH; "+
			"install it (apt-get install cmake)", f.Path)
	}
	if err := f.openClang(ctx); err != nil {
		return nil, err
	}
	folder := filepath.Join(filepath.Dir(f.scratch), "cmake-"+f.Name)
	unlock, err := cache.LockFolder(ctx, folder)
	if err != nil {
		return nil, err
	}
	release := func() {
		os.RemoveAll(folder)
		unlock()
	}
	if p, err = f.configureIn(ctx, filepath.Join(folder, "build")); err != nil {
		release()
		return nil, err
	}
	p.close, p.buildDir = release, ""
	return p, nil
}

func (f *freezer) configureIn(ctx context.Context, dir string) (*project, error) {
	if err := os.RemoveAll(dir); err != nil {
		return nil, err
	}
	f.Progress("Configuring with CMake", 0, 0)
	args := []string{"cmake", "-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_CXX_SCAN_FOR_MODULES=OFF"}
	if f.Target != "" {
		cpu, _, _ := strings.Cut(f.Target, "-")
		args = append(args, "-DCMAKE_SYSTEM_NAME=Linux", "-DCMAKE_SYSTEM_PROCESSOR="+cpu)
		for _, language := range []string{"C", "CXX", "ASM"} {
			args = append(args, "-DCMAKE_"+language+"_COMPILER_TARGET="+f.triple())
		}
	}
	// The last -S and -B win, and the user's arguments override the environment.
	args = append(args, f.Extra...)
	args = append(args, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", "-S", f.Path, "-B", dir)
	compiler := shellquote.Join(f.clang.path)
	env := append(os.Environ(), "CC="+compiler, "CXX="+compiler+" --driver-mode=g++")
	if _, err := exec.LookPath("ninja"); err == nil {
		env = append(env, "CMAKE_GENERATOR=Ninja")
	}
	var stderr bytes.Buffer
	status, err := proc.RunWatched(ctx, &exec.Cmd{Args: args, Env: env, Stderr: &stderr})
	if err != nil {
		return nil, err
	}
	if status != 0 {
		return nil, fmt.Errorf("cannot configure %s; "+
			"give CMake what it needs after --, or configure a build folder and add that. CMake said:\n%s",
			f.Path, firstCMakeError(stderr.String()))
	}
	if exists(dir, compiledb.FileName) {
		p, err := f.readBuild(ctx, filepath.Join(dir, compiledb.FileName))
		if err != nil || len(p.units) > 0 {
			return p, err
		}
	}
	return nil, fmt.Errorf("the CMake project %s compiles nothing as it is configured; "+
		"switch its targets on with arguments after --", f.Path)
}

func firstCMakeError(stderr string) string {
	const maxLines = 20
	lines := strings.Split(strings.TrimSpace(stderr[max(0, strings.Index(stderr, "CMake Error")):]), "\n")
	return strings.Join(lines[:min(maxLines, len(lines))], "\n")
}
