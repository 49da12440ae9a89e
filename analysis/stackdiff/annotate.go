package stackdiff

import (
	"slices"

	"tracker/measure"
)

// A Hunk is a part of the patch with what it cost. Arrays hold the old side, then the new.
type Hunk struct {
	Files [2]string `json:"files"`
	// Known is false if no line of the file was seen, which is so if the file has no line tables.
	Known bool `json:"known"`
	// HasCode is set if it ran, or an added line is known to have instructions. A macro's body has none.
	HasCode bool `json:"has_code"`
	Cost
	Lines []PatchLine `json:"lines"`
}

// A PatchLine is a line of a hunk. Only a line that was added or removed has a cost, on its own side.
type PatchLine struct {
	measure.PatchLine
	HasCode bool `json:"has_code"` // as for a Hunk
	Cost
}

// A Cost is that of some lines on each side, with all that they call.
type Cost struct {
	Instructions [2]int64 `json:"instructions"`
	Runs         [2]int64 `json:"runs"` // of the most frequent instruction
}

// Annotate sums the cost of a patch's hunks over some pairs of runs. The matcher must be of that patch.
func (p *Patch) Annotate(patch *measure.Patch, runs [][2]*measure.CallTree) []Hunk {
	hunks := make([]Hunk, len(patch.Hunks))
	a := annotator{Patch: p, owners: map[Line][2]*Cost{}, seen: map[*patchedFile]bool{}}
	for i, hunk := range patch.Hunks {
		h := &hunks[i]
		h.Files, h.Lines = hunk.Files, make([]PatchLine, len(hunk.Lines))
		for j, line := range hunk.Lines {
			h.Lines[j].PatchLine = line
			for side, number := range line.Numbers {
				if line.Changed() && number != 0 {
					a.owners[Line{hunk.Files[side], number, true, side == 0}] = [2]*Cost{&h.Cost, &h.Lines[j].Cost}
				}
			}
		}
	}
	for _, pair := range runs {
		for side, t := range pair {
			a.add(side, newTree(t))
		}
	}
	coded := map[*Cost]bool{}
	for _, line := range patch.LinesWithCode {
		for _, owner := range a.owners[p.match(1, line)] {
			coded[owner] = true
		}
	}
	for i := range hunks {
		h := &hunks[i]
		h.HasCode = coded[&h.Cost] || h.Runs != [2]int64{}
		for j := range h.Lines {
			line := &h.Lines[j]
			line.HasCode = coded[&line.Cost] || line.Runs != [2]int64{}
		}
		h.Known = h.HasCode || a.seen[p.files[0][h.Files[0]]] || a.seen[p.files[1][h.Files[1]]]
	}
	return hunks
}

type annotator struct {
	*Patch
	owners map[Line][2]*Cost // of a changed line: its hunk's cost, and its own
	seen   map[*patchedFile]bool
}

func (a annotator) add(side int, t *tree) {
	owners := make([][]*Cost, len(t.Sites))
	runs := map[*Cost]int64{}
	for i, site := range t.Sites {
		for _, frame := range site.Frames {
			if f := a.file(side, frame.File); f != nil {
				a.seen[f] = true
			}
			for _, owner := range a.owners[a.match(side, frame)] {
				if owner != nil && !slices.Contains(owners[i], owner) {
					owners[i] = append(owners[i], owner)
					runs[owner] = max(runs[owner], int64(site.Runs))
				}
			}
		}
	}
	for owner, n := range runs {
		owner.Runs[side] += n
	}
	// What runs within a call from some line is counted once, even if that line runs again in there.
	active := map[*Cost]int{}
	charge := func(site int32, instructions uint64) {
		for _, owner := range owners[site] {
			if active[owner] == 0 {
				owner.Instructions[side] += int64(instructions)
			}
		}
	}
	var visit func(node int32)
	visit = func(node int32) {
		for _, i := range t.lines.at(node) {
			charge(t.Lines[i].Site, t.Lines[i].Instructions)
		}
		for _, child := range t.childrenOf(node) {
			site := t.Nodes[child].Site
			charge(site, t.totals[child])
			for _, owner := range owners[site] {
				active[owner]++
			}
			visit(child)
			for _, owner := range owners[site] {
				active[owner]--
			}
		}
	}
	for _, root := range t.roots() {
		visit(root)
	}
}
