package proc

import (
	"fmt"
	"os/exec"
	"slices"
	"testing"
)

func TestAChildIsYoungerAndInitIsNot(t *testing.T) {
	var a ages
	a.younger()
	child := exec.CommandContext(t.Context(), "sleep", "600")
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	go child.Wait()
	initIsOlder := process("/proc/1/").stat().start < ownStart() // not if this is a container's first process
	for range 2 {
		younger := a.younger()
		if !slices.Contains(younger, process(fmt.Sprintf("/proc/%d/", child.Process.Pid))) ||
			slices.Contains(younger, "/proc/1/") == initIsOlder {
			t.Errorf("the child is %d, and the younger processes are %v", child.Process.Pid, younger)
		}
	}
}
