package main

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"tracker/pipeline/toolchain/llvmtest"
)

// buildByHand returns the build folder of the repository's working copy.
func buildByHand(t *testing.T, repo *llvmtest.Repo) string {
	llvmtest.Run(t, "", "sh", "-c", `cd "$0" && `+repo.Build, repo.Dir)
	return filepath.Join(repo.Dir, "build")
}

func TestSnapshotEditRebuildRun(t *testing.T) {
	u := newUser(t)
	repo := u.useRepo("")
	build := buildByHand(t, repo)
	stdout, _ := u.expect(0, "snapshot", "before", build)
	contains(t, stdout, "before holds opt from "+build)
	u.expect(0, "gc", "--max-size=0")

	repo.Edit("1000000")
	buildByHand(t, repo)
	if c, _ := u.comparison("run", "--from=before", "--to", build); *c.Pipelines[0].GeomeanPercent < 5 {
		t.Errorf("the edit cost %v%%", *c.Pipelines[0].GeomeanPercent)
	}
	stdout, _ = u.expect(0, "snapshot", "before", build)
	contains(t, stdout, "replaces")
	if c, _ := u.comparison("compare", "before", build); c.From.Fingerprint != c.To.Fingerprint {
		t.Error("the name still stands for the old build")
	}
	stdout, _ = u.expect(0, "snapshot")
	if strings.Count(stdout, "before") != 1 {
		t.Errorf("listed:\n%s", stdout)
	}

	repo.Git("branch", "before")
	_, message := u.expect(2, "compare", "before", build)
	contains(t, message, "both a snapshot and a git revision", "snapshot:before or before~0")
	u.expect(0, "compare", "snapshot:before", build)

	u.expect(0, "snapshot", "--remove", "before")
	stdout, _ = u.expect(0, "snapshot")
	contains(t, stdout, "no snapshots")
}

func TestABadSnapshotOrLimitIsRefusedAndLosesNothing(t *testing.T) {
	u := newUser(t)
	build := buildByHand(t, u.useRepo(""))
	u.expect(0, "snapshot", "kept", build)
	listed, _ := u.expect(0, "snapshot")
	u.write("wrapped/opt", "#!/bin/sh\n")
	for want, args := range map[string][]string{
		"already a git revision": {"snapshot", "base", build},
		"already a path":         {"snapshot", "ir", build},
		`"worktree" cannot name`: {"snapshot", "worktree", build},
		`"llvm-19" cannot name`:  {"snapshot", "llvm-19", build},
		`"a/b" cannot name`:      {"snapshot", "a/b", build},
		"holds none of opt":      {"snapshot", "kept", "ir"},
		"no such file":           {"snapshot", "kept", "absent"},
		"wrapper script":         {"snapshot", "kept", "wrapped"},
		"a name and a folder":    {"snapshot", "kept"},
		`no snapshot "other"`:    {"snapshot", "--remove", "other"},
		"such as 5GB":            {"gc", "--max-size=-1"},
		"holds no measurements":  {"gc", "--data=ir"},
	} {
		_, message := u.expect(2, args...)
		contains(t, message, want)
	}
	if after, _ := u.expect(0, "snapshot"); after != listed {
		t.Errorf("the snapshots were\n%s\nand are\n%s", listed, after)
	}
}

func TestGCKeepsTheCounts(t *testing.T) {
	u := newUser(t)
	u.useRepo("").Commit("next", "2")
	measured, _ := u.comparison("run", "--from=base", "--to=next")
	if stdout, _ := u.expect(0, "gc"); strings.Contains(stdout, "Removed") {
		t.Errorf("a small cache lost files:\n%s", stdout)
	}
	stdout, _ := u.expect(0, "gc", "--max-size=0")
	contains(t, stdout, "2 items from toolchains", "from builds", "takes 0 B")
	if files, err := os.ReadDir(filepath.Join(u.dir, ".tracker", "files")); err != nil || len(files) > 0 {
		t.Errorf("left %v, %v", files, err)
	}
	if stored, _ := u.comparison("compare", "base", "next"); !reflect.DeepEqual(stored.Pipelines[0].GeomeanTo, measured.Pipelines[0].GeomeanTo) {
		t.Errorf("measured %+v, stored %+v", measured, stored)
	}
}

func TestGCBesideALiveRun(t *testing.T) {
	u := newUser(t)
	// The second build waits, while the run holds the first toolchain and the build folder.
	waiting, resume := filepath.Join(u.dir, "waiting"), filepath.Join(u.dir, "resume")
	u.useRepo("if grep 2 rounds.h; then echo >"+waiting+"; until [ -e "+resume+" ]; do sleep 0.05; done; fi").Commit("next", "2")
	run := u.command("run", "--from=base", "--to=next")
	llvmtest.Must(t, run.Start())
	llvmtest.Await(t, "the second build", func() bool { return u.read("waiting") != "" })
	stdout, _ := u.expect(0, "gc", "--max-size=0")
	if strings.Contains(stdout, "Removed") || !strings.Contains(stdout, "live run") {
		t.Errorf("gc printed:\n%s", stdout)
	}
	u.write("resume", "")
	llvmtest.Must(t, run.Wait())
}
