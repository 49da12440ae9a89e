package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"tracker/pipeline/toolchain/llvmtest"
)

func TestADamagedDatabaseIsNamedAndLeftAlone(t *testing.T) {
	u := newUser(t)
	u.useRepo("")
	run := []string{"run", "--from=base", "--to=base", "--calibrate=1", "--format=json"}
	whole, _ := u.expect(0, run...)
	database := u.read(".tracker/tracker.db")
	const start = 3 * 4096
	for _, damaged := range []string{"garbage", database[:len(database)/2], database[:start] + strings.Repeat("x", len(database)-start)} {
		u.overwrite(u.data("tracker.db"), damaged)
		for _, args := range [][]string{run, {"compare", "base", "base"}, {"gc"}, {"history"}} {
			u.expectError(args, "tracker.db in the data folder is damaged", "move it away")
		}
		if u.read(".tracker/tracker.db") != damaged {
			t.Error("what might have been recovered was written to")
		}
	}
	llvmtest.Must(t, os.Remove(u.data("tracker.db")))
	u.expectSame(whole, run...)
}

func TestDamagedCopiesAndDetailsAreMadeAgain(t *testing.T) {
	u := newUser(t)
	run := u.everyStage()
	whole, _ := u.expect(0, run...)
	each := func(pattern string, damage func(path string)) {
		paths, _ := filepath.Glob(u.data(pattern))
		if len(paths) == 0 {
			t.Fatal("nothing matches " + pattern)
		}
		for _, path := range paths {
			damage(path)
		}
	}
	garble := func(path string) { u.overwrite(path, "garbage") }
	each("details/*/*", garble)
	each("toolchains/*/lib/libwork.so", garble)
	each("toolchains/*/ld.so", func(path string) { llvmtest.Must(t, os.Remove(path)) })
	u.query("DELETE FROM profile_sums RETURNING 1")
	u.expectSame(whole, run...)
}

// during holds a run still at a stage while it calls act, and returns what the run prints.
func (u *user) during(args []string, stage string, act func()) (stdout, stderr string) {
	var out strings.Builder
	cmd := u.command(args...)
	cmd.Stdout = &out
	progress, err := cmd.StderrPipe()
	llvmtest.Must(u.t, err)
	llvmtest.Must(u.t, cmd.Start())
	lines := bufio.NewReader(progress)
	for !strings.Contains(stderr, stage) {
		line, err := lines.ReadString('\n')
		stderr += line
		if err != nil {
			u.t.Fatalf("no %q in:\n%s", stage, stderr)
		}
	}
	llvmtest.Must(u.t, cmd.Process.Signal(syscall.SIGSTOP))
	act()
	llvmtest.Must(u.t, cmd.Process.Signal(syscall.SIGCONT))
	rest, _ := io.ReadAll(lines)
	_ = cmd.Wait() // what it printed tells
	return out.String(), stderr + string(rest)
}

func TestAToolchainThatChangesDuringARun(t *testing.T) {
	u := newUser(t)
	repo := llvmtest.NewRepo(t)
	build := func(rounds string) {
		repo.Edit(rounds)
		llvmtest.Run(t, "", "sh", "-c", fmt.Sprintf("cd %s && %s -B", repo.Dir, repo.Build))
	}
	build("1")
	opt := filepath.Join(repo.Dir, "build", "bin", "opt")
	run := []string{"run", "--from", opt, "--to", opt, "--corpus=ir", "--passes=dse", "--calibrate=1", "--format=json"}
	whole, _ := u.expect(0, append(run, "--data=whole")...)

	if got, progress := u.during(run, "Measuring", func() { build("99999") }); got != whole {
		t.Errorf("a rebuild of the original changed the result:\n%s%s", progress, got)
	}
	llvmtest.Must(t, os.RemoveAll(u.data()))
	build("1")
	_, stderr := u.during(run, "Measuring", func() { os.Remove(u.only("toolchains/*/lib/libwork.so")) })
	contains(t, stderr, "altered or deleted during the run")
	u.expectSame(whole, run...)
}

func TestADamagedCorpusIsNotMeasured(t *testing.T) {
	u := newUser(t)
	release := llvmtest.WithTools(t, "clang")
	add := []string{"corpus", "add", "frozen", u.write("src/twice.c", "int twice(int n) { return 2 * n; }\n"), "--clang", release.Tool("clang")}
	u.expect(0, add...)
	run := []string{"run", "--from", release.Name, "--to", release.Name, "--corpus=frozen"}
	u.overwrite(u.only("corpora/frozen/ir/*"), deadStore)
	u.expectError(run, "the corpus frozen is damaged", "tracker corpus add")
	u.overwrite(u.data("corpora/frozen/tree", u.dir, "src/twice.c"), "int twice;\n")
	u.expectError(append(run, "--pipeline=clang-O0-g"), "the corpus frozen is damaged", "was altered")
	if stored := u.query("SELECT count(*) FROM measurements"); stored != "0" {
		t.Errorf("%s measurements were stored", stored)
	}
}
