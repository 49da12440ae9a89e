package watch

import (
	"slices"
	"testing"

	"tracker/bench"
	"tracker/bench/history"
	"tracker/corpus"
	"tracker/counter/counters"
	"tracker/measure"
	"tracker/pipeline"
	"tracker/pipeline/toolchain"
	"tracker/pipeline/toolchain/llvmtest"
	"tracker/store"
)

type silence struct{}

func (silence) Measuring(string, int, int64) func() { return func() {} }
func (silence) Measured(int64)                      {}

func TestACompilerThatIsUpgradedDuringAWatchMakesABreak(t *testing.T) {
	repo, tools := llvmtest.NewRepo(t), t.TempDir()
	repo.Commit("next", "2")
	install := func(version string) string { return llvmtest.Write(t, tools, "gcc", "#!/bin/sh\necho "+version) }
	data, err := store.Open(t.TempDir())
	llvmtest.Must(t, err)
	defer data.Close()
	counter, err := counters.New("")
	llvmtest.Must(t, err)
	defer counter.Flush()
	b := &bench.Bench{Data: data, Counter: counter, Progress: silence{}, Jobs: 1, Toolchains: &toolchain.Provider{
		Data: data, Repo: repo.Dir,
		BuildSettings: toolchain.BuildSettings{Build: install("1") + " && " + repo.Build, Bin: "build/bin"},
		Building:      func(string, string) func() { return func() {} },
	}}
	b.Executor = &bench.Local{Data: data, Toolchains: b.Toolchains, Counter: counter, Jobs: 1}
	request := bench.Request{
		Corpus:    corpus.Of(corpus.EmptyModule("")),
		Pipelines: []pipeline.Pipeline{{Name: "dse", Tool: toolchain.Opt, Passes: "dse"}},
		Explain:   bench.ExplainNone,
	}
	upgrade := func(side *measure.Side, _ int) error {
		install("2")
		return side.Problem
	}
	llvmtest.Must(t, Watch{Branch: "next", Once: true, Visited: upgrade}.Run(t.Context(), b, request))

	h, err := history.Load(data, history.Query{Metric: measure.Instructions})
	llvmtest.Must(t, err)
	points := h.Tracks[0].Points
	if changed := points[0].Series.Differences(points[1].Series); !slices.Equal(changed, []string{"build settings"}) {
		t.Errorf("between the two commits, what changed is %q", changed)
	}
}
