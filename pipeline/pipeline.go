// Package pipeline says what to run on one input: LLVM's command lines, and
// how to read what they print.
package pipeline

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// Default is the pipeline that runs when none is named.
const Default = "O3"

// A Pipeline is one way to run opt.
type Pipeline struct {
	Name   string
	Passes string
	Args   []string // the user's own

	// sizeAttributes go on each function first. Passes learn from these, not
	// from the pipeline, that size is the goal.
	sizeAttributes string
}

var named = []Pipeline{
	{Name: "O1", Passes: "default<O1>"},
	{Name: "O2", Passes: "default<O2>"},
	{Name: "O3", Passes: "default<O3>"},
	{Name: "Os", Passes: "default<Os>", sizeAttributes: "optsize"},
	{Name: "Oz", Passes: "default<Oz>", sizeAttributes: "minsize optsize"},
}

// Names lists the named pipelines.
func Names() []string {
	var names []string
	for _, p := range named {
		names = append(names, p.Name)
	}
	return names
}

// Select returns the named pipelines, then one for each -passes text, each once.
func Select(names, passes []string) ([]Pipeline, error) {
	if len(names)+len(passes) == 0 {
		names = []string{Default}
	}
	var selected []Pipeline
	add := func(p Pipeline) {
		if !slices.ContainsFunc(selected, func(other Pipeline) bool { return other.Name == p.Name }) {
			selected = append(selected, p)
		}
	}
	for _, name := range names {
		i := slices.Index(Names(), name)
		if i < 0 {
			return nil, fmt.Errorf("unknown pipeline %q; choose from %s, or give opt's passes with --passes", name, strings.Join(Names(), ", "))
		}
		add(named[i])
	}
	for _, text := range passes {
		if strings.TrimSpace(text) == "" {
			return nil, errors.New("--passes is empty; give a pipeline such as 'dse' or 'default<O2>'")
		}
		add(Pipeline{Name: text, Passes: text})
	}
	return selected, nil
}

// With returns p with more arguments.
func (p Pipeline) With(args []string) Pipeline {
	p.Args = slices.Concat(p.Args, args)
	return p
}

// CountedArgs returns the arguments of the run that is counted, which turns
// bitcode on stdin into bitcode on stdout.
func (p Pipeline) CountedArgs(statistics bool) []string {
	args := []string{"-passes=" + p.Passes, "-disable-verify"}
	if statistics {
		args = append(args, "-stats", "-stats-json")
	}
	return append(args, p.Args...)
}

// Preparation names what is done to an input before the count, if anything.
func (p Pipeline) Preparation() string { return p.sizeAttributes }

// ReaderArgs returns the arguments without which opt might not read the IR.
func (p Pipeline) ReaderArgs() []string {
	return slices.DeleteFunc(slices.Clone(p.Args), func(arg string) bool {
		return !strings.HasPrefix(strings.TrimLeft(arg, "-"), "opaque-pointers")
	})
}

// NamedPaths returns the absolute paths in the arguments, such as a plugin's.
func (p Pipeline) NamedPaths() []string {
	var paths []string
	for _, arg := range p.Args {
		if _, value, found := strings.Cut(arg, "="); found && strings.HasPrefix(arg, "-") {
			arg = value
		}
		if arg = strings.TrimPrefix(arg, "@"); filepath.IsAbs(arg) {
			paths = append(paths, arg)
		}
	}
	return paths
}
