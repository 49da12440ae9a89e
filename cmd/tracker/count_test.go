package main

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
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

// compileForCounter builds one of the translate counter's test programs in the user's folder.
func (u *user) compileForCounter(name, source string, flags ...string) string {
	program := filepath.Join(u.dir, name)
	source = filepath.Join("../../bench/counter/translate/testdata", source)
	gcc := exec.Command("gcc", append([]string{"-w", "-o", program, source}, flags...)...)
	gcc.Stderr = u.t.Output()
	llvmtest.Must(u.t, gcc.Run())
	return program
}

func TestCountNamesWhatItRefusesAndWhatToDo(t *testing.T) {
	u := newUser(t)
	u.compileForCounter("writer", "uncountable.c")
	_, stderr := u.expect(2, "count", "--", "sh", "-c", "/bin/true; ./writer jit; true")
	contains(t, stderr, `/writer (process 3 of the command, run as "./writer jit"): it runs code that was written`,
		"probably called from", "turn off its JIT", "--counter perf")
}

func TestCountPicksTheCPUThatAProgramNeeds(t *testing.T) {
	u := newUser(t)
	program := u.compileForCounter("modern", "entropy.c", "-Wl,-z,x86-64-v3")
	stdout, stderr := u.expect(0, "count", "--", program)
	contains(t, stdout, "avx2=1")
	contains(t, stderr, "(translate-v3 counter, exit status 0)")
	_, stderr = u.expect(2, "count", "--counter=translate", "--", program)
	contains(t, stderr, "/modern needs an x86-64-v3 CPU", "use --counter translate-v3")

	// What has had an effect is not run again.
	stdout, stderr = u.expect(2, "count", "--", "sh", "-c", "echo once; ./modern")
	contains(t, stderr, "use --counter translate-v3")
	if stdout != "once\n" {
		t.Errorf("got %q", stdout)
	}
}
