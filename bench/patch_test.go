package bench

import (
	"testing"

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
}
