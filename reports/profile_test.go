package reports

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/pprof/profile"

	"tracker/analysis/compare"
	"tracker/analysis/flame/flametest"
	"tracker/measure"
	"tracker/pipeline/toolchain/llvmtest"
)

// explained has a new call on line 3, within inlined code, to a function that is recursive.
func explained(t *testing.T) *compare.Explanation {
	from := map[string]uint64{"main@1": 100, "main@2|gone\nfn=x": 30}
	to := map[string]uint64{"main@1": 100, "main@3|walk@5": 20, "main@3|walk@6|walk@5": 400}
	pair := [2]*measure.CallTree{flametest.Tree(from), flametest.Tree(to)}
	for i, site := range pair[1].Sites {
		if site.Frames[0].Line == 3 {
			pair[1].Sites[i].Frames = []measure.SourceLine{
				{File: "header.h", Line: 90, Function: "inner"}, {File: "main.cpp", Line: 3, Function: "outer"},
				{File: "main.cpp", Line: 4},
			}
		}
	}
	c := example(t, "words")
	c.Pipelines[0].Stacks = map[string][2]*measure.CallTree{"lua/a.c": pair}
	return &compare.Explanation{Comparison: c, Pipelines: []compare.ExplainedPipeline{{Pipeline: c.Pipelines[0]}}}
}

func TestTheProfileHasStacksWithInlinedFrames(t *testing.T) {
	var out bytes.Buffer
	llvmtest.Must(t, WriteProfile(&out, explained(t)))
	p, err := profile.Parse(&out)
	llvmtest.Must(t, err)
	got := map[string]int64{}
	for _, sample := range p.Sample {
		stack := fmt.Sprint(sample.DiffBaseSample())
		for _, location := range sample.Location {
			for _, line := range location.Line {
				stack += fmt.Sprintf(" %s@%s:%d", line.Function.Name, line.Function.Filename, line.Line)
			}
		}
		got[stack] += sample.Value[functionsView]
	}
	const callers = " inner@header.h:90 outer@main.cpp:3 main@main.cpp:4 O3@:0"
	want := map[string]int64{
		"true O3@:0": -130, "false O3@:0": 130, `false gone\nfn=x@:0 main@main.cpp:2 O3@:0`: -30,
		"false walk@main.cpp:5" + callers: 20, "false walk@main.cpp:5 walk@main.cpp:6" + callers: 400,
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestCallgrindAnnotateReadsBothSides(t *testing.T) {
	var out bytes.Buffer
	llvmtest.Must(t, WriteCallgrind(&out, explained(t)))
	folder := t.TempDir()
	llvmtest.Must(t, os.WriteFile(filepath.Join(folder, "out"), out.Bytes(), 0o666))
	llvmtest.Must(t, os.WriteFile(filepath.Join(folder, "main.cpp"), []byte("L1\nL2\nL3\nL4\nL5\nL6\n"), 0o666))
	text := llvmtest.Run(t, "", "callgrind_annotate", "--inclusive=yes", "--show-percs=no", "--threshold=100",
		"--include="+folder, filepath.Join(folder, "out"))
	holds(t, strings.Join(strings.Fields(text), " "), "130 520 PROGRAM TOTALS", "130 520 main.cpp:main",
		"0 420 main.cpp:walk ", `30 0 ???:gone\nfn=x`, "100 100 L1", "L3 0 420 => main.cpp:walk (1x)",
		"0 420 L5", "L6 0 400 => main.cpp:walk'2 (1x)")

	e := explained(t)
	e.Pipelines[0].Stacks = nil
	if err := WriteCallgrind(io.Discard, e); err == nil {
		t.Error("a file was written without call trees")
	}
}

func TestCallgrindKeepsStaticFunctionsOfOneNameApart(t *testing.T) {
	tree := flametest.Tree(map[string]uint64{"main@1|helper#a@5": 30, "main@2|helper#b@7|helper#a@5": 400})
	for i, site := range tree.Sites {
		if file := map[int]string{5: "a.cpp", 7: "b.cpp"}[site.Frames[0].Line]; file != "" {
			tree.Sites[i].Frames[0].File = file
		}
	}
	var out bytes.Buffer
	llvmtest.Must(t, WriteCommandCallgrind(&out, "tool", tree))
	file := llvmtest.Write(t, t.TempDir(), "out", out.String())
	text := llvmtest.Run(t, "", "callgrind_annotate", "--inclusive=yes", "--show-percs=no", "--threshold=100",
		"--auto=no", file)
	holds(t, strings.Join(strings.Fields(text), " "), "430 PROGRAM TOTALS", "430 a.cpp:helper ", "400 b.cpp:helper")
}
