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

func (c component) inWorkDir(name string) string { return path.Join(proc.Cwd, c.link(), name) }

// PluginPath returns the path by which a tool in a work directory loads an entry of Needs.Plugins.
func PluginPath(plugin string) string {
	c := component{plugin: plugin}
	return c.inWorkDir(c.file())
}

// A WorkDir is a private folder in which a toolchain runs. Every path that a tool
// is given is constant, because the length of a path changes the count. The
// folder starts with tmp, a link named after each tool, and plugin-* links.
type WorkDir struct {
	Path string
	Env  []string
	// SeesMachine lets a compiler find this machine's headers, as it would on its own.
	SeesMachine bool

	tools     map[Tool]store.Tool
	libraries map[component][]string // as a tool sees them

	mirrored, copied string // the arguments of MirrorSource
}

// NewWorkDir needs a toolchain that came from Provider.Get. The caller closes the directory.
func (t *Toolchain) NewWorkDir() (*WorkDir, error) {
	workDir, err := newWorkDir(t.data)
	if err != nil {
		return nil, err
	}
	workDir.tools = t.Tools
	for c, fingerprint := range t.fingerprints {
		if err := workDir.link(c, folderOf(t.data, fingerprint)); err != nil {
			return nil, errors.Join(err, workDir.Close())
		}
	}
	return workDir, nil
}

func newWorkDir(data *store.Store) (*WorkDir, error) {
	dir, err := data.TempDir()
	if err != nil {
		return nil, err
	}
	// LLVM uses PWD instead of the real working directory.
	env := []string{"LC_ALL=C", "LLVM_DISABLE_SYMBOLIZATION=1", "PWD=" + proc.Cwd, "TMPDIR=" + proc.Cwd + "/tmp"}
	return &WorkDir{Path: dir, Env: env, libraries: map[component][]string{}},
		os.Mkdir(filepath.Join(dir, "tmp"), 0o777)
}

func (w *WorkDir) link(c component, folder string) error {
	entries, err := os.ReadDir(filepath.Join(folder, libraryDir))
	if err != nil {
		return err
	}
	var libraries []string
	for _, entry := range entries {
		libraries = append(libraries, c.inWorkDir(path.Join(libraryDir, entry.Name())))
	}
	w.libraries[c] = libraries
	return os.Symlink(folder, filepath.Join(w.Path, c.link()))
}

// WithLimits is proc.WithLimits for a tool that runs in the directory.
func (w *WorkDir) WithLimits(ctx context.Context, timeout time.Duration,
	run func(context.Context) error) (proc.Usage, error) {
	return proc.WithLimits(ctx, w.Path, timeout, run)
}

func (w *WorkDir) Close() error { return os.RemoveAll(w.Path) }

// Command returns the whole command line that runs a tool with args in the directory.
func (w *WorkDir) Command(tool Tool, args ...string) []string {
	c := component{tool: tool}
	isolation := strings.Fields(w.tools[tool].Arguments)
	if hiding := tool.Driver().MachineFlag; w.SeesMachine && hiding != "" {
		isolation = slices.DeleteFunc(isolation, func(arg string) bool { return strings.HasPrefix(arg, hiding) })
	}
	return slices.Concat(w.launcher(c, args), []string{c.inWorkDir(c.file())}, isolation, args)
}

// launcher starts a tool's own loader, on its own libraries and those of the
// plugins that args name. A static tool needs none.
func (w *WorkDir) launcher(tool component, args []string) []string {
	if len(w.libraries[tool]) == 0 {
		return nil
	}
	// An RPATH would lead back to the build folder. The loader knows each
	// library by its path, and the program by the empty name.
	objects := append([]string{""}, w.libraries[tool]...)
	folders := []string{tool.inWorkDir(libraryDir)}
	for _, plugin := range w.pluginsIn(args) {
		objects = append(append(objects, PluginPath(plugin.plugin)), w.libraries[plugin]...)
		folders = append(folders, plugin.inWorkDir(libraryDir))
	}
	return []string{
		tool.inWorkDir(loaderFile), "--inhibit-cache",
		"--inhibit-rpath", strings.Join(objects, ":"),
		"--library-path", strings.Join(folders, ":"),
	}
}

func (w *WorkDir) pluginsIn(args []string) []component {
	var named Needs
	for c := range w.libraries {
		if c.plugin != "" && strings.Contains(strings.Join(args, " "), PluginPath(c.plugin)) {
			named.Plugins = append(named.Plugins, c.plugin)
		}
	}
	return named.components()
}

// Run runs a tool without counting it.
func (w *WorkDir) Run(ctx context.Context, tool Tool, args []string, stdin io.Reader, stdout, stderr io.Writer) error {
	argv := w.Command(tool, args...)
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = w.Path, w.Env
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
	if err := proc.RunTied(cmd); err != nil {
		return fmt.Errorf("running %s: %w", tool, err)
	}
	return nil
}

var componentFolder = regexp.MustCompile(
	proc.Cwd + `/(` + driver.Pattern(func(d driver.Driver) string { return string(d.Tool) }) +
		`|tool-[\w.+-]+|plugin-\w+)/(bin|lib)/`)

// StripWorkDirPaths rewrites a tool's message without the paths that exist only in a work directory.
func StripWorkDirPaths(message string) string {
	return strings.TrimSpace(componentFolder.ReplaceAllString(message, ""))
}
