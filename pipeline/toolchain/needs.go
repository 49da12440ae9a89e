package toolchain

import (
	"path/filepath"
	"slices"

	"tracker/measure"
)

// A Tool is one of LLVM's programs, by the name that selects its mode.
type Tool string

// The tools that can be measured.
const (
	Opt   Tool = "opt"
	LLC   Tool = "llc"
	Clang Tool = "clang"
	LLD   Tool = "ld.lld"
)

// AllTools lists them.
var AllTools = []Tool{Opt, LLC, Clang, LLD}

// Project returns the part of llvm-project, and so the Debian package, that holds the tool.
func (t Tool) Project() string {
	switch t {
	case Clang:
		return "clang"
	case LLD:
		return "lld"
	}
	return "llvm"
}

// program returns the name of the tool's real file, and of its build target.
func (t Tool) program() string {
	if t == LLD {
		return "lld"
	}
	return string(t)
}

// Needs are what some pipelines use. Order and repetition do not matter.
type Needs struct {
	Tools []Tool
	// A relative plugin is in the checkout of a side that is built, and in the
	// current folder for any other side.
	Plugins []string
	Target  string // a triple, or ""
}

// A component is what is copied and fingerprinted as one: a tool or a plugin,
// with its libraries. Exactly one field is set.
type component struct {
	tool   Tool
	plugin string
}

// components lists each need once, tools first.
func (n Needs) components() []component {
	var all []component
	for _, tool := range AllTools {
		if slices.Contains(n.Tools, tool) {
			all = append(all, component{tool: tool})
		}
	}
	for _, plugin := range slices.Compact(slices.Sorted(slices.Values(n.Plugins))) {
		all = append(all, component{plugin: plugin})
	}
	return all
}

func (c component) String() string {
	if c.tool != "" {
		return string(c.tool)
	}
	return "plugin " + c.plugin
}

// link names the component's folder within a job.
func (c component) link() string {
	if c.tool != "" {
		return string(c.tool)
	}
	return "plugin-" + measure.Hash(c.plugin)[:8]
}

// file returns the tool or plugin itself, within the component's folder.
func (c component) file() string {
	if c.tool != "" {
		return filepath.Join(programDir, string(c.tool))
	}
	return filepath.Join(programDir, filepath.Base(c.plugin))
}
