package main

import (
	"os"
	"os/exec"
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
