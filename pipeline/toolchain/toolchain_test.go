package toolchain

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"tracker/pipeline/toolchain/llvmtest"
	"tracker/store/cache"
)

func TestRevisionsBuildIncrementallyOnRequestAndKeepTheirOwnLibraries(t *testing.T) {
	f := newFixture(t)
	f.Incremental = true
	f.repo.Commit("next", "2")
	base, next := f.get("base"), f.get("next")
	f.expectRounds(base, 1)
	f.expectRounds(next, 2)

	if log := LogTail(f.log, 20); !strings.Contains(log, "work.c") || !f.wasIncremental() {
		t.Errorf("the second build should start from the first:\n%s", log)
	}
	llvmtest.Must(t, os.RemoveAll(f.Data.Path("builds")))
	f.expectRounds(f.get("base"), 1)
	if f.builds != 2 {
		t.Errorf("%d builds for two commits", f.builds)
	}

	sameFile := func(name string) bool {
		a, errA := os.Stat(filepath.Join(folderOf(f.Data, base.Tools[Opt].Fingerprint), name))
		b, errB := os.Stat(filepath.Join(folderOf(f.Data, next.Tools[Opt].Fingerprint), name))
		llvmtest.Must(t, errors.Join(errA, errB))
		return os.SameFile(a, b)
	}
	if !sameFile("lib/libc.so.6") || sameFile(loaderFile) {
		t.Error("toolchains should share libc, and not the loader")
	}
}

func TestAPathIsIdentifiedByContent(t *testing.T) {
	f := newFixture(t)
	folder := f.buildByHand()
	before := f.get(folder)
	if f.get(folder+"/bin/opt").Fingerprint != before.Fingerprint {
		t.Error("a folder and its opt are different toolchains")
	}
	f.repo.Edit("7")
	f.buildByHand()
	f.expectRounds(f.get(folder), 7)
	f.expectRounds(before, 1)
}

func TestAStaticToolRunsWithoutALoader(t *testing.T) {
	f := newFixture(t)
	_, newest := llvmtest.Releases(t)
	f.Build = fmt.Sprintf(`gcc -static -DREAL_OPT='"%s"' opt.c work.c -o opt`, newest.Opt)
	f.Bin = "."
	f.expectRounds(f.get("base"), 1)
}

func describeTree(t *testing.T, dir string) string {
	var listing strings.Builder
	llvmtest.Must(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		var stat unix.Stat_t
		err := unix.Lstat(path, &stat)
		fmt.Fprintln(&listing, path, stat.Ctim.Nano())
		return err
	}))
	return listing.String()
}

func TestWorktreeTakesEditsAndLeavesTheRepositoryAlone(t *testing.T) {
	f := newFixture(t)
	if f.get(Worktree).Fingerprint != f.get("HEAD").Fingerprint || f.builds != 1 {
		t.Errorf("a clean worktree should be HEAD, but took %d builds", f.builds)
	}
	llvmtest.Write(t, f.repo.Dir, "new dir/untracked.h", "#define ROUNDS 5\n")
	llvmtest.Write(t, f.repo.Dir, "rounds.h", "#include \"new dir/untracked.h\"\n")
	llvmtest.Write(t, f.repo.Dir, "same as a committed file", "#define ROUNDS 1\n")
	t.Setenv("GIT_INDEX_FILE", filepath.Join(f.repo.Dir, ".git", "index")) // as in a hook

	before := describeTree(t, f.repo.Dir)
	f.expectRounds(f.get(Worktree), 5)
	f.expectRounds(f.get(Worktree), 5)
	if f.builds != 2 {
		t.Errorf("%d builds for two states", f.builds)
	}
	if after := describeTree(t, f.repo.Dir); after != before {
		t.Errorf("the repository was touched:\n%s\nbecame\n%s", before, after)
	}

	llvmtest.Must(t, os.Remove(filepath.Join(f.repo.Dir, "work.c")))
	if _, err := f.try(Worktree); err == nil {
		t.Error("a deleted source is still built")
	}
}

func TestAFailedBuildIsRememberedUntilRetried(t *testing.T) {
	f := newFixture(t)
	f.repo.Commit("broken", "no_such_name")
	for _, test := range []struct {
		retry  bool
		builds int
	}{{false, 1}, {false, 1}, {true, 2}} {
		f.RetryFailed = test.retry
		_, err := f.try("broken")
		if _, ok := errors.AsType[*BuildFailure](err); !ok || !strings.Contains(err.Error(), "no_such_name") || f.builds != test.builds {
			t.Fatalf("%+v: after %d builds: %v", test, f.builds, err)
		}
	}
	f.expectRounds(f.get("base"), 1)
}

func TestAFullDiskIsNotBlamedOnTheCommit(t *testing.T) {
	f := newFixture(t)
	full := llvmtest.Write(t, t.TempDir(), "full", "")
	f.Build = "if [ -e " + full + " ]; then echo No space left on device; exit 2; fi; " + f.Build
	if _, err := f.try("base"); err == nil {
		t.Fatal("the build succeeded")
	}
	llvmtest.Must(t, os.Remove(full))
	f.expectRounds(f.get("base"), 1)
}

func TestUnusableToolsAreRefusedByName(t *testing.T) {
	f := newFixture(t)
	orphaned := f.buildByHand()
	llvmtest.Must(t, os.Remove(filepath.Join(orphaned, "lib", "libwork.so")))
	for name, want := range map[string]string{
		llvmtest.Write(t, t.TempDir(), "opt", "#!/bin/sh\nexec opt \"$@\"\n"): "wrapper script",
		"/bin/true":       "names no LLVM version",
		t.TempDir():       "neither opt nor bin/opt",
		orphaned:          "libwork.so",
		"llvm-999":        "apt-get install llvm-999",
		"conda:12 -c":     "as in conda:12.0.1",
		"snapshot:absent": "no snapshot",
		"--all":           "unknown revision",
	} {
		f.expectRefusal(name, want)
	}
}

func TestBetweenFollowsFirstParents(t *testing.T) {
	f := newFixture(t)
	f.repo.Git("switch", "--quiet", "--create", "side")
	f.repo.Commit("aside", "1")
	f.repo.Git("switch", "--quiet", "-")
	f.repo.Commit("first", "2")
	f.repo.Git("merge", "--quiet", "--no-ff", "--message", "Merge", "side")
	merge := f.repo.Git("rev-parse", "HEAD")
	f.repo.Commit("last", "3")

	from, errFrom := f.Resolve(t.Context(), "base")
	to, errTo := f.Resolve(t.Context(), "last")
	between, err := f.Between(t.Context(), from, to)
	llvmtest.Must(t, errors.Join(errFrom, errTo, err))
	if len(between) != 2 || between[0].Name != "first" || between[1].Commit != merge {
		t.Errorf("got %+v", between)
	}
	if _, err := f.Between(t.Context(), to, from); err == nil {
		t.Error("a backward range was taken")
	}
}

func TestACommitThatBuildsNoWorkingToolHasFailed(t *testing.T) {
	f := newFixture(t)
	llvmtest.Write(t, f.repo.Dir, "work.c", "#include <stdlib.h>\nvoid work(void) { abort(); }")
	f.repo.Commit("aborts", "1")
	llvmtest.Write(t, f.repo.Dir, "Makefile", "all:\n\trm -rf build\n")
	f.repo.Commit("nothing", "1")
	for range 2 {
		for _, test := range [][2]string{{"aborts", "left no working opt"}, {"nothing", "set --bin"}} {
			_, err := f.try(test[0])
			failure, ok := errors.AsType[*BuildFailure](err)
			if !ok || !strings.Contains(err.Error(), test[1]) || !strings.Contains(LogTail(failure.Log, 3), test[1]) {
				t.Fatalf("%s: %v", test[0], err)
			}
		}
	}
	if f.builds != 2 {
		t.Errorf("%d builds for two commits", f.builds)
	}
}

func TestEvictedToolsAreStillKnownAndAreBuiltAgain(t *testing.T) {
	f := newFixture(t)
	built := f.get("base")
	f.evictAll()
	if stored := f.stored("base"); stored == nil || stored.Fingerprint != built.Fingerprint || stored.Version != built.Version {
		t.Errorf("built %+v, stored %+v", built, stored)
	}
	f.expectRounds(f.get("base"), 1)
	if f.builds != 2 {
		t.Errorf("%d builds", f.builds)
	}
}

func TestTheSecretIsNoPartOfTheWorktree(t *testing.T) {
	f := newFixture(t)
	f.Secret = llvmtest.Write(t, f.repo.Dir, "token", "the credential")
	source, err := f.Resolve(t.Context(), Worktree)
	if err != nil || !source.Committed() {
		t.Errorf("the worktree is %+v, %v", source, err)
	}
	f.repo.Edit("7")
	f.expectRounds(f.get(Worktree), 7)
	if copies, _ := filepath.Glob(f.Data.Path(cache.BuildsDir, "*", "checkout", "token")); len(copies) > 0 {
		t.Errorf("the secret was copied to %s", copies)
	}
}
