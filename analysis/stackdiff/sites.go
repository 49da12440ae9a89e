package stackdiff

import (
	"slices"

	"tracker/measure"
)

// lineCosts sum the calls and the cost at each line, in the order in which the lines were first seen.
type lineCosts struct {
	lines        []Line
	calls, costs []sided
	indexes      map[Line]int
}

func (c *lineCosts) add(line Line, side int, calls, cost uint64) {
	i, known := c.indexes[line]
	if !known {
		if c.indexes == nil {
			c.indexes = map[Line]int{}
		}
		i = len(c.lines)
		c.indexes[line] = i
		c.lines, c.calls, c.costs = append(c.lines, line), append(c.calls, sided{}), append(c.costs, sided{})
	}
	c.calls[i][side] += int64(calls)
	c.costs[i][side] += int64(cost)
}

// callLines returns the cost of a group by the line that calls it.
func (w *walk) callLines(g *group) (c lineCosts) {
	for side, t := range w.trees {
		for _, node := range g.nodes[side] {
			var frames []measure.SourceLine
			if site := t.Nodes[node].Site; site != measure.NoSite {
				frames = t.Sites[site].Frames
			}
			c.add(w.patch.lineOf(side, frames), side, t.Nodes[node].Calls, t.totals[node])
		}
	}
	return c
}

// outsidePatch reports that a group is known to be called only from lines that the patch leaves alone.
func (w *walk) outsidePatch(g *group) bool {
	mayBePatched := func(l Line) bool { return l.Number == 0 || l.Patched }
	return w.patch != nil && !slices.ContainsFunc(w.callLines(g).lines, mayBePatched)
}

// bySite divides a change in a group's cost among the lines that call it, if those can be matched.
func (w *walk) bySite(place Place, g *group, change int64) []part {
	place.Callee = g.name
	whole := []part{{place, Effect{change, g.calls}}}
	c := w.callLines(g)
	var parts []part
	var along, against int64
	for i, line := range c.lines {
		place.Line = line
		p := part{place, Effect{c.costs[i].change(), c.calls[i]}}
		parts = append(parts, p)
		if sameSign(p.Instructions, change) {
			along += magnitude(p.Instructions)
		} else if !line.Patched {
			against += magnitude(p.Instructions)
		}
	}
	// Lines that were moved by something other than the patch, as in a generated file, cancel each other.
	if w.patch == nil && !g.total.oneSided() || 4*against > along || along == 0 {
		return whole
	}
	parts = scaleTo(parts, change)
	if slices.ContainsFunc(parts, func(p part) bool { return p.Line.Patched && p.Instructions == 0 }) {
		// The calls of an edited line are not new, though its new form had none before.
		parts[max(largest(parts, change), 0)].Calls = g.calls
	}
	return parts
}

// costliestLine returns the line of the patch that adds most to a change in a body's self cost, if the patch's
// lines account for half of that change.
func (w *walk) costliestLine(b *body) Line {
	var c lineCosts
	for side, t := range w.trees {
		for _, node := range b.own[side] {
			for _, cost := range t.lines[node] {
				if line := w.patch.lineOf(side, t.Sites[cost.Site].Frames); line.Patched {
					c.add(line, side, 0, cost.Instructions)
				}
			}
		}
	}
	var parts []part
	var sum int64
	for i, line := range c.lines {
		parts = append(parts, part{Place{Line: line}, Effect{Instructions: c.costs[i].change()}})
		sum += c.costs[i].change()
	}
	if change := b.self.change(); sameSign(sum, change) && 2*magnitude(sum) >= magnitude(change) {
		return parts[largest(parts, change)].Line
	}
	return Line{}
}
