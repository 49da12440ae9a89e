package main

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tracker/analysis/compare"
	"tracker/analysis/trend"
	"tracker/bench/config"
	"tracker/pipeline/toolchain/llvmtest"
)

// useClangRepo makes the user's folder a repository whose clang is the newest release, with own.h as its own header.
func (u *user) useClangRepo() (commit func(tag string)) {
	clang, err := filepath.EvalSymlinks(llvmtest.WithTools(u.t, "clang").Tool("clang"))
	llvmtest.Must(u.t, err)
	opt := llvmtest.WithTools(u.t, "clang").Tool("opt")
	u.write("build.sh", "set -e; mkdir -p build/bin; cp "+clang+" build/bin/clang; ln -sf "+opt+" build/bin/opt\n"+
		`include=$(build/bin/clang -print-resource-dir)/include; mkdir -p $include $include/../share`+
		"\ncp own.h $include; :>$include/stddef.h; :>$include/../share/cfi_ignorelist.txt")
	u.write(config.File, "build = 'sh build.sh'\ncorpus = 'tests/a.c'\narg = ['-Iinclude']\n"+
		"explain = 'none'\ncalibrate = 1\n")
	u.write("own.h", "")
	u.write("include/far.h", "#define FAR 1\n")
	u.write("tests/near.h", "#define NEAR 1\n")
	u.write("tests/a.c", "#include <own.h>\n#include <far.h>\n#include \"near.h\"\nint table[NEAR + FAR] = {1};\n")
	git := func(args ...string) {
		identity := []string{"git", "-C", u.dir, "-c", "user.name=Test", "-c", "user.email=test@example.com"}
		llvmtest.Run(u.t, "", append(identity, args...)...)
	}
	git("init", "--quiet", "--initial-branch=main")
	commit = func(tag string) {
		git("add", "--all", "build.sh", config.File, "own.h", "include", "tests")
		git("commit", "--quiet", "--allow-empty", "--message", tag)
		git("tag", tag)
	}
	commit("base")
	return commit
}

func TestAHistoryBreaksWhereAHeaderWasEditedAndNotWhereAnotherIsRead(t *testing.T) {
	u := newUser(t)
	commit := u.useClangRepo()
	extra := u.write("extra.h", "#include <errno.h>\n#include <math.h>\n")
	u.write("own.h", "#include \""+extra+"\"\n")
	commit("reads-more")
	commit("later")
	history := func() (h trend.Trend) {
		stdout, _ := u.expect(0, "history", "--format=json")
		llvmtest.Must(t, json.Unmarshal([]byte(stdout), &h))
		return h
	}
	u.expect(0, "run", "--from=base", "--to=reads-more")
	if h := history(); len(h.Breaks) != 0 || len(h.ChangePoints) != 1 {
		t.Errorf("got %d breaks and %d change points", len(h.Breaks), len(h.ChangePoints))
	}
	// The first commit of the series never read this file.
	u.write("extra.h", "")
	u.expect(0, "run", "--from=later", "--to=later")
	if h := history(); len(h.Breaks) != 1 || len(h.ChangePoints) != 1 {
		t.Errorf("after an edit, got %d breaks and %d change points", len(h.Breaks), len(h.ChangePoints))
	}
}

func TestTheGateTakesTheBaselinesHeaders(t *testing.T) {
	u := newUser(t)
	commit := u.useClangRepo()
	judge := func(to string, more ...string) (size int64, edits []compare.SettingEdit) {
		stdout, _ := u.expect(0, append([]string{"gate", "--format=json", "--from=base", "--to", to}, more...)...)
		var c compare.Comparison
		llvmtest.Must(t, json.Unmarshal([]byte(stdout), &c))
		return *c.Pipelines[0].OutputSize.To, c.Gate.Edits
	}
	commit("same")
	want, edits := judge("same")
	if len(edits) > 0 {
		t.Errorf("got %+v", edits)
	}
	u.write("include/far.h", "#define FAR 1000\n")
	u.write("tests/near.h", "#define NEAR 1000\n")
	commit("edited")
	if size, edits := judge("edited"); size != want || len(edits) != 1 || edits[0].Use != compare.BaselineUsed {
		t.Errorf("got %d bytes, want %d; the edits are %+v", size, want, edits)
	}
	size, edits := judge("edited", "--corpus=tests/a.c")
	if size == want || len(edits) != 1 || edits[0].Use != compare.ChangeUsed {
		t.Errorf("with --corpus, got %d bytes and the edits %+v", size, edits)
	}
	llvmtest.Run(t, "", "mv", filepath.Join(u.dir, "tests/near.h"), filepath.Join(u.dir, "tests/renamed.h"))
	u.write("tests/a.c", strings.ReplaceAll(u.read("tests/a.c"), "near.h", "renamed.h"))
	commit("renamed")
	if size, _ := judge("renamed"); size != want {
		t.Errorf("after a rename, got %d bytes, want %d", size, want)
	}
}

func TestASanitizerHasItsDefaultIgnoreList(t *testing.T) {
	u := newUser(t)
	u.useClangRepo()
	u.expect(0, "run", "--from=base", "--to=base", "--", "-Iinclude", "-fsanitize=cfi", "-flto", "-fvisibility=hidden")
}

func TestABuildsCommandLineIsTaken(t *testing.T) {
	u := newUser(t)
	u.env = append(u.env, "CPATH="+u.dir)
	u.write("cfg/config.h", "")
	u.write("a.c", "#include <config.h>\nint f(void) { return 1; }\n")
	u.write("flags.rsp", "-O0 -Icfg -MMD -MP -MF build/a.d -obuild/a.o -c a.c")
	p, stderr := u.onFile("a.c", "--pipeline=clang-O3", "--", "@flags.rsp")
	contains(t, stderr, "-obuild/a.o was dropped", "-MF build/a.d writes to a temporary file", "CPATH is ignored")
	if p.Name != "clang-O0" || p.FilesCompared != 1 {
		t.Errorf("got %+v", p)
	}
}

func TestStrictFlagsPassOnAFrozenCorpus(t *testing.T) {
	u := newUser(t)
	u.write("src/a.c", "const char *date(void) { return __DATE__; }\n")
	u.write("old/a.c", "f(char *p) { int n = p, (*g)(long) = f; if (n) return; return undeclared(g); }\n")
	u.write("old/lax.cpp", "#define D \"d\"\nconst char *text = \"%\"D;\n")
	clang := llvmtest.WithTools(t, "clang")
	u.expect(0, "corpus", "add", "mine", "src", "--clang", clang.Tool("clang"))
	if p, _ := u.onFile("mine", "--pipeline=clang-O0", "--", "-Werror", "-pedantic-errors"); p.FilesCompared != 1 {
		t.Errorf("got %+v", p.Failed)
	}
	run := []string{"run", "--from", clang.Name, "--to", clang.Name, "--corpus=mine", "--pipeline=clang"}
	u.expectError(append(run, "--", "-x", "c++"), "cannot change the language")
	u.expect(0, "corpus", "add", "legacy", "old", "--clang", clang.Tool("clang"))
	if p, _ := u.onFile("legacy", "--pipeline=clang-O0"); p.FilesCompared != 2 {
		t.Errorf("got %+v", p)
	}
}

func TestWhatCannotRunIsRefusedWithItsOwnReason(t *testing.T) {
	u := newUser(t)
	u.write("a.c", "int a;\n")
	u.write("a.ll", "define void @f() {\n  ret void\n}\n")
	newest := llvmtest.WithTools(t, "clang").Name
	run := func(more ...string) []string {
		return slices.Concat([]string{"run", "--from", newest, "--to", newest}, more)
	}
	u.expectError(run("--corpus=a.c", "--", "-fno-integrated-as"), "needs the machine's assembler")
	u.expectError(run("--corpus=a.ll", "--pipeline=llc", "--", "-mtriple=nvptx64"), "add -filetype=asm")
	u.write("tests/a.mlir", "")
	u.write(config.File, "[pipelines.good]\ntool = 'mlir-opt'\nfiles = ['*.mlir']\n"+
		"[pipelines.bad]\ntool = 'mlir-opt'\nfiles = ['tests/*.mlir']\n")
	u.expectError(run("--corpus=tests", "--pipeline=good"), "the pipeline bad in tracker.toml has the files")
}

func TestLLCRunsOnePassOnMIR(t *testing.T) {
	u := newUser(t)
	u.write("a.mir", "---\nname: f\nbody: |\n  bb.0:\n...\n")
	u.write(config.File, "[pipelines.cse]\ntool = 'llc'\narg = ['-run-pass=machine-cse']\nfiles = ['*.mir']\n")
	if p, _ := u.onFile("a.mir", "--pipeline=cse"); p.FilesCompared != 1 {
		t.Errorf("got %+v", p.Failed)
	}
}
