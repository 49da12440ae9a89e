package unidiff

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
)

var hunkSizes = regexp.MustCompile(`^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@`)

// Repair is for a diff that is known to be cut. One from the first release stops at any line, with no mark.
// Each hunk that is shorter than its header says gets a mark, and loses the removed lines whose other side is lost.
func Repair(diff string) string {
	lines := Parse(diff)
	if len(lines) == 0 || count(lines, CutMark) > 0 {
		return diff
	}
	isHeader := func(l Line) bool { return l.Kind == FileHeader || l.Kind == HunkHeader }
	var repaired []Line
	for len(lines) > 0 {
		end := len(lines)
		if i := slices.IndexFunc(lines[1:], isHeader); i >= 0 {
			end = 1 + i
		}
		repaired, lines = append(repaired, repairHunk(lines[:end])...), lines[end:]
	}
	if count(repaired, CutMark) == 0 {
		repaired = append(repaired, Line{CutMark, RestCut})
	}
	return join(repaired)
}

func repairHunk(hunk []Line) []Line {
	sizes := hunkSizes.FindStringSubmatch(hunk[0].Text)
	if sizes == nil {
		return hunk
	}
	lacks := func(size string, kind Kind) bool {
		wanted, _ := strconv.Atoi(cmp.Or(size, "1"))
		return count(hunk, Context)+count(hunk, kind) < wanted
	}
	if !lacks(sizes[1], Removed) && !lacks(sizes[2], Added) {
		return hunk
	}
	start := startOfChange(hunk)
	removed, added := sides(hunk[start:])
	return slices.Concat(hunk[:start], removed[:min(len(removed), len(added))], added, []Line{{CutMark, RestCut}})
}
