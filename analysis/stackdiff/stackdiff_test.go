package stackdiff

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tracker/measure"
)

// parse reads a tree from lines of the form "main/f@12 CALLS SELF", where f is called from line 12 of /src/a.cpp.
// Each line comes after its parent's.
func parse(lines ...string) *measure.CallTree {
	t := &measure.CallTree{}
	nodes := map[string]int32{"": measure.NoParent}
	for _, line := range lines {
		var path string
		var node measure.CallNode
		fmt.Sscan(line, &path, &node.Calls, &node.Self)
		cut := strings.LastIndex(path, "/")
		name, number, lined := strings.Cut(path[cut+1:], "@")
		node.Parent, node.Site, node.Function = nodes[path[:max(cut, 0)]], measure.NoSite, int32(len(t.Functions))
		t.Functions = append(t.Functions, measure.Symbol{Name: strings.ReplaceAll(name, "?", measure.UnnamedPrefix)})
		if node.Parent != measure.NoParent {
			site := measure.Site{Function: t.Nodes[node.Parent].Function}
			if lined {
				n, _ := strconv.Atoi(number)
				site.Frames, site.Runs = []measure.SourceLine{{File: "/src/a.cpp", Line: n}}, node.Calls
			}
			node.Site, t.Sites = int32(len(t.Sites)), append(t.Sites, site)
		}
		nodes[path] = int32(len(t.Nodes))
		t.Nodes = append(t.Nodes, node)
	}
	return t
}

func describe(causes map[Place]Effect) (lines []string) {
	for place, effect := range causes {
		lines = append(lines, fmt.Sprintf("%s in %s:%d %s %+d",
			place.Kind, place.Function, place.Line.Number, place.Callee, effect.Instructions))
	}
	slices.Sort(lines)
	return lines
}

// twoLinesAdded adds lines 11 and 12 of a.cpp.
var twoLinesAdded = &measure.Patch{Hunks: []measure.Hunk{{Files: [2]string{"a.cpp", "a.cpp"}, Lines: []measure.PatchLine{
	{Numbers: [2]int{10, 10}}, {Numbers: [2]int{0, 11}}, {Numbers: [2]int{0, 12}}, {Numbers: [2]int{11, 13}},
}}}}

var twoLinesEdited = &measure.Patch{Hunks: []measure.Hunk{{Files: [2]string{"a.cpp", "a.cpp"}, Lines: []measure.PatchLine{
	{Numbers: [2]int{11, 0}}, {Numbers: [2]int{12, 0}}, {Numbers: [2]int{0, 11}}, {Numbers: [2]int{0, 12}}, {Numbers: [2]int{13, 13}},
}}}}

func TestAFileIsNotTakenForOneWhosePathEndsAlike(t *testing.T) {
	p := NewPatch(twoLinesAdded)
	for file, want := range map[string]bool{"/d/builds/1/checkout/a.cpp": true, "/d/builds/1/checkout/old/a.cpp": false} {
		if got := p.match(1, measure.SourceLine{File: file, Line: 11}); got.Patched != want {
			t.Errorf("%s is taken for %+v", file, got)
		}
	}
}

func TestCauses(t *testing.T) {
	for _, c := range []struct {
		name     string
		old, new []string
		changed  string
		patch    *measure.Patch
		want     []string
	}{{
		name:    "new calls are charged to the changed caller, not to the callee",
		old:     []string{"main 1 9000", "main/run 5 50"},
		new:     []string{"main 1 9000", "main/run 5 50", "main/run/build 5 100", "main/run/build/dfs 50 900"},
		changed: "run", want: []string{"calls in run:0 build +1000"},
	}, {
		name:    "of two added calls, the costly one, though an old call moved",
		old:     []string{"main 1 9000", "main/run 5 50", "main/run/bits@20 5 500"},
		new:     []string{"main 1 9000", "main/run 5 50", "main/run/bits@11 5 10", "main/run/bits@12 5 990", "main/run/bits@22 5 500"},
		changed: "run", patch: twoLinesAdded, want: []string{"calls in run:11 bits +10", "calls in run:12 bits +990"},
	}, {
		name:    "without the patch, lines that moved are not taken for new ones",
		old:     []string{"main 1 9000", "main/run 5 50", "main/run/bits@20 5 500"},
		new:     []string{"main 1 9000", "main/run 5 50", "main/run/bits@12 5 400", "main/run/bits@22 5 500"},
		changed: "run", want: []string{"calls in run:0 bits +400"},
	}, {
		name:    "of a wrapper that was inlined at one of its calls, only the difference counts",
		old:     []string{"main 1 9000", "main/run 5 50", "main/run/new 60 600", "main/run/new/alloc 60 1200"},
		new:     []string{"main 1 9000", "main/run 5 50", "main/run/new 30 300", "main/run/new/alloc 30 600", "main/run/alloc 30 700"},
		changed: "run", want: []string{"calls in run:0 new -200"},
	}, {
		name: "a change of data is where the calls first differ",
		old:  []string{"main 1 9000", "main/run 5 50", "main/run/walk 5 100", "main/run/walk/alias 10 1000"},
		new:  []string{"main 1 9000", "main/run 5 50", "main/run/walk 5 200", "main/run/walk/alias 30 3000"},
		want: []string{"calls in walk:0 alias +2100"},
	}, {
		name:    "one call more among many does not hide a changed callee",
		old:     []string{"main 1 10", "main/manager 10 10", "main/manager/run 50 9000"},
		new:     []string{"main 1 10", "main/manager 11 10", "main/manager/run 50 9900"},
		changed: "run", want: []string{"own code in run:0  +900"},
	}, {
		name: "a new wrapper does not make its caller the cause",
		old:  []string{"main 1 10", "main/pipeline 1 10", "main/pipeline/run 5 9000", "main/pipeline/run/alias 5 100"},
		new: []string{"main 1 1", "main/real 1 9", "main/real/pipeline 1 10", "main/real/pipeline/run 5 9000",
			"main/real/pipeline/run/alias 50 1000"},
		want: []string{"calls in run:0 alias +900"},
	}, {
		name:  "a function that was renamed and edited is the cause, and not its caller",
		old:   []string{"main 1 9000", "main/before 2 50"},
		new:   []string{"main 1 9000", "main/after 2 50", "main/after/build@11 6 3000"},
		patch: twoLinesAdded, want: []string{"calls in after:11 build +3000"},
	}, {
		name:    "a few costly new calls to a callee that has many",
		old:     []string{"main 1 10", "main/run 5 50", "main/run/work@20 900 900"},
		new:     []string{"main 1 10", "main/run 5 50", "main/run/work@22 900 900", "main/run/work@12 2 700"},
		changed: "run", patch: twoLinesAdded, want: []string{"calls in run:12 work +700"},
	}, {
		name:    "an edited argument that makes a loop longer, beside a line that only moved",
		old:     []string{"main 1 10", "main/run 5 50", "main/run/work@11 5 100", "main/run/work@12 7 900"},
		new:     []string{"main 1 10", "main/run 5 50", "main/run/work@11 7 900", "main/run/work@12 5 400"},
		changed: "run", patch: twoLinesEdited, want: []string{"cost of calls in run:12 work +300"},
	}, {
		name:    "a changed argument is charged to the changed caller",
		old:     []string{"main 1 9000", "main/run 5 50", "main/run/walk 5 100", "main/run/walk/alias 10 1000"},
		new:     []string{"main 1 9000", "main/run 5 50", "main/run/walk 5 200", "main/run/walk/alias 30 3000"},
		changed: "run", want: []string{"cost of calls in run:0 walk +2100"},
	}, {
		name:    "a changed main is not charged for all that is below it",
		old:     []string{"main 1 10", "main/walk 5 100", "main/walk/alias 10 1000"},
		new:     []string{"main 1 10", "main/walk 5 100", "main/walk/alias 30 3000"},
		changed: "main", want: []string{"calls in walk:0 alias +2000"},
	}, {
		name:    "longer loops below a changed function are not charged to it",
		old:     []string{"main 1 9000", "main/run 5 50", "main/run/find 5 100"},
		new:     []string{"main 1 9000", "main/run 5 50", "main/run/find 5 110"},
		changed: "run", want: []string{"loops in find:0  +10"},
	}, {
		name:    "a rename is no cause, and does not hide one",
		old:     []string{"main 1 10", "main/before 1 9000", "main/before/run 5 50"},
		new:     []string{"main 1 10", "main/after 1 9000", "main/after/run 5 450"},
		changed: "run", want: []string{"own code in run:0  +400"},
	}, {
		name:    "a replacement is netted",
		old:     []string{"main 1 9000", "main/run 5 50", "main/run/cheap 5 100", "main/costly 1 7"},
		new:     []string{"main 1 9000", "main/run 5 50", "main/run/costly 5 1000", "main/costly 1 7"},
		changed: "run", want: []string{"calls in run:0 costly +900"},
	}, {
		name: "unnamed code belongs to its caller",
		old:  []string{"main 1 9000", "main/run 5 50", "main/run/?a 5 100", "main/run/?a/grow 1 10"},
		new:  []string{"main 1 9000", "main/run 5 50", "main/run/?b 5 100", "main/run/?b/grow 9 90"},
		want: []string{"calls in run:0 grow +80"},
	}} {
		runs := [2]*measure.CallTree{parse(c.old...), parse(c.new...)}
		got := describe(Causes(runs, map[string]bool{c.changed: true}, NewPatch(c.patch)))
		if !slices.Equal(got, c.want) {
			t.Errorf("%s:\n got %q\nwant %q", c.name, got, c.want)
		}
	}
}

func TestAFewCallsThatAreSkippedCanBeTheCause(t *testing.T) {
	// The host compiler changed the callee, in which the patch has no line. The caller's line 11 is the early exit.
	runs := [2]*measure.CallTree{
		parse("main 1 9000", "main/run 50 50", "main/run/work@20 50 100", "main/run/work@20/walk@40 900 9000"),
		parse("main 1 9000", "main/run 50 50", "main/run/work@22 48 100", "main/run/work@22/walk@42 100 1000",
			"main/run/size@11 50 0"),
	}
	changed, patch := map[string]bool{"run": true, "work": true}, NewPatch(twoLinesAdded)
	if got := describe(Causes(runs, changed, patch)); !slices.Equal(got, []string{"cost of calls in run:22 work -8000"}) {
		t.Errorf("with lines: got %q", got)
	}
	if got := patch.LinesIn("run", [][2]*measure.CallTree{runs}); len(got) != 1 || got[0].Number != 11 {
		t.Errorf("the patch is at %v in the caller, want line 11", got)
	}
	effect := Causes(runs, changed, nil)[Place{Kind: Calls, Function: "work", Callee: "walk"}]
	if effect.Instructions != -8000 || effect.Doubt != "run" {
		t.Errorf("without lines: got %+v, want the callee's change, with a doubt", effect)
	}
}

func TestCausesAddUpToTheChange(t *testing.T) {
	names := rapid.SampledFrom([]string{"a", "b", "c@11", "c@20", "d@12", "?x"})
	trees := rapid.Custom(func(t *rapid.T) *measure.CallTree {
		paths, lines := []string{"main"}, []string{"main 1 5"}
		for range rapid.IntRange(0, 12).Draw(t, "nodes") {
			path := rapid.SampledFrom(paths).Draw(t, "parent") + "/" + names.Draw(t, "name")
			paths = append(paths, path)
			lines = append(lines, fmt.Sprint(path, " ", rapid.IntRange(1, 3).Draw(t, "calls"), rapid.IntRange(1, 900).Draw(t, "self")))
		}
		return parse(lines...)
	})
	rapid.Check(t, func(t *rapid.T) {
		runs := [2]*measure.CallTree{trees.Draw(t, "old"), trees.Draw(t, "new")}
		changed := map[string]bool{"a": rapid.Bool().Draw(t, "a"), "c": rapid.Bool().Draw(t, "c")}
		var sum int64
		patch := rapid.SampledFrom([]*measure.Patch{nil, twoLinesAdded, twoLinesEdited}).Draw(t, "patch")
		for effect := range maps.Values(Causes(runs, changed, NewPatch(patch))) {
			sum += effect.Instructions
		}
		if want := int64(runs[1].Totals()[0]) - int64(runs[0].Totals()[0]); sum != want {
			t.Errorf("the causes add up to %d of %d", sum, want)
		}
	})
}

func TestAHunkCostsWhatItsLinesCallOnce(t *testing.T) {
	runs := [2]*measure.CallTree{
		parse("main 1 9", "main/run@3 5 50"),
		parse("main 1 9", "main/run@3 5 50", "main/run@3/outer@12 7 100", "main/run@3/outer@12/inner@12 2 30"),
	}
	h := NewPatch(twoLinesAdded).Annotate(twoLinesAdded, [][2]*measure.CallTree{runs})[0]
	want := Cost{Instructions: [2]int64{0, 130}, Runs: [2]int64{0, 7}}
	if !h.Known || h.Cost != want || h.Lines[2].Cost != want || h.Lines[1].Cost != (Cost{}) {
		t.Errorf("got %+v, want %+v for the hunk and its second added line alone", h, want)
	}
}
