package pipeline

import (
	"slices"
	"strings"

	"tracker/measure"
	"tracker/pipeline/toolchain"
)

// Describe returns what the analysis needs to know of p.
func (p Pipeline) Describe() measure.Pipeline {
	compiles := p.Tool == toolchain.Clang
	asksForDebugInfo := slices.ContainsFunc(p.Args, func(arg string) bool { return strings.HasPrefix(arg, "-g") })
	return measure.Pipeline{
		Name: p.Name, Passes: p.Passes, CompilesSources: compiles, MakesObjects: p.MakesObjects(),
		Links: p.links(), AddsDebugInfo: compiles && asksForDebugInfo,
	}
}
