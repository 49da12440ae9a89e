package reports

import (
	"bytes"
	"maps"
	"strings"
	"testing"

	"github.com/google/pprof/profile"

	"tracker/analysis/compare"
	"tracker/analysis/flame/flametest"
	"tracker/measure"
	"tracker/pipeline/toolchain/llvmtest"
)

func exampleHeap() *compare.Heap {
	file := compare.HeapFile{
		File: "lua/a.c", AddsUp: true, FromPass: new("GVNPass"), ToPass: new("DSEPass"),
		Peak: compare.NewChange(new(int64(10<<20)), new(int64(30<<20))),
		Held: compare.NewChange(new(int64(9<<20)), new(int64(28<<20))),
	}
	for side, stacks := range []map[string]uint64{{"main@1|malloc@1": 9}, {"main@1|malloc@1": 9, "main@2|calloc@1": 19}} {
		file.Profiles[side] = &measure.HeapProfile{Held: flametest.Tree(stacks)}
	}
	fragmented := file
	fragmented.File, fragmented.AddsUp = "lua/b.c", false
	return &compare.Heap{Files: []compare.HeapFile{file, fragmented}, Causes: []compare.HeapCause{{
		Function: "keep", SourceLine: compare.SourceLine{ShortFile: "DSE.cpp", Line: new(21)}, Allocator: new("calloc"),
		Pass: new("DSEPass"), Bytes: 19 << 20, Blocks: 1200, Share: 95,
	}}}
}

func TestEveryFormatGivesTheCauseOfAPeak(t *testing.T) {
	c, heap := example(t, "words"), exampleHeap()
	c.Pipelines[0].Heap = heap
	c.Findings = []compare.Finding{{
		Subject: compare.OfGeomean, Metric: measure.PeakMemory.Name, Pipeline: "O3", Worse: true, Percent: new(200.0),
		HeapCause: &compare.HeapLead{HeapCause: heap.Causes[0], Files: heap.Files[:1]},
	}}
	var text, markdown bytes.Buffer
	llvmtest.Must(t, Style{Text, true}.Write(&text, c))
	llvmtest.Must(t, Markdown.Write(&markdown, c))
	holds(t, strings.Join(strings.Fields(text.String()), " "),
		"Cause: DSE.cpp:21, in keep: 19.0MiB more from calloc is held at the peak of lua/a.c. "+
			"That accounts for 95% of the rise there. The peak comes in DSEPass, and came in GVNPass.",
		"keep DSE.cpp:21 calloc DSEPass +19.0MiB +1,200 95%")
	for _, report := range []string{text.String(), markdown.String(), renderedPage(t, Navigation{}, c)} {
		holds(t, report, "is held at the peak of", "In 1, what is held does not explain the change", "+1,200")
	}
}

func TestTheProfileHasTheHeap(t *testing.T) {
	e := explained(t)
	e.Pipelines[0].Heap = exampleHeap()
	var out bytes.Buffer
	llvmtest.Must(t, WriteProfile(&out, e))
	p, err := profile.Parse(&out)
	llvmtest.Must(t, err)
	view, err := p.SampleIndexByName("inuse_space")
	llvmtest.Must(t, err)
	got := map[string]int64{}
	for _, sample := range p.Sample {
		if sample.Value[view] != 0 {
			got[sample.Location[0].Line[0].Function.Name] += sample.Value[view]
		}
	}
	if want := map[string]int64{"O3": 0, "calloc": 19}; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
