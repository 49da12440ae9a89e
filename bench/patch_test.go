package bench

import (
	"testing"

	"tracker/measure"
	"tracker/pipeline/toolchain"
	"tracker/pipeline/toolchain/llvmtest"
)

func TestRevisionsWithEqualToolsHaveTheirOwnPatches(t *testing.T) {
	p, repo := newPlannerTest(t), llvmtest.NewRepo(t)
	tools := p.bench.Toolchains
	tools.Repo, tools.Build, tools.Bin = repo.Dir, repo.Build, toolchain.DefaultBin
	tools.Building = func(_, _ string) func() { return func() {} }
	p.request.Explain = ExplainMoved
	repo.Commit("next", "2")
	for _, c := range []struct{ to, rounds string }{{"next", "2"}, {toolchain.Worktree, "(2)"}} {
		repo.Edit(c.rounds)
		p.request.From, p.request.To = "base", c.to
		results, err := p.bench.Run(t.Context(), p.request)
		llvmtest.Must(t, err)
		patch := results.Pairs[0].Patch
		if patch == nil || len(patch.Hunks) != 1 || patch.Hunks[0].Lines[1].Text != "#define ROUNDS "+c.rounds {
			t.Errorf("to %s: got %+v", c.to, patch)
		}
	}

	results, err := p.bench.Run(t.Context(), p.request)
	llvmtest.Must(t, err)
	from, to := results.Ends()
	llvmtest.Must(t, p.bench.Data.SavePatch(results.Pairs[0], from, to, &measure.Patch{}))
	results, err = p.bench.Run(t.Context(), p.request)
	if err != nil || !results.Pairs[0].Patch.Inspected {
		t.Errorf("a patch that was stored without the tools was not inspected later: %v", err)
	}
}

func TestWhatMayReachAHeaderRulesOutTheHostCompiler(t *testing.T) {
	edit := func(file, before, added string) measure.Patch {
		return measure.Patch{Hunks: []measure.Hunk{{Files: [2]string{file, file}, Lines: []measure.PatchLine{
			{Numbers: [2]int{1, 1}, Text: before}, {Numbers: [2]int{0, 2}, Text: added},
		}}}}
	}
	plain := edit("a.cpp", "#define A 1", "f();")
	if !leavesHeadersAlone(&plain) {
		t.Error("a statement in a source cannot reach a header")
	}
	for name, patch := range map[string]measure.Patch{
		"a header":         edit("a.h", "", "f();"),
		"a table":          edit("a.td", "", "def A;"),
		"a macro":          edit("a.cpp", "", " # define SIZE 8"),
		"a macro's body":   edit("a.cpp", `#define SIZE \`, "8"),
		"a pragma":         edit("a.cpp", "", `#pragma GCC optimize("O1")`),
		"the build's file": {Hunks: plain.Hunks, OtherFiles: 1},
		"an unknown file":  {Hunks: plain.Hunks, Omitted: 1},
		"no change":        {},
	} {
		if leavesHeadersAlone(&patch) {
			t.Errorf("%s was taken to leave the headers alone", name)
		}
	}
}
