// Package pipeline says what to run on one input: LLVM's command lines, and
// how to read what they print.
package pipeline

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"tracker/pipeline/toolchain"
)

// A Pipeline is one way to run opt, llc or clang.
type Pipeline struct {
	Name     string         `json:"Name"`
	Tool     toolchain.Tool `json:"Tool"`
	Passes   string         `json:"Passes"`   // for opt; with none, its arguments say what it does
	Args     []string       `json:"Args"`     // for the tool
	LinkArgs []string       `json:"LinkArgs"` // for lld; a pipeline with none does not link
	Plugins  []string       `json:"Plugins"`

	// SizeAttributes go on each function first. Passes learn from these, not
	// from the pipeline, that size is the goal.
	SizeAttributes string `json:"SizeAttributes"`
	// OptimizeFirst is what opt runs first, for llc or a single pass to get the IR it usually gets.
	OptimizeFirst string `json:"OptimizeFirst"`
	// OwnFilesOnly leaves out the files that are not made for this pipeline.
	OwnFilesOnly bool `json:"OwnFilesOnly"`
}

// With returns p with more arguments.
func (p Pipeline) With(args []string) Pipeline {
	p.Args = slices.Concat(p.Args, args)
	return p
}

func (p Pipeline) links() bool { return len(p.LinkArgs) > 0 }

// MakesObjects reports whether some of the pipeline's outputs are machine code.
func (p Pipeline) MakesObjects() bool { return p.Tool != toolchain.Opt }

// Needs returns what pipelines use. opt is the reader of all bitcode.
func Needs(pipelines ...Pipeline) (needs toolchain.Needs) {
	for _, p := range pipelines {
		needs.Tools = append(needs.Tools, p.Tool)
		if p.Tool == toolchain.LLC || p.Tool == toolchain.Clang && p.makesBitcode() {
			needs.Tools = append(needs.Tools, toolchain.Opt)
		}
		if p.links() {
			needs.Tools = append(needs.Tools, toolchain.LLD)
		}
		needs.Plugins = append(needs.Plugins, p.Plugins...)
	}
	return needs
}

func (p Pipeline) makesBitcode() bool {
	return slices.ContainsFunc(p.Args, func(arg string) bool { return strings.HasPrefix(arg, "-flto") || arg == "-emit-llvm" })
}

// countedArgs returns the arguments with which the tool writes one file's
// result to stdout. opt and llc read bitcode from stdin.
func (p Pipeline) countedArgs(tools *toolchain.Toolchain) (args []string) {
	for _, plugin := range p.Plugins {
		for _, flag := range pluginFlags[p.Tool] {
			args = append(args, flag+toolchain.PluginPath(plugin))
		}
	}
	if p.Passes != "" {
		args = append(args, "-passes="+p.Passes)
	}
	// -disable-verify would override -verify-each in silence.
	if p.Tool != toolchain.Clang && !slices.ContainsFunc(p.Args, verifyEach.MatchString) {
		args = append(args, "-disable-verify")
	}
	switch p.Tool {
	case toolchain.LLC:
		args = append(args, "-filetype=obj")
	case toolchain.Clang:
		args = append(args, "-c", "-o", "-")
	}
	return slices.Concat(args, statisticsArgs(tools, p.Tool), p.Args)
}

var verifyEach = regexp.MustCompile(`^--?verify-each(=(1|true|True|TRUE))?$`)

// With -load as well, older releases know a plugin's own options.
var pluginFlags = map[toolchain.Tool][]string{
	toolchain.Opt:   {"-load=", "-load-pass-plugin="},
	toolchain.LLC:   {"-load="},
	toolchain.Clang: {"-fplugin=", "-fpass-plugin="},
}

// linkArgs ask for one thread, because a count depends on how threads meet.
func (p Pipeline) linkArgs(tools *toolchain.Toolchain) []string {
	return slices.Concat([]string{"--threads=1", "-o", "-"}, statisticsArgs(tools, toolchain.LLD), p.LinkArgs)
}

func statisticsArgs(tools *toolchain.Toolchain, tool toolchain.Tool) []string {
	switch {
	case !tools.HasStatistics(tool):
		return nil
	case tool == toolchain.Clang || tool == toolchain.LLD:
		return []string{"-mllvm", "-stats", "-mllvm", "-stats-json"}
	}
	return []string{"-stats", "-stats-json"}
}

// Steps spells out, command by command, all that decides a measurement besides
// the toolchain's files and the input.
func (p Pipeline) Steps(tools *toolchain.Toolchain) (steps [][]string) {
	if p.SizeAttributes != "" {
		steps = append(steps, append([]string{"add-attributes"}, strings.Fields(p.SizeAttributes)...))
	}
	if p.OptimizeFirst != "" {
		steps = append(steps, []string{string(toolchain.Opt), "-passes=" + p.OptimizeFirst})
	}
	steps = append(steps, append([]string{string(p.Tool)}, p.countedArgs(tools)...))
	if p.links() {
		steps = append(steps, append([]string{string(toolchain.LLD)}, p.linkArgs(tools)...))
	}
	return steps
}

// ReaderArgs returns the arguments without which opt might not read the IR.
func (p Pipeline) ReaderArgs() []string {
	return slices.DeleteFunc(slices.Clone(p.Args), func(arg string) bool {
		return !strings.HasPrefix(strings.TrimLeft(arg, "-"), "opaque-pointers")
	})
}

// A path may follow its flag directly, and may stand in a list or among a pass's parameters.
var absolutePath = regexp.MustCompile(`/[^,;<>()]*`)

// NamedFiles returns the files that the arguments name by absolute paths.
func (p Pipeline) NamedFiles() []string {
	return slices.DeleteFunc(p.NamedPaths(), func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || !info.Mode().IsRegular()
	})
}

// NamedPaths returns what may be absolute paths in the arguments, such as a profile's.
func (p Pipeline) NamedPaths() (paths []string) {
	for _, arg := range slices.Concat(p.Args, p.LinkArgs, []string{p.Passes}) {
		if start := strings.IndexByte(arg, '/'); start >= 0 {
			paths = append(append(paths, arg[start:]), absolutePath.FindAllString(arg, -1)...)
		}
	}
	return slices.Compact(paths)
}
