package freeze

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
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
	path, version string
	resourceDir   string

	setups  memo[*setup]
	lock    sync.Mutex
	dropped map[string]bool // from compiles
}

// A setup is what clang makes of a set of flags on this machine.
type setup struct {
	flags           []string // the plain flags that it takes, with defaults pinned
	triple          string
	systemFolders   []string
	resourceInclude string // the one among them that belongs to clang
}

var (
	clangVersion = regexp.MustCompile(`clang version (\d+[.\d]*)`)
	targetLine   = regexp.MustCompile(`(?m)^Target: (.+)$`)
	searchList   = regexp.MustCompile(`(?s)#include <\.\.\.> search starts here:\n(.*)End of search list`)
	nativeFlag   = oneOf(`-m(arch|cpu|tune)=native`)
	targetCPU    = regexp.MustCompile(` -target-cpu (\S+)`)
	// Each names a flag or its value in quotes. An unused flag is an error to some releases.
	flagComplaint = regexp.MustCompile(`(?m)(?:unknown argument|unsupported option|unsupported argument|argument unused during compilation|optimization flag|unknown target CPU|unknown FP unit|invalid value|the clang compiler does not support|Unknown command line argument|option):? '(.+?)'`)
)

// triple takes a bare CPU to mean Linux, for which clang would find no headers.
func (r Request) triple() string {
	if r.Target != "" && !strings.Contains(r.Target, "-") {
		return r.Target + "-linux-gnu"
	}
	return r.Target
}

// findClang prefers the oldest release, whose bitcode every later one reads.
func (f *freezer) findClang(ctx context.Context) error {
	if f.clang != nil {
		return nil
	}
	name := f.Clang
	if major, ok := strings.CutPrefix(name, "llvm-"); ok && !exists(name) {
		name = "clang-" + major
	} else if name == "" {
		all := installed("clang")
		if len(all) == 0 {
			return errors.New("freezing sources needs clang, and there is none on the PATH; install the oldest release that you will compare (apt-get install clang-14), or name one with --clang")
		}
		name = all[0]
	}
	path, err := exec.LookPath(name)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		return fmt.Errorf("%w; --clang takes a name such as clang-14, or the path of a clang", err)
	}
	c := &clang{path: path, dropped: map[string]bool{}}
	banner, _ := c.output(ctx, "--version")
	version := clangVersion.FindStringSubmatch(banner)
	if version == nil {
		return fmt.Errorf("%s --version does not say that it is clang; --clang takes a name such as clang-14, or the path of a clang", path)
	}
	if c.resourceDir, err = c.output(ctx, "-print-resource-dir"); err != nil {
		return err
	}
	if f.Target != "" {
		if _, err := c.output(ctx, "--target="+f.triple(), "-fsyntax-only", "-x", "c", os.DevNull); err != nil {
			return fmt.Errorf("%s cannot compile for %s (%w); --target takes a triple such as aarch64-linux-gnu", path, f.Target, err)
		}
	}
	c.version, c.resourceDir = version[1], compiledb.ResolveDir("/", c.resourceDir)
	f.clang = c
	return nil
}

// command leaves out the user's environment, where CPATH and its like would add headers.
func (c *clang) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, c.path, args...)
	cmd.Dir, cmd.Env = "/", []string{"LC_ALL=C", "PATH=" + os.Getenv("PATH"), "PWD=" + proc.Cwd, "CCACHE_DISABLE=1"}
	return cmd
}

func (c *clang) output(ctx context.Context, args ...string) (string, error) {
	var stdout strings.Builder
	cmd := c.command(ctx, args...)
	cmd.Stdout = &stdout
	_, err := run(cmd)
	return strings.TrimSpace(stdout.String()), err
}

// setupFor asks clang once about each distinct set of flags.
func (c *clang) setupFor(ctx context.Context, f flags) (*setup, error) {
	fixed := slices.Concat([]string{"-v", "-c", "-o", "-", "-fno-caret-diagnostics", "-x", f.language, os.DevNull}, f.machine)
	return c.setups.get(measure.Hash(slices.Concat(fixed, slices.Concat(f.plain...))...), func() (*setup, error) {
		accepted, refused, report, err := c.tryFlags(ctx, fixed, f.plain)
		if err != nil {
			return nil, err
		}
		c.noteDropped(refused)
		target := targetLine.FindStringSubmatch(report)
		if target == nil {
			return nil, fmt.Errorf("%s -v names no target", c.path)
		}
		s := &setup{flags: accepted, triple: target[1], resourceInclude: compiledb.ResolveDir(c.resourceDir, "include")}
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
		// Whether this is the default is up to whoever built clang.
		if strings.Contains(s.triple, "-linux") && !slices.ContainsFunc(s.flags, picFlag.MatchString) {
			s.flags = append(s.flags, "-fPIE")
		}
		return s, nil
	})
}

// tryFlags runs clang until it complains of none of the options, and returns what it then printed.
func (c *clang) tryFlags(ctx context.Context, fixed []string, options []option) (accepted []string, refused []option, stderr string, err error) {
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
		options, accepted = kept, slices.Concat(kept...)
		stderr, err = run(c.command(ctx, slices.Concat(fixed, accepted)...))
		complaints := flagComplaint.FindAllStringSubmatch(stderr, -1)
		isRefused = func(o option) bool {
			return slices.ContainsFunc(complaints, func(complaint []string) bool { return o.isNamedBy(complaint[1]) })
		}
		if !slices.ContainsFunc(options, isRefused) {
			return accepted, refused, stderr, err
		}
	}
}

// isNamedBy reports whether a complaint is about o. Without its standard a file would be another program.
func (o option) isNamedBy(quoted string) bool {
	flag, value, _ := strings.Cut(o.value(), "=")
	return flag != "-std" && (quoted == strings.Join(o, " ") || quoted == o.value() || quoted == value || quoted == flag+"=")
}

func (c *clang) noteDropped(options []option) {
	c.lock.Lock()
	defer c.lock.Unlock()
	for _, o := range options {
		c.dropped[strings.Join(o, " ")] = true
	}
}

func (c *clang) droppedFlags() []string { return slices.Sorted(maps.Keys(c.dropped)) }
