package main

import (
	"slices"
	"strings"
	"testing"

	"tracker/analysis/stackdiff"
	"tracker/pipeline/toolchain/llvmtest"
)

const (
	workBefore = `volatile int sink;

void spin(int rounds) {
  for (int i = 0; i < rounds; i++) sink = i;
}

void analyze(int rounds) { spin(rounds); }

void unused(void) {
  sink = 1;
}



void work(void) {
  for (int i = 0; i < 100; i++) {
    analyze(1000);
  }
}
`
	addedCalls = "    analyze(1);\n    analyze(5000);\n" // lines 17 and 18
)

func TestTheCauseIsTheLineOfThePatch(t *testing.T) {
	u, repo := newUser(t), llvmtest.NewQuickRepo(t)
	llvmtest.Write(t, repo.Dir, "work.c", workBefore)
	repo.Commit("before", "1")
	after := strings.NewReplacer("sink = 1", "sink = 2", "    analyze(1000)", addedCalls+"    analyze(1000)")
	llvmtest.Write(t, repo.Dir, "work.c", after.Replace(workBefore))
	repo.Commit("after", "1")
	run := func(build string) []string {
		return []string{"run", "--repo", repo.Dir, "--build", build, "--from=before", "--to=after", "--corpus=ir", "--calibrate=1"}
	}

	withLines := run(repo.Build + " CFLAGS=-g1")
	// explain comes first, since the run then uses the patch that it stored.
	u.expect(0, slices.Concat([]string{"explain"}, withLines[1:], []string{"stores/dead.ll"})...)
	text, _ := u.expect(0, withLines...)
	contains(t, text, "Cause: work.c:18, in work: 100 new calls to analyze", "100x    17 ")
	text, _ = u.expect(0, append(withLines, "--verbose")...)
	contains(t, text, "never ran", "100x    17      analyze(1);")
	c, _ := u.comparison(withLines...)
	p := c.Pipelines[0]
	if cause := p.StackCauses[0]; *cause.File != "work.c" || *cause.Callee != "analyze" || cause.Share < 95 {
		t.Errorf("got %+v, want the calls from work.c, with nearly all of the rise", cause)
	}
	if len(p.Patch) != 2 || p.Patch[0].Runs != [2]int64{} || !p.Patch[0].Known || !p.Patch[0].HasCode {
		t.Fatalf("got %+v, want two hunks, of which the first never ran", p.Patch)
	}
	added := slices.DeleteFunc(p.Patch[1].Lines, func(l stackdiff.PatchLine) bool { return !l.Changed() })
	if added[0].Runs[1] != 100 || added[1].Runs[1] != 100 || 100*added[0].Instructions[1] > added[1].Instructions[1] {
		t.Errorf("got %+v, want 100 runs of each line, and the first nearly free", added)
	}

	text, _ = u.expect(0, append(run(repo.Build), "--verbose")...)
	contains(t, text, "Cause: in work: 200 more calls to analyze", "lack line tables")
}
