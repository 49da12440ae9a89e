// Package driver describes each LLVM tool that can be measured: how to find,
// build, probe and run it. docs/architecture.md says how to add one.
package driver

import (
	"regexp"
	"slices"
	"strings"
)

// A Tool is one of LLVM's programs, named as in its argv[0].
type Tool string

// A Driver holds what differs from one tool to another.
type Driver struct {
	Tool Tool

	// Finding and building.
	project, program string
	requires         []string       // other projects
	CondaPackages    []CondaPackage // newest first
	ResourceHeaders  bool           // the headers under -print-resource-dir are part of the tool

	// Probing.
	VersionLabel string // precedes the version number in --version
	// IsolationArgs come first in every run, and stop the tool from inspecting its own location
	// and the machine. Each build gets the ones that it accepts. They are part of its fingerprint.
	IsolationArgs []string
	// MachineFlag starts the one of them that hides the machine's C++ library, which a loose source needs.
	MachineFlag string
	// ProbeArgs, with ProbeInput on stdin, make a small run that fires some statistics.
	ProbeArgs  []string
	ProbeInput string
	// TargetFlag+triple, then TargetProbeArgs, test for a back end. Without a flag there is no test.
	TargetFlag           string
	TargetProbeArgs      []string
	RejectsUnknownTarget bool // so the test only has to succeed

	// Running.
	Reads, Writes Format
	TakesPasses   bool     // -passes=
	VerifiesIR    bool     // unless given -disable-verify
	OutputArgs    []string // send the result to stdout
	// ModeFlags match the flags by which a user replaces the first of OutputArgs.
	ModeFlags   *regexp.Regexp
	PluginFlags []string // each is joined to a plugin's path
	TraceArgs   []string // write a time trace to TraceFile, or next to TraceOutput
	RemarksFlag string   // is joined to the path for optimization remarks
	llvmFlag    string   // precedes each option for LLVM's libraries, if the tool has its own parser
}

// A Format is what a tool reads or writes by default.
type Format int

const (
	Objects Format = iota
	IR             // read from stdin
	Sources
	AnyFile // whatever the pipeline says
)

// A CondaPackage is the smallest conda-forge package with a tool, for a range of releases.
type CondaPackage struct {
	Since     int // a major version
	Name      string
	Versioned bool // the package and the program are both named NAME-MAJOR
}

// Driver returns the tool's row of All. Any other tool gets a driver that assumes nothing of its options.
func (t Tool) Driver() Driver {
	if i := slices.IndexFunc(All, func(d Driver) bool { return d.Tool == t }); i >= 0 {
		return All[i]
	}
	d := Driver{Tool: t, project: "llvm", program: string(t), Reads: AnyFile, CondaPackages: llvmPackages}
	for _, p := range otherProjects {
		if p.tools.MatchString(string(t)) {
			d.project, d.requires, d.CondaPackages = p.project, p.requires, []CondaPackage{{Name: p.conda}}
			break
		}
	}
	return d
}

// Known reports whether the tool has a row in All.
func (t Tool) Known() bool { return t.Driver().Reads != AnyFile }

var toolName = regexp.MustCompile(`^[a-zA-Z][\w.+-]*$`)

// Valid reports whether the name can be that of a file and of a build target.
func (t Tool) Valid() bool { return toolName.MatchString(string(t)) }

// Sorted returns each of some tools once: those of All in its order, then the others by name.
func Sorted(tools []Tool) []Tool {
	known := slices.DeleteFunc(Tools(), func(t Tool) bool { return !slices.Contains(tools, t) })
	others := slices.DeleteFunc(slices.Sorted(slices.Values(tools)), Tool.Known)
	return append(known, slices.Compact(others)...)
}

// Project returns the part of llvm-project that holds the tool.
func (t Tool) Project() string { return t.Driver().project }

// Projects returns all the parts of llvm-project that building the tool needs.
func (t Tool) Projects() []string { return append(slices.Clone(t.Driver().requires), t.Project()) }

// DebianPackage returns the package that has the tool of a release.
func (t Tool) DebianPackage(major string) string {
	switch t.Project() {
	case "mlir":
		return "mlir-" + major + "-tools"
	case "clang-tools-extra":
		return string(t) + "-" + major
	}
	return t.Project() + "-" + major
}

// Program returns the name of the tool's real file, and of its build target.
func (t Tool) Program() string { return t.Driver().program }

// LLVMOptions returns the arguments that pass options through the tool to LLVM's libraries.
func (d Driver) LLVMOptions(options ...string) (args []string) {
	for _, option := range options {
		if d.llvmFlag != "" {
			args = append(args, d.llvmFlag)
		}
		args = append(args, option)
	}
	return args
}

// Tools lists the tools of All.
func Tools() (tools []Tool) {
	for _, d := range All {
		tools = append(tools, d.Tool)
	}
	return tools
}

// Pattern returns a regular expression that matches the given field of any driver.
func Pattern(field func(Driver) string) string {
	var alternatives []string
	for _, d := range All {
		alternatives = append(alternatives, regexp.QuoteMeta(field(d)))
	}
	return "(?:" + strings.Join(alternatives, "|") + ")"
}
