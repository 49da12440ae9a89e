package stackdiff

import (
	"slices"
	"testing"

	"tracker/analysis/flame/flametest"
	"tracker/measure"
)

func TestRenumberedFollowsThePatch(t *testing.T) {
	hunk := Hunk{Files: [2]string{"main.cpp", "main.cpp"}}
	for _, numbers := range [][2]int{{1, 1}, {0, 2}, {0, 3}, {2, 4}, {3, 0}, {4, 0}, {0, 5}, {5, 6}} {
		hunk.Lines = append(hunk.Lines, PatchLine{PatchLine: measure.PatchLine{Numbers: numbers}})
	}
	old := flametest.Tree(map[string]uint64{"f@1": 1, "f@2": 1, "f@3": 1, "f@4": 1, "f@9": 1})
	lines := func(tree *measure.CallTree) (numbers []int) {
		for _, site := range tree.Sites {
			numbers = append(numbers, site.Frames[0].Line)
		}
		return numbers
	}
	got := lines(Renumbered(old, []Hunk{hunk}))
	if !slices.Equal(got, []int{1, 4, 5, 5, 10}) || !slices.Equal(lines(old), []int{1, 2, 3, 4, 9}) {
		t.Errorf("got %v, and left %v", got, lines(old))
	}
}
