package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/pprof/profile"

	"tracker/analysis/compare"
	"tracker/pipeline/toolchain/llvmtest"
)

func (u *user) explanation(args ...string) compare.ExplainedPipeline {
	u.t.Helper()
	_, newest := llvmtest.Releases(u.t)
	stdout, _ := u.expect(0, append([]string{"explain", "--from", newest.Name, "--to", newest.Name, "--format=json"}, args...)...)
	var e compare.Explanation
	llvmtest.Must(u.t, json.Unmarshal([]byte(stdout), &e))
	return e.Pipelines[0]
}

// byHand runs a command that explain gave, and returns the path of its output.
func (u *user) byHand(command *string) string {
	u.t.Helper()
	return filepath.Join(strings.TrimSpace(llvmtest.Run(u.t, "", "sh", "-c", *command+" && pwd")), "output")
}

func TestExplainFindsThePassAndTheFunction(t *testing.T) {
	u := newUser(t)
	// The old side may not look for a store's predecessors, and so keeps them all.
	u.write("it's here/two.ll", deadStore+"define void @_Z4busyi(i32 %v) {\n"+strings.Repeat("  store i32 %v, i32* @cell\n", 400)+"  ret void\n}\n")
	args := []string{"it's here/two.ll", "--data=a $folder", "--passes=function(dse)", "--from-arg=-dse-memoryssa-scanlimit=0", "--from-arg=-dse-memoryssa-defs-per-block-limit=0"}
	p := u.explanation(append(args, "--pprof=diff.pb.gz", "--trace=trace.json", "--diff=ir.diff",
		"--callgrind=calls.out")...)

	top := p.IRFunctions[0]
	if p.Passes[0].Name != "DSEPass" || top.Demangled != "busy(int)" || !top.Significant || top.Passes[0].Name != "DSEPass" || !*top.OutputChanged {
		t.Errorf("got the pass %+v and the function %+v", p.Passes[0], top)
	}
	var passes, functions int64
	for _, pass := range p.Passes {
		passes += *pass.To - *pass.From
	}
	for _, f := range p.IRFunctions {
		functions += *f.To - *f.From
	}
	total := *p.OnlyFile().To - *p.OnlyFile().From
	// The new side has fewer stores to free at its end, which is outside all passes.
	if functions != passes || passes < total || passes > 2*total {
		t.Errorf("the count moved by %d, the passes by %d and the functions by %d", total, passes, functions)
	}
	if removed := strings.Count(u.read("ir.diff"), "\n-  store"); removed != 400 {
		t.Errorf("the diff removes %d stores, want 400", removed)
	}

	diff, err := profile.ParseData([]byte(u.read("diff.pb.gz")))
	llvmtest.Must(t, err)
	var sums [2]int64
	for _, sample := range diff.Sample {
		sums[0], sums[1] = sums[0]+sample.Value[0], sums[1]+sample.Value[1]
	}
	if sums != [2]int64{total, passes} {
		t.Errorf("the profile's views add up to %d, want %d and %d", sums, total, passes)
	}

	if !slices.ContainsFunc(diff.Sample, func(s *profile.Sample) bool { return len(s.Location) > 5 }) {
		t.Error("the profile has no call stacks")
	}
	contains(t, u.read("calls.out"), fmt.Sprintf("totals: %d %d\n", *p.OnlyFile().From, *p.OnlyFile().To), "DSEPass::run")

	var trace struct {
		TraceEvents []struct {
			Name string
			Pid  int
			Dur  int64
			Args struct{ Function string }
		}
	}
	llvmtest.Must(t, json.Unmarshal([]byte(u.read("trace.json")), &trace))
	var longest [3]int64
	for _, event := range trace.TraceEvents {
		if event.Name == "DSEPass" && event.Args.Function == top.Name {
			longest[event.Pid] = event.Dur
		}
	}
	if longest[1] < *top.Passes[0].From || longest[2] < *top.Passes[0].To {
		t.Errorf("DSEPass lasts %d in the trace, and costs %+v", longest, top.Passes[0])
	}

	_, newest := llvmtest.Releases(t)
	for command, want := range map[*string]int{p.FromCommand: 402, p.ToCommand: 2} {
		if stores := strings.Count(llvmtest.Run(t, "", newest.Opt, "-S", u.byHand(command)), "  store"); stores != want {
			t.Errorf("%s left %d stores, want %d", *command, stores, want)
		}
	}

	u.expect(0, "gc", "--data=a $folder", "--max-size=0")
	text, _ := u.expect(0, append([]string{"explain", "--verbose", "--from", newest.Name, "--to", newest.Name}, args...)...)
	contains(t, text, "busy(int)", "DSEPass +", "+++ to/_Z4busyi", *p.ToCommand, "of the compiler changed")
	u.byHand(p.ToCommand)
}

func TestExplainGivesTheCommandOfASideThatFails(t *testing.T) {
	u := newUser(t)
	p := u.explanation("--corpus=ir", "dead.ll", "--pipeline=none", "--from-arg=-passes=dse", "--to-arg=-passes=trigger-crash-function")
	if p.OnlyFile().ToStatus != "crash" || p.IRFunctions != nil || p.Passes != nil {
		t.Errorf("got %+v", p)
	}
	contains(t, llvmtest.Run(t, "", "sh", "-c", "exec 2>&1; ! ("+*p.ToCommand+")"), "trigger-crash-function")
}

func TestExplainRefusesWhatItCannotFind(t *testing.T) {
	u := newUser(t)
	u.write("ir/more/dead.ll", deadStore)
	for want, args := range map[string][]string{
		"one file":                   {},
		"such as stores/dead.ll":     {"--corpus=ir", "stores"},
		"more/dead.ll, stores/dead":  {"--corpus=ir", "dead.ll"},
		"neither a file on disk":     {"missing.ll"},
		"give --pprof a file in a f": {"ir/more/dead.ll", "--pprof=no/such/folder"},
	} {
		_, stderr := u.expect(2, append([]string{"explain", "--from=llvm-1", "--to=llvm-2"}, args...)...)
		contains(t, stderr, want)
	}
}

func TestAnEditThatOnlyCallsAnotherFunctionIsAChangeOfCode(t *testing.T) {
	u := newUser(t)
	repo := u.useVictimRepo()
	for _, callee := range []string{"once", "twice"} {
		llvmtest.Write(t, repo.Dir, "work.c", `#include "rounds.h"
static void once(void) { for (volatile long i = 0; i < ROUNDS; i++); }
static void twice(void) { once(), once(); }
void (*kept[])(void) = {once, twice};
void work(void) { `+callee+`(); }
`)
		repo.Commit(callee, quickRounds)
	}
	c, _ := u.comparison("run", "--from=once", "--to=twice")
	if reach := c.Pipelines[0].ChangeCoverage; reach == nil || len(reach.Ran) != 1 || reach.Ran[0].Name != "work" {
		t.Errorf("the reach is %+v", reach)
	}
}
