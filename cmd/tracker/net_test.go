package main

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"tracker/analysis/trend"
	"tracker/pipeline/toolchain/llvmtest"
)

// hashingWork takes about 2 G instructions. Up to 0.06% of that depends on where a static key lies
// within its page, and a step of ROUNDS, which is only data, adds 0.02%.
const hashingWork = `#include "rounds.h"

char padding[PADDING] = {1}, key = 1;
volatile long rounds = ROUNDS;
#define WAIT(times) for (long i = 0, n = times; i < n; i++) asm volatile(".rept 98\nnop\n.endr")

__attribute__((noinline)) void probe(void) { WAIT(20000 + ((long)&key >> 4 ^ (long)&key >> 9) % 8 * 1600); }
__attribute__((noinline)) void spin(void) { WAIT(rounds * 3900); }

void work(void) {
  WAIT(19200000);
  probe();
  spin();
}
`

func TestSmallStepsAreFoundThroughLayoutNoise(t *testing.T) {
	u, repo := newUser(t), llvmtest.NewQuickRepo(t)
	// The history takes files with equal counts for copies, whose noise does not average out.
	repo.Quick("for (volatile long i = 0; i < size; i++);")
	for i := 1; i <= 3; i++ {
		u.write(fmt.Sprintf("ir/stores/%d.ll", i), deadStore+"@"+strings.Repeat("x", 8*i)+" = global i32 0\n")
	}
	// Every commit moves the key. Those from c4 on also wait longer.
	for i := range 10 {
		llvmtest.Write(t, repo.Dir, "work.c", strings.Replace(hashingWork, "PADDING", fmt.Sprint(1+i*i*48), 1))
		repo.Commit(fmt.Sprint("c", i), fmt.Sprint(max(i-2, 1)))
	}
	flags := []string{
		"--repo", repo.Dir, "--build", repo.Build + " 'CFLAGS=-O1 -fno-toplevel-reorder'", "--corpus=ir", "--explain=none",
	}
	tracker := func(args ...string) []string { return slices.Concat(args, flags) }

	c, _ := u.comparison(tracker("run", "--each", "--from=c0", "--to=c9")...)
	noisiest := 0.0
	for i, commit := range c.Commits[1:] {
		step, want := commit.Pipelines[0], 0.02
		if i < 3 {
			want = 0
		}
		if math.Abs(step.GeomeanNet.Percent-want) > 0.002 || step.Significant != (want > 0) {
			t.Errorf("%s: got %+v, want a net change of %v%%", commit.Name, step.GeomeanNet, want)
		}
		noisiest = max(noisiest, math.Abs(*step.GeomeanPercent-want))
	}
	if noisiest < 0.02 {
		t.Errorf("layout moved no step by more than %v%%, so the test shows nothing", noisiest)
	}

	text, _ := u.expect(0, tracker("compare", "c2", "c4", "--verbose")...)
	contains(t, text, "Slightly slower: O3 takes 0.020% more instructions; real, and below the limit", "moved addresses explain")

	text, _ = u.expect(0, tracker("bisect", "--from=c0", "--to=c4")...)
	contains(t, text, "The first bad commit is c4")

	var history trend.Trend
	text, _ = u.expect(0, "history", "--format=json")
	llvmtest.Must(t, json.Unmarshal([]byte(text), &history))
	if len(history.Drifts) != 1 || len(history.Drifts[0].Steps) != 6 || history.Drifts[0].Steps[0].Name != "c4" {
		t.Errorf("want one drift, with each step from c4 on, in:\n%s", text)
	}
}
