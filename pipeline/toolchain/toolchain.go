// Package toolchain turns a name (a revision, a path, a release) into a
// fingerprinted copy of LLVM's tools that runs the same way from any folder.
package toolchain

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"tracker/store"
)

// The layout of a toolchain's folder, and how a job reaches it.
const (
	optFile    = "bin/opt"
	libraryDir = "lib"
	loaderFile = "ld.so"

	linkName = "toolchain"
	jobRoot  = "/proc/self/cwd/" + linkName
)

// A Toolchain is one build of LLVM's tools, with all the libraries they load.
type Toolchain struct {
	store.Toolchain
	data *store.Store
}

func folderOf(data *store.Store, fingerprint string) string {
	return data.Path("toolchains", fingerprint)
}

// A Job is a private folder in which a toolchain runs. Every path that the
// tool sees is constant, because the length of a path moves its count.
type Job struct {
	Dir string
	Env []string

	launcher []string
}

// NewJob makes a job. The caller closes it.
func (t *Toolchain) NewJob() (*Job, error) {
	return newJob(t.data, folderOf(t.data, t.Fingerprint))
}

func newJob(data *store.Store, folder string) (*Job, error) {
	libraries, err := os.ReadDir(filepath.Join(folder, libraryDir))
	if err != nil {
		return nil, err
	}
	dir, err := data.TempDir()
	if err != nil {
		return nil, err
	}
	job := &Job{Dir: dir, Env: []string{"LC_ALL=C", "LLVM_DISABLE_SYMBOLIZATION=1"}}
	if len(libraries) > 0 {
		// An RPATH would lead back to the build folder. The loader knows each
		// library by its path, and the program by the empty name.
		objects := []string{""}
		for _, library := range libraries {
			objects = append(objects, path.Join(jobRoot, libraryDir, library.Name()))
		}
		job.launcher = []string{
			path.Join(jobRoot, loaderFile), "--inhibit-cache",
			"--inhibit-rpath", strings.Join(objects, ":"),
			"--library-path", path.Join(jobRoot, libraryDir),
		}
	}
	return job, os.Symlink(folder, filepath.Join(dir, linkName))
}

// Close removes the job's folder.
func (j *Job) Close() error { return os.RemoveAll(j.Dir) }

// Opt returns the whole command line that runs opt with args in j.Dir.
func (j *Job) Opt(args ...string) []string {
	argv := append([]string{}, j.launcher...)
	return append(append(argv, path.Join(jobRoot, optFile)), args...)
}

// RunOpt runs opt without counting it.
func (j *Job) RunOpt(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) error {
	argv := j.Opt(args...)
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = j.Dir, j.Env
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
	if err := runTied(cmd); err != nil {
		return fmt.Errorf("running opt: %w", err)
	}
	return nil
}

// Readable rewrites a tool's message without the paths that only a job has.
func Readable(message string) string {
	return strings.TrimSpace(strings.NewReplacer(jobRoot+"/bin/", "", jobRoot+"/lib/", "").Replace(message))
}
