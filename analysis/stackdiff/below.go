package stackdiff

import (
	"cmp"
	"slices"

	"tracker/measure"
)

// Involved returns the names of a function, of the unnamed code that counts as its own, and of all that ran within
// its calls to the callees that follow accepts.
func Involved(t *measure.CallTree, function string, follow func(callee string) bool) map[string]bool {
	const outside, own, below = 0, 1, 2
	places, ran := make([]uint8, len(t.Nodes)), make([]bool, len(t.Functions))
	for i, node := range t.Nodes {
		symbol, parent := t.Functions[node.Function], uint8(outside)
		if node.Parent != measure.NoParent {
			parent = places[node.Parent]
		}
		if parent == outside && node.Recursive && t.Functions[t.Sites[node.Site].Function].Name == function {
			parent = own
		}
		switch {
		case parent == below || parent == own && follow(symbol.Name):
			places[i] = below
		case symbol.Name == function || parent == own && (symbol.Unnamed() || symbol.Stubs()):
			places[i] = own
		}
		ran[node.Function] = ran[node.Function] || places[i] != outside
	}
	names := map[string]bool{}
	for i, symbol := range t.Functions {
		if ran[i] {
			names[symbol.Name] = true
		}
	}
	return names
}

// LinesIn returns the lines of the patch that ran in a function: those that it adds, or else those that it removes.
func (p *Patch) LinesIn(function string, runs [][2]*measure.CallTree) (lines []Line) {
	for side := 1; side >= 0 && lines == nil; side-- {
		for _, pair := range runs {
			for _, site := range pair[side].Sites {
				if pair[side].Functions[site.Function].Name != function {
					continue
				}
				if line := p.lineOf(side, site.Frames); line.Patched && !slices.Contains(lines, line) {
					lines = append(lines, line)
				}
			}
		}
	}
	slices.SortFunc(lines, func(a, b Line) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Number-b.Number) })
	return lines
}
