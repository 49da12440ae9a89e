package main

import (
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"tracker/bench/config"
	"tracker/pipeline/toolchain/llvmtest"
)

// guideSteps returns the displayed lines under one heading of the guide.
func guideSteps(t *testing.T, heading string) []string {
	guide := readPage(t, guidePath)
	_, rest, found := strings.Cut(guide.text, "\n## "+heading+"\n")
	if !found {
		t.Fatalf("the guide has no job %q", heading)
	}
	guide.text, _, _ = strings.Cut(rest, "\n## ")
	return guide.all(`(?m)^    (.+)`)
}

// newGuideReader returns a contributor whose clone has origin/main at HEAD.
func newGuideReader(t *testing.T) (*user, *llvmtest.Repo) {
	c := newContributor(t, "explain = 'none'\ncalibrate = 1\n")
	c.repo.Git("update-ref", "refs/remotes/origin/main", "HEAD")
	c.repo.Git("branch", "--move", "patch")
	return c.user, c.repo
}

func TestTheManualsGuideChecksAPatch(t *testing.T) {
	u, repo := newGuideReader(t)
	for _, line := range guideSteps(t, "Check a patch") {
		switch line {
		case "ninja -C build opt":
			llvmtest.Run(t, "", "env", "-C", u.dir, "sh", "-c", repo.Build)
		case "# apply the patch":
			repo.Edit(slowerRounds)
		default:
			args := exampleArgs(t, line)
			if stdout, _ := u.expect(0, args...); args[0] != "snapshot" {
				contains(t, stdout, "Regression")
			}
		}
	}
	contains(t, u.read("report.html"), "Regression")
}

func TestTheManualsGuideLooksIntoABugReport(t *testing.T) {
	u := newUser(t)
	commit := u.useClangRepo()
	u.write(config.File, "build = 'sh build.sh'\nexplain = 'none'\ncalibrate = 1\n")
	commit("llvmorg-20-init")
	u.write("own.h", "#define ROUNDS 2000\n")
	commit("culprit")
	commit("llvmorg-23-init")
	u.write("slow.ll", deadStore)
	u.write("slow.cpp", "#if __has_include(<own.h>)\n#include <own.h>\n#endif\n#ifndef ROUNDS\n#define ROUNDS 1\n#endif\n"+
		slowIfAsked+"static_assert(churn() != 0);\n")
	// Only one release is sure to have a clang, so a flag makes the new side slower.
	release := llvmtest.WithTools(t, "clang").Name
	onOneRelease := strings.NewReplacer("llvm-19", release, "llvm-22", release,
		"tracker reduce", "tracker reduce --to-arg=-DROUNDS=2000 --cvise "+u.write("idle", idleReducer))
	var stdout string
	for _, line := range guideSteps(t, "Look into a bug report") {
		stdout, _ = u.expect(0, exampleArgs(t, onOneRelease.Replace(line))...)
	}
	contains(t, u.read("reduced.cpp"), "tracker run", "churn()")
	contains(t, stdout, "culprit")
}

func TestTheManualsGuideGatesARepository(t *testing.T) {
	u, repo := newGuideReader(t)
	repo.Commit("slow", slowerRounds)
	for _, line := range guideSteps(t, "Gate a repository") {
		stdout, _ := u.expect(1, exampleArgs(t, line)...)
		contains(t, stdout, "Regression")
	}
	contains(t, u.read("report.html"), "Regression")
}

func TestTheManualsGuideFollowsABranch(t *testing.T) {
	u, repo := newGuideReader(t)
	repo.Commit("slow", slowerRounds)
	repo.Git("update-ref", "refs/remotes/origin/main", "HEAD")
	for _, line := range guideSteps(t, "Follow a branch") {
		switch args := exampleArgs(t, line); {
		case line == "git fetch":
			repo.Commit("fetched", slowerRounds)
			repo.Git("update-ref", "refs/remotes/origin/main", "HEAD")
		case args[0] == "serve":
			u.browseUntilInterrupted(args)
		case args[0] == "run" && !slices.Contains(args, "--once"):
			watch := u.spawn("watch", u.command(args...))
			llvmtest.Await(t, "a line for each commit", func() bool { return strings.Count(u.read("watch.out"), "\n") >= 3 })
			llvmtest.Must(t, watch.Process.Signal(os.Interrupt))
			watch.endsWith(0)
		case args[0] == "history":
			stdout, _ := u.expect(0, args...)
			contains(t, stdout, "slow")
		default:
			u.expect(0, args...)
		}
	}
	contains(t, u.read("site/index.html"), "slow", "fetched")
}

// browseUntilInterrupted runs a serve command on a free port, and gets its first page.
func (u *user) browseUntilInterrupted(args []string) {
	server := u.spawn("server", u.command(append(args, "--address=127.0.0.1:0")...))
	llvmtest.Await(u.t, "the server's address", func() bool { return strings.HasSuffix(u.read("server.out"), "\n") })
	response, err := http.Get(regexp.MustCompile(`http://\S+`).FindString(u.read("server.out")))
	llvmtest.Must(u.t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		u.t.Errorf("the first page has status %s", response.Status)
	}
	llvmtest.Must(u.t, server.Process.Signal(os.Interrupt))
	server.endsWith(0)
}
