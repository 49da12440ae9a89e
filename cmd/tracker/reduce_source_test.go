package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"tracker/bench/config"
	"tracker/bench/reduce"
	"tracker/pipeline/toolchain/llvmtest"
)

// idleReducer asks about its input and cuts nothing. It is for tests of what comes before the cuts.
const idleReducer = `#!/bin/sh
for arg; do case $arg in *ask.sh) ask=${arg#--test=} ;; esac; done
exec "$ask" "$arg"
`

// reduceOnNewest compares two sets of flags, since only the newest release is sure to have a clang.
func (u *user) reduceOnNewest(args ...string) reduce.Result {
	u.t.Helper()
	_, newest := llvmtest.Releases(u.t)
	return u.reduce(append([]string{"--from", newest.Name, "--to", newest.Name}, args...)...)
}

// cviseFor runs C-Vise for only one of the coarse passes. All of its passes would take minutes.
func (u *user) cviseFor(pass string) string {
	if _, err := exec.LookPath("cvise"); err != nil {
		skipOutsideCI(u.t, "cvise is not installed")
	}
	return u.write("one-pass", "#!/bin/sh\n! grep -qs '"+pass+"' passes.json || exec cvise \"$@\"\n"+idleReducer)
}

const slowIfAsked = `constexpr unsigned churn() { unsigned h = 1; for (int i = 0; i < ROUNDS; i++) h = h * 31 + i; return h; }
`

func TestReduceCutsAnotherToolsFileUntilInterrupted(t *testing.T) {
	u := newUser(t)
	_, newest := llvmtest.Releases(t)
	u.write(config.File, "[pipelines.mc]\ntool = 'llvm-mc'\nfiles = ['*.s']\n")
	u.write("slow.s", "unrelated:\n.rept N\nnop\n.endr\n")
	// After the coarse passes, it never ends.
	cvise := u.write("then-stuck", "#!/bin/sh\n[ -e passes.json ] && exec '"+u.cviseFor("None")+"' \"$@\"\n"+
		"sleep 600 & echo $! >'"+u.dir+"/pid'\nwait\n")
	cmd := u.command("reduce", "--from", newest.Name, "--to", newest.Name, "--pipeline=mc", "--format=json",
		"--from-arg=-defsym=N=1", "--to-arg=-defsym=N=2000", "--cvise", cvise, "slow.s")
	var stdout strings.Builder
	cmd.Stdout = &stdout
	llvmtest.Must(t, cmd.Start())
	llvmtest.Await(t, "the last pass", func() bool { return strings.HasSuffix(u.read("pid"), "\n") })
	llvmtest.Must(t, cmd.Process.Signal(os.Interrupt))
	cmd.Wait()
	var r reduce.Result
	llvmtest.Must(t, json.Unmarshal([]byte(stdout.String()), &r))
	if text := u.read("reduced.s"); r.Stopped != reduce.Interrupted || r.Language != reduce.Text || strings.Contains(text, "unrelated") {
		t.Errorf("got %+v:\n%s", r, text)
	}
	if alive(strings.TrimSpace(u.read("pid"))) {
		t.Error("a child of C-Vise outlived the tracker")
	}
	u.reproduce(r, 10)
}

func TestReduceCountsWhatRunCounts(t *testing.T) {
	u := newUser(t)
	// Preparing removes all of the function but its ret.
	u.write("dead.ll", "define void @f() {\n  %p = alloca i32\n"+strings.Repeat("  store i32 1, i32* %p\n", 500)+"  ret void\n}\n")
	_, newest := llvmtest.Releases(t)
	args := []string{"--from-arg=-O0", "--to-arg=-O2", "--extra=2000000", "--llvm-reduce", u.write("idle", idleReducer), "dead.ll"}
	if r := u.reduceOnNewest(append(args, "--pipeline=llc")...); r.Goal != reduce.Slowdown {
		t.Errorf("got %+v", r)
	}
	_, stderr := u.expect(2, slices.Concat([]string{"reduce", "--from", newest.Name, "--to", newest.Name, "--pipeline=llc-O2"}, args)...)
	contains(t, stderr, "no regression to reduce")
}

func TestReduceRefusesAnOutputThatChangesWhatIsIncluded(t *testing.T) {
	u := newUser(t)
	_, newest := llvmtest.Releases(t)
	for name, content := range map[string]string{
		"config.h": "int outer;", "p/config.h": "const char *inner = __FILE__;", "lib/config.h": "int library;",
		"p/m.c": "#include \"config.h\"\nconst char *name = __FILE__;", "p/src/up.c": `#include "../config.h"`,
		"p/main.c": "#include \"impl.c\"\n#include \"src/up.c\"", "p/impl.c": "int impl;",
		"api/api.h": `#include "config.h"`, "p/user.c": `#include "api.h"`, "out/empty": "",
	} {
		u.write(name, content+"\n")
	}
	const other, replaced, accepted = "would include other files", "which main.c includes", "no regression"
	reduce := []string{"reduce", "--from", newest.Name, "--to", newest.Name, "--cvise", u.write("idle", idleReducer)}
	for args, want := range map[string]string{
		"p/m.c":                              other,
		"p/src/up.c -o out/r.c":              other,
		"p/user.c -o out/r.c -- -Iapi -Ilib": other,
		"p/main.c -o p/impl.c":               replaced,
		"p/main.c -o p/src/up.c":             replaced,
		"p/m.c -o out/r.c -- -fsyntax-only":  accepted,
	} {
		_, stderr := u.expect(2, slices.Concat(reduce, strings.Fields(args))...)
		contains(t, stderr, want)
	}
}
