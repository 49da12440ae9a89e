package freeze

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"tracker/corpus/compiledb"
)

var (
	missingHeader = regexp.MustCompile(`'([^']+)' file not found`)
	plainWord     = regexp.MustCompile(`^[\w.+-]+$`)
)

// CMake gives each target a Ninja target with this prefix, which generates all that its compiles need.
const prerequisitesPrefix = "cmake_object_order_depends_target_"

// checkGenerated returns an error if some units need files that Ninja has yet to generate.
// To replace those units would make the sample depend on how much has been built.
func (f *freezer) checkGenerated(ctx context.Context, p *project, units []*unit) error {
	if p.buildDir == "" || !exists(p.buildDir, "build.ninja") {
		return nil
	}
	failed, err := f.preprocess(ctx, units)
	if err != nil || len(failed) == 0 {
		return err
	}
	targets := ninjaTargets(ctx, p.buildDir)
	var waiting []*unit
	var outputs, benchmarks []string
	for _, u := range failed {
		output := p.outputNeededBy(u, targets)
		if output == "" {
			continue
		}
		waiting, outputs = append(waiting, u), append(outputs, output)
		if plainWord.MatchString(u.Benchmark) && slices.Contains(targets, prerequisitesPrefix+u.Benchmark) {
			benchmarks = append(benchmarks, u.Benchmark)
		}
	}
	if len(waiting) == 0 {
		return nil
	}
	distinct := func(words []string) []string { return slices.Compact(slices.Sorted(slices.Values(words))) }
	command := shellquote.Join(append([]string{"ninja", "-C", p.buildDir}, distinct(outputs)...)...)
	benchmarks = distinct(benchmarks)
	if len(benchmarks) == 1 {
		command += " " + prerequisitesPrefix + benchmarks[0]
	} else if len(benchmarks) > 1 {
		command += " " + prerequisitesPrefix + "{" + strings.Join(benchmarks, ",") + "}"
	}
	return fmt.Errorf("the build has not yet generated what %d of the sample's files need, such as %s for %s, "+
		"so nothing was added; generate it, and add the corpus again:\n    %s",
		len(waiting), outputs[0], waiting[0].fullName(), command)
}

// preprocess returns copies of the units that fail even that. It takes seconds where compiling takes minutes.
func (f *freezer) preprocess(ctx context.Context, units []*unit) ([]*unit, error) {
	if err := f.openClang(ctx); err != nil {
		return nil, err
	}
	copies := make([]*unit, len(units))
	for i, u := range units {
		copies[i] = new(*u)
	}
	err := f.forEach(ctx, "Looking for generated headers", copies, func(ctx context.Context, u *unit) (err error) {
		if u.flags.resolved, err = f.clang.resolve(ctx, u.flags); err != nil {
			return err
		}
		u.flags.standard, u.flags.lax = u.flags.standards()[0], true
		args := append(u.flags.argsUnder("", u.flags.resolved.resourceInclude), "-O3", "-M", u.origin)
		_, err = run(f.clang.command(ctx, args...))
		return err
	})
	return slices.DeleteFunc(copies, func(u *unit) bool { return u.leftOut == nil }), err
}

// ninjaTargets only reads the build folder, as askNinja does. It returns nothing if Ninja fails.
func ninjaTargets(ctx context.Context, dir string) (targets []string) {
	var list bytes.Buffer
	cmd := exec.CommandContext(ctx, "ninja", "-t", "targets", "all")
	cmd.Dir, cmd.Stdout = dir, &list
	if _, err := run(cmd); err != nil {
		return nil
	}
	for line := range strings.Lines(list.String()) {
		if end := strings.LastIndex(line, ": "); end > 0 {
			targets = append(targets, line[:end])
		}
	}
	return targets
}

// outputNeededBy returns the target that makes a unit's missing source or header, or "".
func (p *project) outputNeededBy(u *unit, targets []string) string {
	var wanted []string
	if !exists(u.origin) {
		wanted = []string{u.origin}
	} else if match := missingHeader.FindStringSubmatch(u.leftOut.Error()); match != nil {
		// u.flags lacks the folders that do not exist yet.
		folders := []string{filepath.Dir(u.origin), u.compile.Dir}
		for _, o := range splitOptions(u.compile.Args) {
			if slices.Contains(folderFlags, o[0]) {
				folders = append(folders, compiledb.ResolveDir(u.compile.Dir, o.value()))
			}
		}
		for _, folder := range folders {
			wanted = append(wanted, compiledb.Resolve(folder, match[1]))
		}
	}
	for _, target := range targets {
		if len(wanted) > 0 && path.Base(target) == path.Base(wanted[0]) {
			if file := compiledb.Resolve(p.buildDir, target); slices.Contains(wanted, file) && !exists(file) {
				return target
			}
		}
	}
	return ""
}
