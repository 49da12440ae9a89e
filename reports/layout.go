package reports

import (
	"cmp"
	"fmt"
	"slices"
)

// A rank says which parts of a report get room first.
type rank int

const (
	rankVerdict rank = iota // with the gate's result and the failures
	rankCause
	rankCaveat // what bears on the verdict, as most warnings do
	rankSummary
	rankDetail
)

// A part is a list of items, such as a table's rows, that a layout shows in whole, in part or not at all.
type part struct {
	name        string // of its items, in the plural; without one, what is left out is not counted
	rank        rank
	items       int
	least, most int  // how many to show, if any
	reserved    bool // the least are shown before any other part gets room
	render      func(items int) rendering

	shown int
	rendering
}

// A rendering is the lines that show some of a part's items.
type rendering struct {
	lines          []string
	droppedColumns int
}

// wholePart is shown in whole or not at all.
func wholePart(name string, rank rank, lines ...string) *part {
	return &part{name: name, rank: rank, items: 1, least: 1, most: 1,
		render: func(int) rendering { return rendering{lines: lines} }}
}

// fixedPart is always shown.
func fixedPart(lines ...string) *part {
	p := wholePart("", rankVerdict, lines...)
	p.reserved = true
	return p
}

func (p *part) show(items int) { p.shown, p.rendering = items, p.render(items) }

// A layout fits parts into a number of lines. It has a blank line between its groups.
type layout struct {
	groups [][]*part
}

// addGroup ignores the parts that are nil or have no item.
func (l *layout) addGroup(parts ...*part) {
	parts = filter(parts, func(p *part) bool { return p != nil && p.items > 0 })
	for _, p := range parts {
		p.most = min(p.most, p.items)
		p.least = min(p.least, p.most)
		if p.reserved {
			p.show(p.least)
		}
	}
	l.groups = append(l.groups, parts)
}

func (l *layout) byRank() []*part {
	parts := slices.Concat(l.groups...)
	slices.SortStableFunc(parts, func(a, b *part) int { return cmp.Compare(a.rank, b.rank) })
	return parts
}

// fit shows as much of each part as leaves freeLines at zero or more. If a part
// that bears on the verdict has no room, none that does not bear on it gets any.
func (l *layout) fit(freeLines func() int) {
	lastRank := rankDetail
	for _, p := range l.byRank() {
		if p.rank > lastRank {
			return
		}
		p.grow(freeLines)
		if p.shown < p.most && p.rank <= rankCaveat {
			lastRank = rankCaveat
		}
	}
}

func (p *part) grow(freeLines func() int) {
	before := *p
	// An item takes a line or more, and showing it may save the line that counts it.
	for items := min(p.most, p.shown+freeLines()+1); items > before.shown && items >= p.least; items-- {
		if p.show(items); freeLines() >= 0 {
			return
		}
	}
	*p = before
}

func (l *layout) lines() (lines []string) {
	for _, group := range l.groups {
		var shown []string
		for _, p := range group {
			shown = append(shown, p.lines...)
		}
		if len(lines) > 0 && len(shown) > 0 {
			lines = append(lines, "")
		}
		lines = append(lines, shown...)
	}
	return lines
}

// leftOut counts what is not shown, in the form "files (31)", the most important first.
func (l *layout) leftOut() (counted []string) {
	var names []string
	counts := map[string]int{}
	count := func(name string, n int) {
		if n > 0 && counts[name] == 0 && name != "" {
			names = append(names, name)
		}
		counts[name] += n
	}
	for _, p := range l.byRank() {
		count(p.name, p.items-p.shown)
		count("columns", p.droppedColumns)
	}
	for _, name := range names {
		counted = append(counted, fmt.Sprintf("%s (%d)", name, counts[name]))
	}
	return counted
}
