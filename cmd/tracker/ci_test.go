package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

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
