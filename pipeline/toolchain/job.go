package toolchain

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"tracker/internal/proc"
	"tracker/pipeline/driver"
	"tracker/store"
)

const jobRoot = proc.Cwd

func (c component) inJob(name string) string { return path.Join(jobRoot, c.link(), name) }

// PluginPath returns the path by which a job's tool loads an entry of Needs.Plugins.
func PluginPath(plugin string) string {
	c := component{plugin: plugin}
	return c.inJob(c.file())
}

// A WorkDir is a private folder in which a toolchain runs. Every path that a tool
// is given is constant, because the length of a path changes the count. The
// folder starts with tmp, a link named after each tool, and plugin-* links.
type WorkDir struct {
	Path string
	Env  []string

	tools     map[Tool]store.Tool
	libraries map[component][]string // as the job sees them
}

// NewWorkDir makes a job, for a toolchain that came from Provider.Get. The caller closes it.
func (t *Toolchain) NewWorkDir() (*WorkDir, error) {
	job, err := newJob(t.data)
	if err != nil {
		return nil, err
	}
	job.tools = t.Tools
	for c, fingerprint := range t.fingerprints {
		if err := job.link(c, folderOf(t.data, fingerprint)); err != nil {
			return nil, errors.Join(err, job.Close())
		}
	}
	return job, nil
}

func newJob(data *store.Store) (*WorkDir, error) {
	dir, err := data.TempDir()
	if err != nil {
		return nil, err
	}
	// LLVM uses PWD instead of the real working directory.
	env := []string{"LC_ALL=C", "LLVM_DISABLE_SYMBOLIZATION=1", "PWD=" + jobRoot, "TMPDIR=" + jobRoot + "/tmp"}
	return &WorkDir{Path: dir, Env: env, libraries: map[component][]string{}}, os.Mkdir(filepath.Join(dir, "tmp"), 0o777)
}

func (j *WorkDir) link(c component, folder string) error {
	entries, err := os.ReadDir(filepath.Join(folder, libraryDir))
	if err != nil {
		return err
	}
	var libraries []string
	for _, entry := range entries {
		libraries = append(libraries, c.inJob(path.Join(libraryDir, entry.Name())))
	}
	j.libraries[c] = libraries
	return os.Symlink(folder, filepath.Join(j.Path, c.link()))
}

// WithLimits is proc.WithLimits for the job's tool.
func (j *WorkDir) WithLimits(ctx context.Context, timeout time.Duration, run func(context.Context) error) (proc.Usage, error) {
	return proc.WithLimits(ctx, j.Path, timeout, run)
}

// Close removes the job's folder.
func (j *WorkDir) Close() error { return os.RemoveAll(j.Path) }

// Command returns the whole command line that runs a tool with args in j.Dir.
func (j *WorkDir) Command(tool Tool, args ...string) []string {
	c := component{tool: tool}
	return slices.Concat(j.launcher(c, args), []string{c.inJob(c.file())}, strings.Fields(j.tools[tool].Arguments), args)
}

// launcher starts a tool's own loader, on its own libraries and those of the
// plugins that args name. A static tool needs none.
func (j *WorkDir) launcher(tool component, args []string) []string {
	if len(j.libraries[tool]) == 0 {
		return nil
	}
	// An RPATH would lead back to the build folder. The loader knows each
	// library by its path, and the program by the empty name.
	objects := append([]string{""}, j.libraries[tool]...)
	folders := []string{tool.inJob(libraryDir)}
	for _, plugin := range j.pluginsIn(args) {
		objects = append(append(objects, PluginPath(plugin.plugin)), j.libraries[plugin]...)
		folders = append(folders, plugin.inJob(libraryDir))
	}
	return []string{
		tool.inJob(loaderFile), "--inhibit-cache",
		"--inhibit-rpath", strings.Join(objects, ":"),
		"--library-path", strings.Join(folders, ":"),
	}
}

func (j *WorkDir) pluginsIn(args []string) []component {
	var named Needs
	for c := range j.libraries {
		if c.plugin != "" && strings.Contains(strings.Join(args, " "), PluginPath(c.plugin)) {
			named.Plugins = append(named.Plugins, c.plugin)
		}
	}
	return named.components()
}

// Run runs a tool without counting it.
func (j *WorkDir) Run(ctx context.Context, tool Tool, args []string, stdin io.Reader, stdout, stderr io.Writer) error {
	argv := j.Command(tool, args...)
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = j.Path, j.Env
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
	if err := proc.RunTied(cmd); err != nil {
		return fmt.Errorf("running %s: %w", tool, err)
	}
	return nil
}

var componentFolder = regexp.MustCompile(
	jobRoot + `/(` + driver.Pattern(func(d driver.Driver) string { return string(d.Tool) }) + `|plugin-\w+)/(bin|lib)/`)

// StripJobPaths rewrites a tool's message without the paths that only a job has.
func StripJobPaths(message string) string {
	return strings.TrimSpace(componentFolder.ReplaceAllString(message, ""))
}
