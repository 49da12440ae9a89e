package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"tracker/pipeline/toolchain/llvmtest"
)

// mayMount reports whether this process has mounts of its own. If not, it has
// run the test again in one that does.
func mayMount(t *testing.T) bool {
	const variable = "TRACKER_TEST_MOUNTS"
	if os.Getenv(variable) != "" {
		return true
	}
	t.Parallel()
	if refusal, err := exec.Command("unshare", "-Urm", "true").CombinedOutput(); len(refusal) > 0 {
		skipOutsideCI(t, "the kernel forbids a private mount: %v: %s", err, refusal)
	}
	cmd := exec.Command("unshare", "-Urm", os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), variable+"=1")
	printed, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, printed)
	}
	return false
}

func fill(t *testing.T, path string) {
	zeros, err := os.Open("/dev/zero")
	llvmtest.Must(t, err)
	defer zeros.Close()
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	llvmtest.Must(t, err)
	defer file.Close()
	_, _ = io.Copy(file, zeros) // it ends when the disk is full
}

func TestADiskThatFillsAtEachStage(t *testing.T) {
	if !mayMount(t) {
		return
	}
	u := newUser(t)
	run := u.everyStage()
	whole, _ := u.expect(0, run...)
	llvmtest.Must(t, syscall.Mount("tmpfs", u.data(), "tmpfs", 0, "size=24m"))
	defer syscall.Unmount(u.data(), syscall.MNT_DETACH)
	filler := u.data("filler")

	fill(t, filler)
	u.expectError(run, "The disk is full")
	// Each run meets a full disk at the first stage that no earlier one reached.
	for reached := map[string]bool{}; ; {
		llvmtest.Must(t, os.RemoveAll(filler))
		cmd, stage, said := u.command(run...), "", ""
		stderr, err := cmd.StderrPipe()
		llvmtest.Must(t, err)
		llvmtest.Must(t, cmd.Start())
		for lines := bufio.NewScanner(stderr); lines.Scan(); said += lines.Text() + "\n" {
			if name, _, _ := strings.Cut(lines.Text(), ":"); stage == "" && !reached[name] {
				fill(t, filler)
				stage, reached[name] = name, true
			}
		}
		err = cmd.Wait()
		u.awaitNoProcess()
		if err == nil {
			break
		}
		if stage == "" || cmd.ProcessState.ExitCode() != 2 || !strings.Contains(said, "The disk is full") {
			t.Fatalf("full at %q: %v\n%s", stage, err, said)
		}
	}
	llvmtest.Must(t, os.RemoveAll(filler))
	u.expectSame(whole, run...)

	fill(t, filler)
	u.expectSame(whole, append([]string{"compare", "base", "next"}, run[3:]...)...)
	u.expect(0, "gc", "--max-size=0")
	u.expect(0, "run", "--from=base", "--to=next")
}

func TestAReadOnlyDataFolder(t *testing.T) {
	u := newUser(t)
	u.useRepo("")
	u.expect(0, "corpus", "add", "frozen", "ir")
	// The hash of a tool that the store has not seen is not worth a failure.
	_, newest := llvmtest.Releases(t)
	shared := []string{"--corpus=frozen", "--format=json", "--calibrate=1"}
	run := append([]string{"run", "--from=base", "--to=" + newest.Name}, shared...)
	whole, _ := u.expect(0, run...)
	u.query("DELETE FROM file_hashes RETURNING hash")
	llvmtest.Run(t, "", "chmod", "-R", "a-w", u.data())
	defer llvmtest.Run(t, "", "chmod", "-R", "u+w", u.data())

	unprivileged := func(args ...string) string {
		printed, _ := u.unprivileged(args...).CombinedOutput()
		return string(printed)
	}
	contains(t, unprivileged(append([]string{"compare", "base", newest.Name}, shared...)...), whole)
	contains(t, unprivileged(run...), "cannot be written: permission denied", "--data")
}
