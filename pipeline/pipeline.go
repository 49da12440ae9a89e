// Package pipeline builds the command line that is counted for one input, and
// does the uncounted runs around it: preparing the input and checking the output.
package pipeline

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"tracker/measure"
	"tracker/pipeline/driver"
	"tracker/pipeline/toolchain"
)

// A Pipeline is one way to run a tool. Its JSON is stored.
type Pipeline struct {
	Name     string         `json:"Name"`
	Tool     toolchain.Tool `json:"Tool"`
	Passes   string         `json:"Passes"`   // for opt; if empty, Args choose the passes
	Args     []string       `json:"Args"`     // for the tool
	LinkArgs []string       `json:"LinkArgs"` // for lld; a pipeline with none does not link
	Plugins  []string       `json:"Plugins"`

	// SizeAttributes are added to each function first, because passes
	// optimize for size by the attributes and not by the pipeline.
	SizeAttributes string `json:"SizeAttributes"`
	// OptimizeFirst are the passes that prepare the input, so that llc or a single
	// pass sees realistic IR. One opt runs them for both sides: see Runner.Prepare.
	OptimizeFirst string `json:"OptimizeFirst"`
	// OwnFilesOnly leaves out the files that are not made for this pipeline.
	OwnFilesOnly bool `json:"OwnFilesOnly"`

	// AsIs gives the tool each file unchanged and by its name, with no flag but those for the output.
	AsIs bool `json:"AsIs,omitempty"`
	// Files are the patterns of the files that the tool takes, if not its usual ones.
	Files []string `json:"Files,omitempty"`
	// Warns lets the compiler warn on a frozen corpus, whose own flags turn all warnings off.
	Warns bool `json:"Warns,omitempty"`
	// Selected is the name that the user gave, if arguments have changed the level or the passes, and so Name.
	Selected string `json:"Selected,omitempty"`
}

// With returns p with more arguments, in which relative paths are made absolute.
func (p Pipeline) With(args []string) Pipeline {
	p.Args = slices.Concat(p.Args, withAbsolutePaths(args, p.Tool))
	return p
}

func (p Pipeline) links() bool { return len(p.LinkArgs) > 0 }

// MakesObjects reports whether some of the pipeline's outputs are machine code.
func (p Pipeline) MakesObjects() bool { return p.Tool.Driver().Writes == driver.Objects }

// CompilesSources reports whether the pipeline needs a corpus with sources, and not only IR.
func (p Pipeline) CompilesSources() bool { return p.Tool.Driver().Reads == driver.Sources }

// Needs returns the tools and plugins that pipelines use. opt prepares and checks all IR.
func Needs(pipelines ...Pipeline) (needs toolchain.Needs) {
	for _, p := range pipelines {
		needs.Tools = append(needs.Tools, p.Tool)
		if p.Tool != toolchain.Opt && (p.Tool.Driver().Reads == driver.IR && !p.AsIs || p.makesBitcode()) {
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
	return p.Tool.Known() && slices.ContainsFunc(p.Args, func(arg string) bool {
		return strings.HasPrefix(arg, "-flto") || arg == "-emit-llvm"
	})
}

// countedArgs returns the arguments, besides the input, that write one file's result to stdout.
func (p Pipeline) countedArgs(tools *toolchain.Toolchain) (args []string) {
	d := p.Tool.Driver()
	for _, plugin := range p.Plugins {
		for _, flag := range d.PluginFlags {
			args = append(args, flag+toolchain.PluginPath(plugin))
		}
	}
	// Older releases refuse a second -passes, where newer ones take the last.
	if p.Passes != "" && passesOf(p.Args) == "" {
		args = append(args, "-passes="+p.Passes)
	}
	// -disable-verify would silently override -verify-each.
	if d.VerifiesIR && !p.AsIs && !slices.ContainsFunc(p.Args, verifyEach.MatchString) {
		args = append(args, "-disable-verify")
	}
	own, _ := p.ownArgs()
	return slices.Concat(args, p.outputArgs(), statisticsArgs(tools, p.Tool), own)
}

var verifyEach = regexp.MustCompile(`^--?verify-each(=(1|true|True|TRUE))?$`)

func (p Pipeline) linkArgs(tools *toolchain.Toolchain) []string {
	return slices.Concat(toolchain.LLD.Driver().OutputArgs, statisticsArgs(tools, toolchain.LLD), p.LinkArgs)
}

func statisticsArgs(tools *toolchain.Toolchain, tool toolchain.Tool) []string {
	if !tools.HasStatistics(tool) {
		return nil
	}
	return tool.Driver().LLVMOptions("-stats", "-stats-json")
}

// KeyCommands lists the commands that determine a measurement, given the toolchain's
// files and the input. They are part of the measurement key.
func (p Pipeline) KeyCommands(tools *toolchain.Toolchain) (commands [][]string) {
	if p.SizeAttributes != "" {
		commands = append(commands, append([]string{"add-attributes"}, strings.Fields(p.SizeAttributes)...))
	}
	if p.OptimizeFirst != "" {
		commands = append(commands, []string{"prepared", p.OptimizeFirst})
	}
	if p.Warns {
		commands = append(commands, []string{"with-warnings"})
	}
	commands = append(commands, append([]string{string(p.Tool)}, p.countedArgs(tools)...))
	if p.links() {
		commands = append(commands, append([]string{string(toolchain.LLD)}, p.linkArgs(tools)...))
	}
	return commands
}

// ReaderArgs returns the arguments that opt needs in order to read the pipeline's IR.
func (p Pipeline) ReaderArgs() []string {
	return slices.DeleteFunc(slices.Clone(p.Args), func(arg string) bool {
		return !strings.HasPrefix(strings.TrimLeft(arg, "-"), "opaque-pointers")
	})
}

// A path may follow its flag directly, or be in a list or among a pass's parameters.
var absolutePath = regexp.MustCompile(`/[^,;<>()]*`)

// NamedFiles returns the files that the arguments name by absolute paths.
func (p Pipeline) NamedFiles() []string {
	return slices.DeleteFunc(p.NamedPaths(), func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || !info.Mode().IsRegular()
	})
}

// NamedPaths returns each part of the arguments that could be an absolute path, such as a profile's.
func (p Pipeline) NamedPaths() (paths []string) {
	for _, arg := range slices.Concat(p.Args, p.LinkArgs, []string{p.Passes}) {
		if start := strings.IndexByte(arg, '/'); start >= 0 {
			paths = append(paths, arg[start:])
			paths = append(paths, absolutePath.FindAllString(arg, -1)...)
		}
	}
	return slices.Compact(paths)
}

// Describe returns what the analysis needs to know of p.
func (p Pipeline) Describe() measure.Pipeline {
	asksForDebugInfo := slices.ContainsFunc(p.Args, func(arg string) bool { return strings.HasPrefix(arg, "-g") })
	_, overrides := p.ownArgs()
	passes := p.Passes
	if given := passesOf(p.Args); passes != "" && given != "" {
		passes = given
	}
	return measure.Pipeline{
		Name: p.Name, Passes: passes, CompilesSources: p.CompilesSources(), MakesObjects: p.MakesObjects(),
		Links: p.links(), AddsDebugInfo: p.CompilesSources() && asksForDebugInfo,
		Tool: string(p.Tool), KnownTool: p.Tool.Known(), Overrides: overrides,
	}
}
