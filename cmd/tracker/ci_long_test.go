//go:build long

package main

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"tracker/bench/config"
	"tracker/pipeline/toolchain/llvmtest"
)

// ciGate runs scripts/ci-gate in dir, and returns what it printed and the outputs of its step.
func (u *user) ciGate(dir string, status int, env ...string) (printed, outputs string) {
	u.t.Helper()
	script, err := filepath.Abs("../../scripts/ci-gate")
	llvmtest.Must(u.t, err)
	cache, reports := filepath.Join(u.dir, "the cache"), filepath.Join(u.dir, "reports")
	cmd := exec.CommandContext(u.t.Context(), script, cache, reports)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "GOCACHE="+strings.TrimSpace(llvmtest.Run(u.t, "", "go", "env", "GOCACHE")),
		"GITHUB_OUTPUT="+u.write("outputs", ""), "GITHUB_EVENT_NAME=", "CCACHE_DIR=", "GATE_ARGS=--explain none")
	// The script must not fetch into a repository that happens to hold the test's folder.
	cmd.Env = append(cmd.Env, "GIT_CEILING_DIRECTORIES="+filepath.Dir(u.dir))
	cmd.Env = append(cmd.Env, env...)
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status {
		u.t.Fatalf("%v, want status %d\n%s", err, status, output)
	}
	return string(output), u.read("outputs")
}

func TestTheScriptForCIBoundsItsWholeCache(t *testing.T) {
	u := newUser(t)
	u.useRepo("")
	_, outputs := u.ciGate(u.dir, 2, "GATE_ARGS=--from absent")
	contains(t, outputs, "save=false")

	megabyte := make([]byte, 1e6)
	rand.Read(megabyte) // a file system may compress
	parts := map[string]string{
		"ccache": "ccache/%x/0/objectR", "go": "go/%d",
		"builds": "data/builds/last/%d", "tools": "data/toolchains/%d/opt",
	}
	for _, pattern := range parts {
		for i := range 16 {
			u.write("the cache/"+fmt.Sprintf(pattern, i), string(megabyte))
		}
	}
	left := func(part string) int {
		pattern := strings.NewReplacer("%x", "*", "%d", "*").Replace(parts[part])
		files, err := filepath.Glob(filepath.Join(u.dir, "the cache", pattern))
		llvmtest.Must(t, err)
		return len(files)
	}
	// A broken tracker.toml must not stop the trimming.
	u.write(config.File, "[")

	printed, _ := u.ciGate(u.dir, 2, "GATE_CACHE_SIZE=plenty")
	contains(t, printed, "using 4GB")
	for part := range parts {
		if left(part) != 16 {
			t.Errorf("%s was trimmed, though all fits", part)
		}
	}

	u.ciGate(u.dir, 2, "GATE_CACHE_SIZE=38 MiB")
	size, err := strconv.Atoi(strings.Fields(llvmtest.Run(t, "", "du", "-sB1", filepath.Join(u.dir, "the cache")))[0])
	llvmtest.Must(t, err)
	if size > 38<<20 || left("ccache") != 16 || left("tools") != 16 {
		t.Errorf("%d bytes are left, with %d objects and %d toolchains", size, left("ccache"), left("tools"))
	}

	u.ciGate(u.dir, 2, "GATE_CACHE_SIZE=10mb")
	if objects, tools := left("ccache"), left("tools"); objects > 5 || objects+tools > 10 || tools == 0 {
		t.Errorf("%d objects and %d toolchains are left", objects, tools)
	}
}

func TestTheScriptForCIAfterAForcePush(t *testing.T) {
	u := newUser(t)
	server := llvmtest.NewRepo(t)
	server.Commit("dropped", "1")
	before := server.Git("rev-parse", "HEAD")
	server.Git("tag", "--delete", "dropped")
	server.Git("reset", "--hard", "base")
	server.Commit("pushed", slowRounds)
	clone := filepath.Join(u.dir, "clone")
	llvmtest.Run(t, "", "git", "clone", "--quiet", "--no-local", server.Dir, clone)
	u.write("clone/"+config.File, "corpus = '../ir'\npasses = ['dse']\nbuild = '''"+server.Build+"'''\n")

	printed, _ := u.ciGate(clone, 1, "GATE_PUSHED_ONTO="+before)
	contains(t, printed, "force-push")
	printed, _ = u.ciGate(clone, 2, "GATE_PUSHED_ONTO="+strings.Repeat("1", len(before)))
	contains(t, printed, "this push cannot be judged")
}

func TestTheScriptForCIKeepsItsCacheAndItsReports(t *testing.T) {
	u := newUser(t)
	repo := u.useRepo("")
	repo.Commit("pushed", slowRounds)
	_, outputs := u.ciGate(u.dir, 1, "GATE_ARGS=--explain none --from base --passes 'function(dse)'")
	contains(t, outputs, "result=failed", "save=true")
	contains(t, u.read("reports/comment.md"), "function(dse)")
	contains(t, u.read("reports/report.html"), "function(dse)")
	contains(t, u.read("the cache/data/tracker.db"), "SQLite")
	contains(t, u.read("the cache/.gitignore"), "*")

	// Now that there is a cache, only the default branch saves it.
	for event, want := range map[string]string{
		"GITHUB_EVENT_NAME=pull_request":                    "save=false",
		"GITHUB_EVENT_NAME=schedule":                        "save=true",
		"GATE_PUSHED_ONTO=" + repo.Git("rev-parse", "base"): "save=true",
	} {
		printed, outputs := u.ciGate(u.dir, 1, event, "GATE_ARGS=--explain none --from base")
		contains(t, outputs, want)
		if strings.Contains(printed, "Building") {
			t.Errorf("%s built again:\n%s", event, printed)
		}
	}

	_, outputs = u.ciGate(u.dir, 2, "GATE_ARGS=--from 'unclosed")
	contains(t, outputs, "result=undecided")
	if u.read("reports/report.html") != "" {
		t.Error("the report of the gate before is still there")
	}
}
