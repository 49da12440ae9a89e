package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"tracker/pipeline/toolchain/llvmtest"
)

func TestAKillWhileRecordingLosesNoCommit(t *testing.T) {
	u := newUser(t)
	u.useRepo("").Commit("next", "2")
	run := []string{"run", "--from=base", "--to=next", "--explain=none", "--calibrate=1"}
	git, err := exec.LookPath("git")
	llvmtest.Must(t, err)
	// This git kills the tracker when it lists the branches for the second side.
	killer := u.write("bin/git", `#!/bin/sh
case "$*" in *"for-each-ref"*"refs/remotes/next"*) kill -9 $PPID; exit;; esac
exec `+git+` "$@"`)
	u.env = []string{"PATH=" + filepath.Dir(killer) + ":" + os.Getenv("PATH")}
	u.expect(-1, run...)
	u.env = nil
	u.expect(0, run...)
	history, _ := u.expect(0, "history", "--format=json")
	contains(t, history, `"name": "next"`)
}
