package main

import (
	"encoding/json"
	"testing"

	"tracker/pipeline/toolchain/llvmtest"
)

func TestCountIsTransparentToItsCommand(t *testing.T) {
	u := newUser(t)
	u.env = []string{"GREETING=hello"}
	stdout, stderr := u.expect(3, "count", "--format=json", "--output=count.json", "--", "sh", "-c", "echo $GREETING; exit 3")
	var result struct {
		Instructions int64
		ExitCode     int `json:"exit_code"`
		Counter      string
	}
	llvmtest.Must(t, json.Unmarshal([]byte(u.read("count.json")), &result))
	if stdout != "hello\n" || stderr != "" || result.Instructions < 1e4 || result.ExitCode != 3 || result.Counter != "translate" {
		t.Errorf("stdout %q, stderr %q, result %+v", stdout, stderr, result)
	}

	_, stderr = u.expect(128+15, "count", "sh", "-c", "kill $$")
	contains(t, stderr, " instructions", "killed by SIGTERM")
	_, stderr = u.expect(2, "count", "--", "no-such-command")
	contains(t, stderr, "no-such-command", "give its path")
}
