// Package flametest makes call trees for tests.
package flametest

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"tracker/measure"
)

// Tree folds recursion as the counter does. Each key is a stack such as "main@3|f@7|g", where a number is a line of
// main.cpp. Each node has one call. A "#" begins what tells overloads apart.
func Tree(selfCosts map[string]uint64) *measure.CallTree {
	t := &measure.CallTree{}
	functions, sites, nodes := map[string]int32{}, map[string]int32{}, map[measure.CallNode]int32{}
	for _, stack := range slices.Sorted(maps.Keys(selfCosts)) {
		var node, unfolded, site int32 = measure.NoParent, measure.NoParent, measure.NoSite
		var callers []int32
		for frame := range strings.SplitSeq(stack, "|") {
			overload, lineText, _ := strings.Cut(frame, "@")
			name, _, _ := strings.Cut(overload, "#")
			function := measure.Intern(functions, &t.Functions, overload, measure.Symbol{Name: name})
			call := measure.CallNode{Parent: node, Function: function, Site: site, Calls: 1}
			if slices.Contains(callers, function) {
				call.Parent, call.Recursive = unfolded, true
			}
			node, callers = measure.Intern(nodes, &t.Nodes, call, call), append(callers, function)
			if !call.Recursive {
				unfolded = node
			}
			place := measure.Site{Function: function}
			if line, _ := strconv.Atoi(lineText); line > 0 {
				place.Frames = []measure.SourceLine{{File: "main.cpp", Line: line}}
			}
			site = measure.Intern(sites, &t.Sites, frame, place)
		}
		t.Nodes[node].Self += selfCosts[stack]
		if t.Sites[site].Frames != nil {
			t.Lines = append(t.Lines, measure.LineCost{Node: node, Site: site, Instructions: selfCosts[stack]})
		}
	}
	return t
}
