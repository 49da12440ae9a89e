package toolchain

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tracker/pipeline/toolchain/llvmtest"
	"tracker/store"
)

var seeds = flag.Int("seeds", 1, "how many random histories to build in each way")

// A sampleProject is shaped like llvm-project, and builds under make too. Its
// opt prints one number for each way in which a build can depend on its files.
type sampleProject struct {
	*llvmtest.Repo
	t     *testing.T
	value int // the last that was written
}

const (
	sampleOpt = `#include <stdio.h>
#include "plain.h"
#include "linked.h"
#include "hidden.h"
#include "configured.h"
#include "generated.h"
#include "derived.h"
#ifndef OPTION
#define OPTION 0
#endif
int main(void) {
  printf("LLVM version 1.0 with %d %d %d %d %d %d %d %d %d\n",
         PLAIN, LINKED, HIDDEN, CONFIGURED, READ, DERIVED, GENERATED, FLAG, OPTION);
}
`
	sampleCMake = `cmake_minimum_required(VERSION 3.20)
set(CMAKE_C_COMPILER_FORCED ON)
project(LLVM C)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
option(EXPENSIVE "" %s)
if(EXPENSIVE)
  add_compile_definitions(OPTION=1)
endif()
file(READ configured.h configured)
string(REGEX MATCH "[0-9]+" number "${configured}")
add_custom_command(OUTPUT derived.h COMMAND sh ${CMAKE_SOURCE_DIR}/derive.sh ${CMAKE_SOURCE_DIR})
file(GLOB parts parts/*.c)
add_executable(opt opt.c derived.h ${parts})
target_compile_definitions(opt PRIVATE FLAG=%d READ=${number})
target_include_directories(opt PRIVATE first second ${CMAKE_BINARY_DIR})
`
	sampleMakefile = `FLAGS = -DFLAG=%d -DREAD=0 -Illvm/first -Illvm/second -Ibuild
build/bin/opt: llvm/opt.c $(wildcard llvm/parts/*.c)
	mkdir -p build/bin && cd build && sh ../llvm/derive.sh ../llvm
	ccache gcc -MMD $(FLAGS) -c llvm/opt.c -o build/opt.o
	gcc build/opt.o $(wildcard llvm/parts/*.c) -o $@
-include build/opt.d
`
	sampleNinja = "cmake -S llvm -B build -G Ninja -DCMAKE_C_COMPILER_LAUNCHER=ccache && ninja -C build"
)

func newSampleFixture(t *testing.T, command string) (*fixture, *sampleProject) {
	f := newFixture(t)
	f.Build = command
	p := &sampleProject{Repo: f.repo, t: t}
	p.Git("rm", "--quiet", "-r", "opt.c", "work.c")
	p.write("tools/opt/CMakeLists.txt", "")
	p.write("opt.c", sampleOpt)
	p.write("derive.sh", `sed s/GENERATED/DERIVED/ "$1/generated.h" >derived.h`)
	p.write("unused.c", "")
	for _, name := range []string{"plain", "configured", "generated"} {
		p.define(name+".h", name)
	}
	p.define("second/hidden.h", "hidden")
	p.define("one.h", "linked")
	p.define("two.h", "linked")
	p.link("one.h")
	p.configure()
	p.Commit("c0", "1")
	return f, p
}

func (p *sampleProject) path(name string) string { return filepath.Join(p.Dir, "llvm", name) }

func (p *sampleProject) write(name, content string) { llvmtest.Write(p.t, p.path(""), name, content) }

func (p *sampleProject) define(file, name string) {
	p.value++
	p.write(file, fmt.Sprintf("#define %s %d\n", strings.ToUpper(name), p.value))
}

func (p *sampleProject) link(target string) {
	llvmtest.Must(p.t, os.RemoveAll(p.path("linked.h")))
	llvmtest.Must(p.t, os.Symlink(target, p.path("linked.h")))
}

// configure changes a flag, and the default of an option every other time.
func (p *sampleProject) configure() {
	p.value++
	p.write("CMakeLists.txt", fmt.Sprintf(sampleCMake, []string{"OFF", "ON"}[p.value%2], p.value))
	p.write("../Makefile", fmt.Sprintf(sampleMakefile, p.value))
}

// toggle removes a file, and reports false if there was none.
func (p *sampleProject) toggle(name string) bool { return os.Remove(p.path(name)) == nil }

// An edit is one kind of commit.
type edit struct {
	name        string
	incremental bool // under ninja
	apply       func(*sampleProject)
}

var edits = []edit{
	{"an edited header", true, func(p *sampleProject) { p.define("plain.h", "plain") }},
	{"a file that nothing reads", true, func(p *sampleProject) { p.define("unused.c", "unused") }},
	{"a header that CMake reads too", false, func(p *sampleProject) { p.define("configured.h", "configured") }},
	{"a header that a generator reads too", false, func(p *sampleProject) { p.define("generated.h", "generated") }},
	{"a flag and an option", false, (*sampleProject).configure},
	{"the files behind a link", false, func(p *sampleProject) {
		p.define("one.h", "linked")
		p.define("two.h", "linked")
	}},
	{"a link to another file", false, func(p *sampleProject) {
		target, _ := os.Readlink(p.path("linked.h"))
		p.link(map[string]string{"one.h": "two.h", "two.h": "one.h"}[target])
	}},
	{"a header that hides another", false, func(p *sampleProject) {
		if !p.toggle("first/hidden.h") {
			p.define("first/hidden.h", "hidden")
		}
	}},
	{"a new or deleted source", false, func(p *sampleProject) {
		if !p.toggle("parts/a.c") && !p.toggle("parts/b.c") {
			p.write("parts/a.c", "#include <stdio.h>\n__attribute__((constructor)) static void a(void) { puts(__FILE_NAME__); }\n")
		}
	}},
	{"a renamed source", false, func(p *sampleProject) {
		if os.Rename(p.path("parts/a.c"), p.path("parts/b.c")) != nil {
			p.define("parts/unused.h", "unused")
		}
	}},
}

// truth builds a commit in a new clone with no compiler cache, and returns what its opt prints.
func (p *sampleProject) truth(commit, command string) string {
	clone := p.t.TempDir()
	p.Git("clone", "--quiet", "--branch", commit, p.Dir, clone)
	script := `cd "$0" && export CCACHE_DISABLE=1 && { ` + command + `; } >&2 && build/bin/opt`
	return llvmtest.Run(p.t, "", "sh", "-c", script, clone)
}

func (f *fixture) printed(commit string) string {
	f.t.Helper()
	stdout, _ := f.run(f.newWorkDir(f.get(commit)), Opt, "")
	return stdout
}

func (f *fixture) wasIncremental() bool {
	log, err := os.ReadFile(f.log)
	llvmtest.Must(f.t, err)
	return !strings.Contains(string(log), "a clean build")
}

// useCompilerCache has ccache trust files that were written a moment ago, as it trusts older ones.
func useCompilerCache(t *testing.T) {
	t.Setenv("CCACHE_DIR", t.TempDir())
	t.Setenv("CCACHE_SLOPPINESS", "include_file_mtime,include_file_ctime")
}

func TestOnlyChangesThatNinjaTracksAreBuiltIncrementally(t *testing.T) {
	useCompilerCache(t)
	f, p := newSampleFixture(t, sampleNinja)
	f.get("c0")
	for i, edit := range edits {
		commit := fmt.Sprint("c", i+1)
		edit.apply(p)
		p.Commit(commit, "1")
		if got, want := f.printed(commit), p.truth(commit, sampleNinja); got != want {
			t.Errorf("%s: the tool prints %q, and a clean build's %q", edit.name, got, want)
		}
		if f.wasIncremental() != edit.incremental {
			t.Errorf("%s: want incremental %v:\n%s", edit.name, edit.incremental, LogTail(f.log, 30))
		}
	}
}

func TestAnyCommitsInAnyOrderGiveTheToolsOfCleanBuilds(t *testing.T) {
	useCompilerCache(t)
	for name, command := range map[string]string{"make": "make", "ninja": sampleNinja, "preset": ""} {
		for seed := range uint64(*seeds) {
			t.Run(fmt.Sprint(name, "/seed ", seed), func(t *testing.T) {
				random := rand.New(rand.NewPCG(seed, uint64(len(command))))
				f, p := newSampleFixture(t, command)
				commits := []string{"c0"}
				for i := range 7 {
					// Half of the commits keep every path, or a jump would never be built incrementally.
					kinds := [][]edit{edits, edits[:4]}[random.IntN(2)]
					edit := kinds[random.IntN(len(kinds))]
					t.Logf("c%d: %s", i+1, edit.name)
					edit.apply(p)
					commits = append(commits, fmt.Sprint("c", i+1))
					p.Commit(commits[i+1], "1")
				}
				random.Shuffle(len(commits), func(i, j int) { commits[i], commits[j] = commits[j], commits[i] })
				clean := map[bool]string{true: "make", false: sampleNinja}[command == "make"]
				for _, commit := range commits {
					if got, want := f.printed(commit), p.truth(commit, clean); got != want {
						t.Fatalf("in %q, %s prints %q, and its clean build %q", commits, commit, got, want)
					}
				}
			})
		}
	}
}

func TestThePresetBuildsACommitWithTestsIncrementallyEvenFromARestoredCache(t *testing.T) {
	f := newPresetFixture(t)
	f.get("base")
	llvmtest.Must(t, f.Data.Close())
	restore := `cd "$0" && tar cf ../cache.tar . && rm -rf ./* && tar xf ../cache.tar`
	llvmtest.Run(t, "", "sh", "-c", restore, f.Data.Path())
	f.Data = openData(t, f.Data.Path())

	llvmtest.Write(t, f.repo.Dir, "llvm/core.c", "const int rounds = 2;")
	llvmtest.Write(t, f.repo.Dir, "llvm/test/new.ll", "")
	llvmtest.Write(t, f.repo.Dir, "mlir/CMakeLists.txt", "")
	f.repo.Commit("next", "1")
	f.expectStderr(f.get("next"), Opt, "rounds: 2, targets: X86")
	f.expectCompiled("core", false)
}

func TestThePresetChecksOutEverythingForABuildThatNeedsIt(t *testing.T) {
	f := newPresetFixture(t)
	llvmtest.Write(t, f.repo.Dir, "llvm/test/rounds.h", "const int rounds = 3;")
	llvmtest.Write(t, f.repo.Dir, "llvm/core.c", `#include "test/rounds.h"`)
	f.repo.Commit("next", "1")
	f.get("base")
	f.expectStderr(f.get("next"), Opt, "rounds: 3, targets: X86")

	llvmtest.Write(t, f.repo.Dir, "llvm/core.c", "const int rounds = ROUNDS;")
	llvmtest.Write(t, f.repo.Dir, "llvm/tools/opt/CMakeLists.txt", `add_tool(opt ${REAL_OPT})
		set(rounds 1)
		if(EXISTS ${CMAKE_SOURCE_DIR}/test/rounds.h)
		  set(rounds 4)
		endif()
		target_compile_definitions(core PRIVATE ROUNDS=${rounds})`)
	f.repo.Commit("asks", "1")
	f.expectStderr(f.get("asks"), Opt, "rounds: 4, targets: X86")
}

func TestABuildThatAsksGitGetsItsOwnCommit(t *testing.T) {
	t.Setenv("GIT_DEFAULT_REF_FORMAT", "reftable") // from git 2.45 on, no file then holds HEAD
	f, p := newSampleFixture(t, `CFLAGS=-DOPTION=0x$(git rev-parse HEAD | cut -c-6) && cmake -S llvm -B build -G Ninja `+
		`-DCMAKE_C_FLAGS=$CFLAGS -DEXPENSIVE=OFF && ninja -C build`)
	p.Commit("c1", "1")
	for _, commit := range []string{"c0", "c1"} {
		if got, want := f.printed(commit), p.truth(commit, f.Build); got != want {
			t.Errorf("%s prints %q, and its clean build %q", commit, got, want)
		}
	}
}

func TestAToolOfAnEarlierCommitIsNeverTaken(t *testing.T) {
	for _, incremental := range []bool{false, true} {
		f := newFixture(t)
		f.Incremental = incremental
		llvmtest.Write(t, f.repo.Dir, "Makefile", "all:\n")
		f.repo.Commit("nothing", "1")
		f.get("base")
		f.expectRefusal("nothing", "left no opt")
	}
}

func TestABuildSeesOnlyVariablesThatArePartOfItsKey(t *testing.T) {
	f := newFixture(t)
	var warnings []string
	f.Warn = func(message string) { warnings = append(warnings, message) }
	llvmtest.Write(t, f.repo.Dir, "rounds.sh", `echo "#define ROUNDS ${CHECKS:-1}" >rounds.h`)
	f.repo.Commit("checks", "1")
	f.Build = "sh rounds.sh && " + f.Build
	expect := func(checks string, rounds, builds int) {
		t.Helper()
		t.Setenv("CHECKS", checks)
		f.builds = 0
		f.expectRounds(f.get("checks"), rounds)
		if f.builds != builds {
			t.Errorf("with CHECKS=%s: %d builds, want %d", checks, f.builds, builds)
		}
	}
	expect("5", 1, 1)
	expect("6", 1, 0)
	if len(warnings) != 1 || !strings.Contains(warnings[0], "--build-env CHECKS") {
		t.Errorf("warned %q", warnings)
	}
	f.BuildEnv = []string{"CHECKS"}
	expect("5", 5, 1)
	expect("6", 6, 1)
	expect("6", 6, 0)

	t.Setenv("PATH", os.Getenv("PATH")+":/absent:/usr/bin")
	expect("6", 6, 0)
	t.Setenv("PATH", t.TempDir()+":"+os.Getenv("PATH"))
	expect("6", 6, 1)

	f.BuildEnv, f.Build = nil, ": $CHECKS; "+f.Build
	expect("7", 7, 1)
	expect("8", 8, 1)
}

func TestRebuildForgetsABuildOnce(t *testing.T) {
	f := newFixture(t)
	outside := llvmtest.Write(t, t.TempDir(), "rounds.h", "#define ROUNDS 1\n")
	f.Build, f.Incremental = "cp -p "+outside+" . && "+f.Build, true
	f.expectRounds(f.get("base"), 1)
	llvmtest.Write(t, filepath.Dir(outside), "rounds.h", "#define ROUNDS 2\n")
	llvmtest.Must(t, os.Chtimes(outside, time.Unix(1, 0), time.Unix(1, 0)))
	f.expectRounds(f.get("base"), 1)

	f.RebuildSince = time.Now()
	f.expectRounds(f.get("base"), 2)
	f.expectRounds(f.get("base"), 2)
	if f.builds != 2 {
		t.Errorf("%d builds", f.builds)
	}
}

func TestABuildThatFailsOnlyOnceHasNotFailed(t *testing.T) {
	f := newFixture(t)
	f.Build = "if mkdir " + filepath.Join(t.TempDir(), "tried") + "; then exit 1; fi; " + f.Build
	f.expectRounds(f.get("base"), 1)
}

func TestOnlyACommandThatEndsWithNinjaIsSplit(t *testing.T) {
	for command, want := range map[string]string{
		"ninja": "ninja",
		"cmake -B b -G Ninja && ninja -C b opt -j$(nproc)": "ninja -C b opt -j$(nproc)",
		"cd b; cmake ..\ncmake --build . --target opt\n":   "cmake --build . --target opt",
		"ninja -C b && strip b/bin/opt":                    "",
		"test -e b || ninja":                               "",
		"test -e b ||\n ninja":                             "",
		"sh -c 'true && ninja'":                            "",
		"env X=1 \\\n ninja":                               "",
		"make":                                             "",
	} {
		s, err := build{recipe: recipe{settings: BuildSettings{Build: command}}}.script(t.Context())
		if s.compile != want || err != nil {
			t.Errorf("%q ends with %q, %v; want %q", command, s.compile, err, want)
		}
	}
}

func TestTheWorktreeHasItsSubmodulesAndHiddenEdits(t *testing.T) {
	t.Setenv("GIT_CONFIG_COUNT", "1")
	t.Setenv("GIT_CONFIG_KEY_0", "protocol.file.allow")
	t.Setenv("GIT_CONFIG_VALUE_0", "always")
	f, inner := newFixture(t), llvmtest.NewRepo(t)
	inner.Commit("two", "2")
	f.repo.Git("submodule", "--quiet", "add", inner.Dir, "inner")
	f.repo.Git("-C", "inner", "checkout", "--quiet", "base")
	f.repo.Commit("outer", "1")
	f.Build = "git submodule update --init && cat inner/rounds.h >>rounds.h && " + f.Build
	f.expectRounds(f.get(Worktree), 1)

	f.repo.Git("-C", "inner", "checkout", "--quiet", "two")
	f.expectRounds(f.get(Worktree), 2)
	f.repo.Git("add", "inner")
	f.expectRounds(f.get(Worktree), 2)
	llvmtest.Write(t, f.repo.Dir, "inner/rounds.h", "#define ROUNDS 3\n")
	f.expectRefusal(Worktree, "the submodule inner has changes")

	for _, flag := range []string{"--assume-unchanged", "--skip-worktree"} {
		f := newFixture(t)
		f.repo.Git("update-index", flag, "rounds.h")
		f.repo.Edit("4")
		f.expectRounds(f.get(Worktree), 4)
	}
}

func TestAFailedNinjaBuildGoesOnWhereItWas(t *testing.T) {
	useCompilerCache(t)
	f, p := newSampleFixture(t, sampleNinja)
	once := filepath.Join(t.TempDir(), "once")
	p.write("derive.sh", `if mkdir `+once+`; then exit 127; fi; sed s/GENERATED/DERIVED/ "$1/generated.h" >derived.h`)
	p.Commit("c1", "1")
	if got, want := f.printed("c1"), p.truth("c1", sampleNinja); got != want {
		t.Errorf("the tool prints %q, and a clean build's %q", got, want)
	}
	log, err := os.ReadFile(f.log)
	llvmtest.Must(t, err)
	if strings.Count(string(log), "a clean build") != 1 {
		t.Errorf("the second try should go on from the first:\n%s", log)
	}
}

func TestABuildOfUnknownEnvironmentIsShownButNotMeasuredFurther(t *testing.T) {
	f := newFixture(t)
	f.repo.Commit("next", "2")
	stale := f.get("base")
	source, err := f.Resolve(t.Context(), "next")
	llvmtest.Must(t, err)
	r, err := f.recipe(t.Context(), source, "")
	llvmtest.Must(t, err)
	released := store.Build{Recipe: r.id, Source: source.id()}
	llvmtest.Must(t, f.Data.SaveProduct(store.Product{Build: released, Name: "opt", Fingerprint: stale.Tools[Opt].Fingerprint}))

	if shown, err := f.StoredForDisplay(t.Context(), source, f.Needs); err != nil || shown.Fingerprint != stale.Fingerprint {
		t.Errorf("recorded %+v, %v", shown, err)
	}
	if trusted := f.stored("next"); trusted != nil {
		t.Errorf("a run would take %+v", trusted)
	}
	f.expectRounds(f.get("next"), 2)
}
