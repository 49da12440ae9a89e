// Package driver describes each LLVM tool that can be measured: how to find,
// build, probe and run it. To add a tool, add a row to All.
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
	CondaPackages    []CondaPackage // newest first
	ResourceHeaders  bool           // the headers under -print-resource-dir are part of the tool

	// Probing.
	VersionLabel string // precedes the version number in --version
	// IsolationArgs come first in every run, and stop the tool from inspecting its own location
	// and the machine. Each build gets the ones that it accepts. They are part of its fingerprint.
	IsolationArgs []string
	// ProbeArgs, with ProbeInput on stdin, make a small run that fires some statistics.
	ProbeArgs  []string
	ProbeInput string
	// TargetFlag+triple, then TargetProbeArgs, test for a back end. Without a flag there is no test.
	TargetFlag           string
	TargetProbeArgs      []string
	RejectsUnknownTarget bool // so the test only has to succeed

	// Running.
	Reads, Writes  Format
	TakesPasses    bool     // -passes=
	VerifiesIR     bool     // unless given -disable-verify
	OutputArgs     []string // send the result to stdout
	EmptyInputArgs []string // make the tool accept an empty stdin
	PluginFlags    []string // each is joined to a plugin's path
	TraceArgs      []string // write a time trace to TraceFile, or next to TraceOutput
	RemarksFlag    string   // is joined to the path for optimization remarks
	llvmFlag       string   // precedes each option for LLVM's libraries, if the tool has its own parser
}

// A Format is what a tool reads or writes by default.
type Format int

const (
	Objects Format = iota
	IR             // read from stdin
	Sources
)

// A CondaPackage is the smallest conda-forge package with a tool, for a range of releases.
type CondaPackage struct {
	Since     int // a major version
	Name      string
	Versioned bool // the package and the program are both named NAME-MAJOR
}

// Driver returns the tool's row of All, or the zero Driver.
func (t Tool) Driver() Driver {
	if i := slices.IndexFunc(All, func(d Driver) bool { return d.Tool == t }); i >= 0 {
		return All[i]
	}
	return Driver{}
}

// Project returns the part of llvm-project, and so the Debian package, that holds the tool.
func (t Tool) Project() string { return t.Driver().project }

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
