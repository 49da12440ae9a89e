package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"

	"tracker/bench/reduce"
	"tracker/corpus/stress"
	"tracker/pipeline/toolchain/llvmtest"
)

func (u *user) reduce(args ...string) (r reduce.Result) {
	u.t.Helper()
	stdout, _ := u.expect(0, append([]string{"reduce", "--format=json"}, args...)...)
	llvmtest.Must(u.t, json.Unmarshal([]byte(stdout), &r))
	return r
}

func unrelated(prefix string, functions int) (ir string) {
	for i := range functions {
		ir += fmt.Sprintf("define void @%s%d(i32* %%p) {\n  store i32 %[2]d, i32* %%p\n  ret void\n}\n", prefix, i)
	}
	return ir
}

func TestReduceFindsTheFunctionThatSlowedDown(t *testing.T) {
	u := newUser(t)
	families, err := stress.Select([]string{"dse-chain"})
	llvmtest.Must(t, err)
	u.write("slow one.ll", strings.Replace(families[0].IR(200), "declare", unrelated("before", 20)+"declare", 1)+unrelated("after", 20))
	// Cutting into the chain as well would take minutes.
	reducer := u.write("only-functions", "#!/bin/sh\nexec llvm-reduce-14 --delta-passes=function-bodies,functions \"$@\"\n")
	r := u.reduce("--from=llvm-14", "--to=llvm-15", "--pipeline=dse", "--llvm-reduce", reducer, "slow one.ll", "--output=small one.ll")
	if r.Goal != reduce.Slowdown || r.Stopped != reduce.Finished || r.Before.Functions != 41 || r.After.Functions != 1 || *r.After.Ratio < *r.Before.Ratio {
		t.Errorf("got %+v", r)
	}
	contains(t, u.read("small one.ll"), r.Command, "@dse_chain")
	u.reproduce(r, 10)
}

// reproduce runs a result's command, which must show a slowdown of some percent.
func (u *user) reproduce(r reduce.Result, percent float64) {
	u.t.Helper()
	words, err := shellquote.Split(r.Command)
	llvmtest.Must(u.t, err)
	if c, _ := u.comparison(append(words[1:], "--explain=none", "--calibrate=1")...); *c.Pipelines[0].GeomeanPercent < percent {
		u.t.Errorf("%s shows %+.1f%%", r.Command, *c.Pipelines[0].GeomeanPercent)
	}
}

func TestReduceKeepsANewCrash(t *testing.T) {
	u := newUser(t)
	_, newest := llvmtest.Releases(t)
	u.write("ir/bad/crash.ll", unrelated("other", 7)+unrelated("trouble", 1))
	args := []string{"--from", newest.Name, "--to", u.troubledOpt("abort()"), "--passes=dse", "--corpus=ir", "bad/crash.ll"}
	r := u.reduce(args...)
	if text := u.read("reduced.ll"); r.Goal != reduce.Crash || r.Stopped != reduce.Finished || !strings.Contains(text, "@trouble") || strings.Contains(text, "@other") {
		t.Errorf("got %+v:\n%s", r, text)
	}

	for want, more := range map[string]string{
		"no llvm-reduce here suits": "--llvm-reduce=false",
		"there is no program":       "--llvm-reduce=no-such-program",
	} {
		_, stderr := u.expect(2, append([]string{"reduce", more}, args...)...)
		contains(t, stderr, want)
	}
}

func TestReduceStopsAtItsTimeLimitWithTheBestSoFar(t *testing.T) {
	u := newUser(t)
	_, newest := llvmtest.Releases(t)
	u.write("crash.ll", unrelated("other", 1)+unrelated("trouble", 1))
	stuck := u.write("stuck", "#!/bin/sh\necho $$ >'"+u.dir+"/pid'\nexec sleep 600\n")
	r := u.reduce("--from", newest.Name, "--to", u.troubledOpt("abort()"), "--passes=dse", "--llvm-reduce", stuck, "--time-limit=1s", "crash.ll")
	if r.Stopped != reduce.OutOfTime || !strings.Contains(u.read("reduced.ll"), "@trouble") {
		t.Errorf("got %+v", r)
	}
	if pid := strings.TrimSpace(u.read("pid")); pid != "" && alive(pid) {
		t.Error("llvm-reduce outlived the tracker")
	}
}

func TestReduceRefusesWhatItCannotReduce(t *testing.T) {
	u := newUser(t)
	_, newest := llvmtest.Releases(t)
	u.write("a.c", "int a;")
	u.write("reduced.c", "int a;")
	u.write("broken.ll", "define")
	const file = "ir/stores/dead.ll"
	for want, args := range map[string][]string{
		"no regression to reduce":            {file, "--passes=dse"},
		"cannot read broken.ll":              {"broken.ll"},
		"runs opt on IR":                     {"a.c", "--pipeline=O3"},
		"as the input's does":                {"a.c", "--output=a.txt"},
		"the result is IR":                   {file, "--output=a.c"},
		"there is no program":                {"a.c", "--output=b.c", "--cvise=no-such-program"},
		"would replace its input, reduced.c": {"reduced.c"},
		"nor in the corpus":                  {"missing.ll"},
		"would replace its input":            {file, "--output", file},
		"above 1":                            {file, "--ratio=0.5"},
		"one pipeline":                       {file, "--passes=dse", "--passes=gvn"},
		"compiles sources":                   {file, "--pipeline=clang-O3"},
	} {
		_, stderr := u.expect(2, append([]string{"reduce", "--from", newest.Name, "--to", newest.Name}, args...)...)
		contains(t, stderr, want)
	}
	if _, err := os.Stat(u.dir + "/reduced.ll"); err == nil || u.read(file) != deadStore {
		t.Error("a refusal wrote a file")
	}
	u.env = []string{"PATH=" + t.TempDir()}
	_, stderr := u.expect(2, "reduce", "--from", newest.Name, "--to", newest.Name, "a.c", "--output=b.c")
	contains(t, stderr, "apt-get install cvise")
}
