package freeze

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"

	"tracker/corpus/compiledb"
	"tracker/internal/proc"
	"tracker/measure"
)

// A clang is the compiler that freezes a corpus.
type clang struct {
	path, version   string
	resourceDir     string
	resourceInclude string // the folder of its own headers

	resolved memo[*resolvedFlags]
	lock     sync.Mutex
	dropped  map[string]bool // flags that clang refused
}

// resolvedFlags are how clang interprets a set of flags on this machine.
type resolvedFlags struct {
	flags           []string // the plain flags that clang accepts, with defaults pinned
	triple          string
	systemFolders   []string
	resourceInclude string // the system folder that belongs to clang
}

var (
	clangVersion = regexp.MustCompile(`clang version (\d+[.\d]*)`)
	targetLine   = regexp.MustCompile(`(?m)^Target: (.+)$`)
	searchList   = regexp.MustCompile(`(?s)#include <\.\.\.> search starts here:\n(.*)End of search list`)
	nativeFlag   = oneOf(`-m(arch|cpu|tune)=native`)
	targetCPU    = regexp.MustCompile(` -target-cpu (\S+)`)
	// Each message names a flag or its value in quotes. An unused flag is an error in some releases.
	flagError = regexp.MustCompile(`(?m)(?:unknown argument|unsupported option|unsupported argument|` +
		`argument unused during compilation|optimization flag|unknown target CPU|unknown FP unit|` +
		`invalid value|the clang compiler does not support|Unknown command line argument|option):? '(.+?)'`)
)

// triple completes a bare CPU name to a Linux triple. Otherwise clang would find no headers.
func (r Request) triple() string {
	if r.Target != "" && !strings.Contains(r.Target, "-") {
		return r.Target + "-linux-gnu"
	}
	return r.Target
}

// openClang sets f.clang, the first time that one is needed.
func (f *freezer) openClang(ctx context.Context) error {
	if f.clang != nil {
		return nil
	}
	path, err := f.FindClang(f.Clang)
	if err != nil {
		return err
	}
	c := &clang{path: path, dropped: map[string]bool{}}
	banner, _ := c.output(ctx, "--version")
	version := clangVersion.FindStringSubmatch(banner)
	if version == nil {
		return fmt.Errorf("%s --version does not say that it is clang; "+
			"--clang takes a name such as clang-14, or the path of a clang", path)
	}
	if c.resourceDir, err = c.output(ctx, "-print-resource-dir"); err != nil {
		return err
	}
	if f.Target != "" {
		_, err := c.output(ctx, "--target="+f.triple(), "-fsyntax-only", "-x", "c", os.DevNull)
		if err != nil {
			return fmt.Errorf("%s cannot compile for %s (%w); "+
				"--target takes a triple such as aarch64-linux-gnu", path, f.Target, err)
		}
	}
	c.version = version[1]
	c.resourceDir = compiledb.ResolveDir("/", c.resourceDir)
	c.resourceInclude = compiledb.ResolveDir(c.resourceDir, "include")
	f.clang = c
	return nil
}

// command leaves out the user's environment, where CPATH and similar variables would add headers.
func (c *clang) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, c.path, args...)
	cmd.Dir = "/"
	cmd.Env = []string{"LC_ALL=C", "PATH=" + os.Getenv("PATH"), "PWD=" + proc.Cwd, "CCACHE_DISABLE=1"}
	return cmd
}

func (c *clang) output(ctx context.Context, args ...string) (string, error) {
	var stdout strings.Builder
	cmd := c.command(ctx, args...)
	cmd.Stdout = &stdout
	_, err := run(cmd)
	return strings.TrimSpace(stdout.String()), err
}

// resolve asks clang once about each distinct set of flags.
func (c *clang) resolve(ctx context.Context, f flags) (*resolvedFlags, error) {
	fixed := append([]string{"-v", "-c", "-o", "-", "-fno-caret-diagnostics", "-x", f.language, os.DevNull},
		f.machine...)
	key := measure.Hash(slices.Concat(fixed, slices.Concat(f.plain...))...)
	return c.resolved.get(key, func() (*resolvedFlags, error) {
		accepted, refused, report, err := c.tryFlags(ctx, fixed, f.plain)
		if err != nil {
			return nil, err
		}
		c.noteDropped(refused)
		target := targetLine.FindStringSubmatch(report)
		if target == nil {
			return nil, fmt.Errorf("%s -v names no target", c.path)
		}
		s := &resolvedFlags{flags: accepted, triple: target[1], resourceInclude: c.resourceInclude}
		if list := searchList.FindStringSubmatch(report); list != nil {
			for line := range strings.Lines(list[1]) {
				s.systemFolders = append(s.systemFolders, compiledb.ResolveDir("/", strings.TrimSpace(line)))
			}
		}
		for i, flag := range s.flags {
			if cpu := targetCPU.FindStringSubmatch(report); cpu != nil && nativeFlag.MatchString(flag) {
				s.flags[i] = strings.TrimSuffix(flag, "native") + cpu[1]
			}
		}
		// Whether -fPIE is the default depends on how clang was built.
		if strings.Contains(s.triple, "-linux") && !slices.ContainsFunc(s.flags, picFlag.MatchString) {
			s.flags = append(s.flags, "-fPIE")
		}
		return s, nil
	})
}

// tryFlags drops the options that clang complains of until it accepts the rest, and returns its last stderr.
func (c *clang) tryFlags(
	ctx context.Context, fixed []string, options []option,
) (accepted []string, refused []option, stderr string, err error) {
	isRefused := func(o option) bool { return unfreezable.MatchString(o[0]) }
	for {
		var kept []option
		for _, o := range options {
			if isRefused(o) {
				refused = append(refused, o)
			} else {
				kept = append(kept, o)
			}
		}
		options = kept
		accepted = slices.Concat(kept...)
		stderr, err = run(c.command(ctx, slices.Concat(fixed, accepted)...))
		complaints := flagError.FindAllStringSubmatch(stderr, -1)
		isRefused = func(o option) bool {
			return slices.ContainsFunc(complaints, func(complaint []string) bool { return o.isNamedBy(complaint[1]) })
		}
		if !slices.ContainsFunc(options, isRefused) {
			return accepted, refused, stderr, err
		}
	}
}

// isNamedBy reports whether an error that quotes this text is about o. -std is
// never dropped, because that would change the program's meaning.
func (o option) isNamedBy(quoted string) bool {
	flag, value, _ := strings.Cut(o.value(), "=")
	return flag != "-std" &&
		(quoted == strings.Join(o, " ") || quoted == o.value() || quoted == value || quoted == flag+"=")
}

func (c *clang) noteDropped(options []option) {
	c.lock.Lock()
	defer c.lock.Unlock()
	for _, o := range options {
		c.dropped[strings.Join(o, " ")] = true
	}
}

func (c *clang) droppedFlags() []string { return slices.Sorted(maps.Keys(c.dropped)) }
