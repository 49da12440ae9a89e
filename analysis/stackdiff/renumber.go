package stackdiff

import (
	"slices"

	"tracker/measure"
)

// Renumbered returns the old side's tree with the new side's line numbers, for viewers that show one source.
// A line that was removed takes the number of the first line that now stands there.
func Renumbered(old *measure.CallTree, hunks []Hunk) *measure.CallTree {
	var patch measure.Patch
	for _, hunk := range hunks {
		plain := measure.Hunk{Files: hunk.Files}
		for _, line := range hunk.Lines {
			plain.Lines = append(plain.Lines, line.PatchLine)
		}
		patch.Hunks = append(patch.Hunks, plain)
	}
	p, t := NewPatch(&patch), *old
	t.Sites = slices.Clone(old.Sites)
	for i, site := range t.Sites {
		t.Sites[i].Frames = slices.Clone(site.Frames)
		for j, frame := range site.Frames {
			if f := p.file(0, frame.File); f != nil && frame.Line > 0 {
				for f.changed[0][frame.Line] && f.changed[0][frame.Line-1] {
					frame.Line--
				}
				t.Sites[i].Frames[j].Line = f.newNumber(frame.Line)
			}
		}
	}
	return &t
}
