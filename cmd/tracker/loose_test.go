package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tracker/analysis/compare"
	"tracker/analysis/trend"
	"tracker/bench/config"
	"tracker/pipeline/toolchain/llvmtest"
)

// quickly leaves out the runs that only explain a count.
var quickly = []string{"--explain=none", "--calibrate=1"}

// onFile compares the newest release with itself on one file.
func (u *user) onFile(name string, more ...string) (compare.Pipeline, string) {
	u.t.Helper()
	newest := llvmtest.WithTools(u.t, "clang").Name
	run := []string{"run", "--format=json", "--from", newest, "--to", newest, "--corpus", name}
	stdout, stderr := u.expect(0, slices.Concat(run, quickly, more)...)
	var c compare.Comparison
	llvmtest.Must(u.t, json.Unmarshal([]byte(stdout), &c))
	return c.Pipelines[0], stderr
}

func TestASourceIsCompiledAsTheShellWould(t *testing.T) {
	u := newUser(t)
	u.write(config.File, "corpus = 'ir'\npasses = ['dse']\n")
	u.write("src/near.h", "#define NEAR 1\n")
	u.write("include/far.h", "#define FAR 2\n")
	u.write("src/a.cpp", "#include <climits>\n#include <far.h>\n#include \"near.h\"\n"+
		"consteval int f() { return NEAR + FAR; }\nint table[f()] = {INT_MAX};\n")
	flags := []string{"--", "-std=c++20", "-Iinclude", "-c", "src/a.cpp", "-o", "a.o"}
	first, stderr := u.onFile("src/a.cpp", flags...)
	contains(t, stderr, "-o a.o was dropped")
	contains(t, *first.ToToolCommand, "clang -o - -std=c++20 -I"+u.dir+"/include -c a.cpp")
	if first.Name != "clang" || first.FilesCompared != 1 || u.read("a.o") != "" {
		t.Fatalf("got %+v", first)
	}
	if _, stderr := u.onFile("src/a.cpp", flags...); strings.Contains(stderr, "Measuring") {
		t.Errorf("it was measured again:\n%s", stderr)
	}
	u.write("src/near.h", "#define NEAR 1000\n")
	if second, _ := u.onFile("src/a.cpp", flags...); *second.OutputSize.To <= *first.OutputSize.To {
		t.Error("the stored result outlived an edit of a header")
	}
}

func TestFlagsAreTriedInTheInputsLanguage(t *testing.T) {
	u := newUser(t)
	u.write("a.cpp", "static_assert(sizeof(char) == 1);\n")
	p, _ := u.onFile("a.cpp", "--from-arg=-std=c++17", "--to-arg=-std=c++20", "--", "-fsyntax-only", "-Werror")
	if file := p.Benchmarks[0].Files[0]; !file.Compared() || file.OutputChanged != nil || file.OutputSize.To != nil {
		t.Errorf("got %+v", file)
	}
	newest := llvmtest.WithTools(t, "clang").Name
	_, stderr := u.expect(2, "explain", "--from", newest, "--to", newest, "a.cpp", "--", "-std=c11")
	contains(t, stderr, "rejects the pipeline clang", "not allowed with 'C++'")
	_, stderr = u.expect(2, "explain", "--from", newest, "--to", newest, "a.cpp", "--pipeline=O3")
	contains(t, stderr, "O3 runs opt on IR")
}

func TestAssemblyIsTakenAndItsTextIsDiffed(t *testing.T) {
	u := newUser(t)
	u.write("a.S", ".text\nf: BODY\n")
	p, stderr := u.onFile("a.S", "--explain=all", "--from-arg=-DBODY=nop", "--to-arg=-DBODY=ret", "--", "-E")
	contains(t, p.Benchmarks[0].Files[0].Output.Diff, "-f: nop", "+f: ret")
	if strings.Contains(stderr, "trace") {
		t.Errorf("a trace was expected of the assembler:\n%s", stderr)
	}
}

func TestAWarningFlagCountsOnAFrozenCorpus(t *testing.T) {
	u := newUser(t)
	var body strings.Builder
	for i := range 400 {
		fmt.Fprintf(&body, "int unused%d;\n", i)
	}
	u.write("src/a.c", "int f(void) {\n"+body.String()+"return undeclared();\n}\n")
	u.expect(0, "corpus", "add", "mine", "src", "--clang", llvmtest.WithTools(t, "clang").Tool("clang"))
	p, _ := u.onFile("mine", "--pipeline=clang-O3", "--to-arg=-Wall", "--", "-O0")
	if p.Name != "clang-O0" || p.FilesCompared != 1 || *p.GeomeanPercent < 5 {
		t.Errorf("%s changed by %v", p.Name, p.GeomeanPercent)
	}
}

func TestLLCRunsOnTheIRAsItIs(t *testing.T) {
	u := newUser(t)
	// Any opt would delete the loop.
	u.write("a.ll", "target triple = \"aarch64-linux-gnu\"\ndefine void @f(i32 %n) {\nentry:\n  br label %l\nl:\n"+
		"  %i = phi i32 [0, %entry], [%j, %l]\n  %j = add i32 %i, 1\n  %c = icmp eq i32 %j, %n\n"+
		"  br i1 %c, label %x, label %l\nx:\n  ret void\n}\n")
	p, _ := u.onFile("a.ll", "--pipeline=llc", "--explain=all", "--from-arg=-O0", "--to-arg=-O3",
		"--", "-filetype=asm", "-code-model=tiny")
	contains(t, p.Benchmarks[0].Files[0].Output.Diff, "b.ne")
	if want := "llc -o - -filetype=asm -code-model=tiny -O3 a.ll"; *p.ToToolCommand != want || p.PreparedBy != nil {
		t.Errorf("the command is %s", *p.ToToolCommand)
	}
}

func TestTheOlderSidePreparesTheInputOfBoth(t *testing.T) {
	u := newUser(t)
	oldest, newest := llvmtest.Releases(t)
	u.write("ir/stores/invalid.ll", "define void @f() {\n}\n")
	sides := []string{"--from", newest.Name, "--to", oldest.Name}
	flags := append([]string{"--corpus=ir", "--pipeline=llc-O2"}, quickly...)
	c, _ := u.comparison(slices.Concat([]string{"run"}, sides, flags)...)
	p := c.Pipelines[0]
	if *p.PreparedBy != oldest.Name || p.FilesCompared != 1 || len(c.Findings) > 0 && c.Findings[0].Status != "" {
		t.Errorf("prepared by %s, with the findings %+v", *p.PreparedBy, c.Findings)
	}
	contains(t, p.Benchmarks[0].Files[1].ToMessage, oldest.Name+" could not prepare it")
	u.expect(0, "gc", "--max-size=0")
	again, _ := u.comparison(append([]string{"compare", newest.Name, oldest.Name}, flags...)...)
	if *again.Pipelines[0].GeomeanTo != *p.GeomeanTo {
		t.Error("gc changed the result")
	}
	_, stderr := u.comparison(slices.Concat([]string{"run", "--to-arg=-O1"}, sides, flags)...)
	contains(t, stderr, "the preparation of llc-O2-vs-O1 on "+oldest.Name)
}

func TestAHistoryKeepsItsPreparedInput(t *testing.T) {
	u := newUser(t)
	repo := u.useRealRepo()
	repo.Commit("second", "2")
	repo.Commit("third", "3")
	run := func(from, to string) (string, string) {
		c, stderr := u.comparison(append([]string{"run", "--from", from, "--to", to, "--pipeline=dse"}, quickly...)...)
		return *c.Pipelines[0].PreparedBy, stderr
	}
	first, _ := run("base", "second")
	u.expect(0, "gc", "--max-size=0")
	later, stderr := run("second", "third")
	if base := repo.Git("rev-parse", "base"); later != first || !strings.HasPrefix(base, first) ||
		strings.Contains(stderr, "preparation") {
		t.Errorf("%s prepared first, and then %s:\n%s", first, later, stderr)
	}
	stdout, _ := u.expect(0, "history", "--format=json")
	var h trend.Trend
	llvmtest.Must(t, json.Unmarshal([]byte(stdout), &h))
	if len(h.Commits) != 3 || len(h.Breaks) != 0 {
		t.Errorf("the history is %s", stdout)
	}
}

func TestAnyToolOfAToolchainIsMeasured(t *testing.T) {
	u := newUser(t)
	u.write("asm/a.asm", "nop\n.rept 3000\n.if LONG\nnop\n.endif\n.endr\n")
	u.write("asm/notes.txt", "not an input")
	u.write(config.File, "corpus = 'asm'\npipeline = ['mc']\n[pipelines.mc]\ntool = 'llvm-mc'\n"+
		"arg = ['{file}', '-triple=x86_64']\nfiles = ['*.asm']\n")
	_, newest := llvmtest.Releases(t)
	program, err := filepath.EvalSymlinks(newest.Tool("llvm-mc"))
	llvmtest.Must(t, err)
	llvmtest.Must(t, os.Mkdir(filepath.Join(u.dir, "bin"), 0o777))
	llvmtest.Must(t, os.Symlink(program, filepath.Join(u.dir, "bin/llvm-mc")))
	u.expect(0, "snapshot", "kept", "bin")
	sides := []string{"--from=kept", "--to", newest.Name, "--from-arg=-defsym=LONG=0", "--to-arg=-defsym=LONG=1"}
	stdout, stderr := u.expect(1, append([]string{"gate", "--format=json", "--calibrate=1"}, sides...)...)
	var c compare.Comparison
	llvmtest.Must(t, json.Unmarshal([]byte(stdout), &c))
	p := c.Pipelines[0]
	unexpected := func(warning string) bool { return !strings.Contains(warning, "without a symbol") }
	if p.FilesCompared != 1 || len(p.Functions) == 0 || slices.ContainsFunc(c.Warnings, unexpected) {
		t.Errorf("got %+v\n%s", p, stderr)
	}
	contains(t, *p.ToToolCommand+p.Benchmarks[0].Files[0].Output.Diff, "llvm-mc a.asm -triple", "+\tnop")
	stdout, _ = u.expect(0, "scale", "--to", newest.Name, "--generator=yes nop | head -{n}", "--sizes=2000,4000,8000")
	contains(t, stdout, "N^1.0")
	_, stderr = u.expect(2, "run", "--from=kept", "--to=kept", "--", "-no-such-flag")
	contains(t, stderr, "llvm-mc rejects the pipeline mc")
}
