package toolchain

import (
	"path/filepath"
	"slices"

	"tracker/measure"
	"tracker/pipeline/driver"
)

// A Tool is a key of the table of drivers.
type Tool = driver.Tool

const (
	Opt   = driver.Opt
	LLC   = driver.LLC
	Clang = driver.Clang
	LLD   = driver.LLD
)

var AllTools = driver.Tools()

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
	for _, tool := range driver.Sorted(n.Tools) {
		all = append(all, component{tool: tool})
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

// link names the component's folder within a work directory.
func (c component) link() string {
	switch {
	case c.tool.Known():
		return string(c.tool)
	case c.tool != "":
		return "tool-" + string(c.tool)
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
