package unidiff

import (
	"fmt"
	"slices"
	"strings"
)

// longestMark is the room in bytes that any mark fits in.
const longestMark = 100

// Cut shortens a diff to limit bytes, its mark included. It is empty if not even a mark fits.
func Cut(diff string, limit int) string {
	switch {
	case len(diff) <= limit:
		return diff
	case limit < longestMark:
		return ""
	}
	return cut(Parse(diff), limit-longestMark, func(l Line) int { return len(l.Text) })
}

// CutToLines shortens a diff to limit lines, its mark included.
func CutToLines(diff string, limit int) string {
	if strings.Count(diff, "\n") <= limit {
		return diff
	}
	return cut(Parse(diff), limit-1, func(l Line) int { return strings.Count(l.Text, "\n") })
}

// cut keeps the lines that fit in room, and of the change that does not fit, the start of each side.
func cut(lines []Line, room int, size func(Line) int) string {
	end := 0
	for left := room; end < len(lines) && size(lines[end]) <= left; end++ {
		left -= size(lines[end])
	}
	start := end
	if end < len(lines) && lines[end].changed() {
		start = startOfChange(lines[:end])
	}
	for _, line := range lines[:start] {
		room -= size(line)
	}
	kept := slices.Concat(lines[:start], startOfBothSides(lines[start:], room, size))

	mark := markPrefix
	if count(lines[start:], CutMark) > 0 {
		mark += "at least "
	}
	mark += fmt.Sprintf("%d removed and %d added lines are not shown.\n",
		count(lines, Removed)-count(kept, Removed), count(lines, Added)-count(kept, Added))
	return join(kept) + mark
}

// startOfChange returns the index at which the last run of changed lines begins, if that run ends the lines.
func startOfChange(lines []Line) int {
	start := len(lines)
	for start > 0 && lines[start-1].changed() {
		start--
	}
	return start
}

// sides splits the change with which the lines begin.
func sides(lines []Line) (removed, added []Line) {
	for _, line := range lines {
		switch line.Kind {
		case Removed:
			removed = append(removed, line)
		case Added:
			added = append(added, line)
		default:
			return removed, added
		}
	}
	return removed, added
}

// startOfBothSides takes as many lines from one side of the first change as from the other, while both have any.
func startOfBothSides(lines []Line, room int, size func(Line) int) []Line {
	removed, added := sides(lines)
	n := 0
	for ; n < max(len(removed), len(added)); n++ {
		for _, side := range [][]Line{removed, added} {
			if n < len(side) {
				room -= size(side[n])
			}
		}
		if room < 0 {
			break
		}
	}
	return slices.Concat(removed[:min(n, len(removed))], added[:min(n, len(added))])
}
