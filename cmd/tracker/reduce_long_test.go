//go:build long

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tracker/bench/config"
	"tracker/bench/reduce"
	"tracker/pipeline/toolchain/llvmtest"
)

func TestReduceTakesTheIROfAFrozenSource(t *testing.T) {
	u := newUser(t)
	u.write("project/sum.h", "int sum(int *p) { int s = 0; for (int i = 0; i < 200; i++) s += p[i] / (i + s); return s; }\n")
	u.write("project/a.c", "#include \"sum.h\"\n")
	u.expect(0, "corpus", "add", "mine", "project")
	idle := u.write("idle", idleReducer)
	args := []string{"--corpus=mine", "--pipeline=clang-O2", "--to-arg=-mllvm", "--to-arg=-unroll-count=40",
		"--llvm-reduce", idle, "--cvise", idle, "a.c"}
	r := u.reduceOnNewest(args...)
	if r.Language != reduce.IR || r.Output != "reduced.ll" || r.Source == nil || r.After.Functions != 1 {
		t.Errorf("got %+v", r)
	}
	source := u.reduceOnNewest(append(args, "--output=small.c")...)
	contains(t, u.read("small.c"), "int sum(")
	if strings.Contains(source.Command, "corpora") {
		t.Errorf("it still needs the corpus: %s", source.Command)
	}

	u.expect(0, "corpus", "remove", "mine")
	u.reproduce(r, 10)
}

func TestReduceCutsASourceAndItsHeader(t *testing.T) {
	u := newUser(t)
	u.env = []string{config.DataVariable + "=a folder with spaces, and a name that is too long for the address of a socket"}
	u.write("src/churn.h", "int in_header;\n"+strings.Replace(slowIfAsked, "ROUNDS", "ROUNDS * Scale", 1))
	u.write("src/slow one.cpp", "const int Scale = 1;\n#include \"churn.h\"\nstatic_assert(churn() != 1);\nint unrelated;\n")
	// The old evaluator of constants is the slower one.
	r := u.reduceOnNewest("--from-arg=-fexperimental-new-constant-interpreter", "--cvise", u.cviseFor(`"arg":"0"`),
		"src/slow one.cpp", "--", "-std=c++20", "-DROUNDS=4000", "-fsyntax-only")
	text := u.read("reduced.cpp")
	if r.Language != reduce.Source || r.Stopped != reduce.Finished || strings.Contains(text, "unrelated") ||
		strings.Contains(text, "in_header") || strings.Contains(r.Command, "ROUNDS") {
		t.Errorf("got %+v:\n%s", r, text)
	}
	contains(t, text, r.Command, "churn()")
	contains(t, u.read("reduced.includes.cpp"), "#include", "-iquote", "--corpus reduced.includes.cpp")
	llvmtest.Must(t, os.RemoveAll(filepath.Join(u.dir, "src")))
	u.reproduce(r, 10)

	// Here the slowdown is lost in preprocessing, and so in IR.
	u.write("churn.h", slowIfAsked)
	u.write("slow.cpp", "#include \"churn.h\"\nstatic_assert(churn() != 0);\n")
	idle := u.write("idle", idleReducer)
	r = u.reduceOnNewest("--from-arg=-DROUNDS=1", "--to-arg=-DROUNDS=2000", "--cvise", idle, "slow.cpp")
	contains(t, strings.Join(r.Notes, "\n"), "not its IR", "The includes stay")
	contains(t, u.read("reduced.cpp"), "#include")
}
