package stackdiff

import (
	"cmp"
	"slices"

	"tracker/measure"
)

// lineCosts sum the calls and the cost at each line, in the order in which the lines were first seen.
type lineCosts struct {
	lines        []Line
	calls, costs []sided
	indexes      map[Line]int32
}

func (c *lineCosts) add(line Line, side int, calls, cost uint64) {
	if c.indexes == nil {
		c.indexes = map[Line]int32{}
	}
	i := measure.Intern(c.indexes, &c.lines, line, line)
	if int(i) == len(c.calls) {
		c.calls, c.costs = append(c.calls, sided{}), append(c.costs, sided{})
	}
	c.calls[i][side] += int64(calls)
	c.costs[i][side] += int64(cost)
}

func (w *walk) callLine(side int, node int32) Line {
	t := w.trees[side]
	if site := t.Nodes[node].Site; site != measure.NoSite {
		return w.patch.lineOf(side, t.Sites[site].Frames)
	}
	return Line{}
}

// callLines returns the cost of a group by the line that calls it.
func (w *walk) callLines(g *group) (c lineCosts) {
	for side, t := range w.trees {
		for _, node := range g.nodes[side] {
			c.add(w.callLine(side, node), side, t.Nodes[node].Calls, t.totals[node])
		}
	}
	return c
}

// isPatched reports whether a line of the patch calls a group, and whether only files that it leaves alone do.
func (w *walk) isPatched(g *group) (patched, elsewhere bool) {
	if w.patch == nil {
		return false, false
	}
	elsewhere = true
	for side, nodes := range g.nodes {
		for _, node := range nodes {
			line := w.callLine(side, node)
			patched = patched || line.Patched
			elsewhere = elsewhere && line != Line{} && w.patch.files[1][line.File] == nil
		}
	}
	return patched, elsewhere
}

// findEdited returns the changed functions that ran a line of the patch, and all that may have, for lack of lines.
func (w *walk) findEdited() (edited, mayBe map[string]bool) {
	if w.patch == nil {
		return nil, w.changed
	}
	edited, mayBe = map[string]bool{}, map[string]bool{}
	hasLines := [2]map[string]bool{{}, {}}
	for side, t := range w.trees {
		for _, site := range t.Sites {
			if name := t.Functions[site.Function].Name; len(site.Frames) > 0 && w.changed[name] {
				hasLines[side][name] = true
				edited[name] = edited[name] || w.patch.lineOf(side, site.Frames).Patched
			}
		}
	}
	for name, changed := range w.changed {
		lacksLines := func(side int) bool { return w.trees[side].ran[name] && !hasLines[side][name] }
		mayBe[name] = changed && (edited[name] || lacksLines(0) || lacksLines(1))
	}
	return edited, mayBe
}

// splitByPatch parts a group's calls into those from each line of the patch, and the rest. A line that was removed
// goes with the added line that is most like it, since it was edited or moved.
func (w *walk) splitByPatch(g *group) []*group {
	if w.patch == nil {
		return []*group{g}
	}
	byLine := map[Line]*group{}
	var groups, removed, added []*group
	for side, t := range w.trees {
		for _, node := range g.nodes[side] {
			line := w.callLine(side, node)
			if !line.Patched {
				line = Line{}
			}
			if byLine[line] == nil {
				byLine[line] = &group{groupKey: g.groupKey, callers: g.callers}
				switch {
				case !line.Patched:
					groups = append(groups, byLine[line])
				case line.Old:
					removed = append(removed, byLine[line])
				default:
					added = append(added, byLine[line])
				}
			}
			byLine[line].add(t, side, node)
		}
	}
	// Where the calls from the other lines differ, the compiler may only have put a call on another line.
	if rest := byLine[Line{}]; len(removed)+len(added) == 0 ||
		rest != nil && rest.calls.change() != 0 && magnitude(g.calls.change()) < magnitude(rest.calls.change()) {
		return []*group{g}
	}
	groups = append(groups, added...)
	for _, old := range removed {
		if len(added) == 0 {
			groups = append(groups, old)
			continue
		}
		twin := slices.MinFunc(added, func(a, b *group) int {
			return cmp.Or(cmp.Compare(magnitude(a.calls[1]-old.calls[0]), magnitude(b.calls[1]-old.calls[0])),
				cmp.Compare(magnitude(a.total[1]-old.total[0]), magnitude(b.total[1]-old.total[0])))
		})
		for _, node := range old.nodes[0] {
			twin.add(w.trees[0], 0, node)
		}
		added = slices.DeleteFunc(added, func(other *group) bool { return other == twin })
	}
	return groups
}

// bySite divides a change in a group's cost among the lines that call it, if those can be matched.
func (w *walk) bySite(place Place, g *group, change int64) []part {
	place.Callee = g.name
	whole := []part{{place, Effect{Instructions: change, Calls: g.calls}}}
	if w.patch == nil && !g.total.oneSided() {
		return whole
	}
	c := w.callLines(g)
	if last := len(c.lines) - 1; last == 1 && c.lines[0].Old && c.lines[0].Patched && c.lines[last].Patched {
		whole[0].Line = c.lines[last] // the new form of an edited line
		return whole
	}
	var parts []part
	var along, against int64
	for i, line := range c.lines {
		place.Line = line
		p := part{place, Effect{Instructions: c.costs[i].change(), Calls: c.calls[i]}}
		parts = append(parts, p)
		if sameSign(p.Instructions, change) {
			along += magnitude(p.Instructions)
		} else {
			against += magnitude(p.Instructions)
		}
	}
	// Lines that were moved by something other than the patch, as in a generated file, cancel each other.
	if 4*against > along || along == 0 {
		return whole
	}
	return scaleTo(parts, change)
}

// costliestLine returns the line of the patch that adds most to a change in a body's self cost, if the patch's
// lines account for half of that change.
func (w *walk) costliestLine(b *body) Line {
	var c lineCosts
	for side, t := range w.trees {
		for _, node := range b.own[side] {
			for _, i := range t.lines.at(node) {
				cost := t.Lines[i]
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
