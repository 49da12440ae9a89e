package main

import (
	"os"
	"syscall"
	"testing"

	"tracker/pipeline/toolchain/llvmtest"
)

func TestADataFolderOnANoexecMount(t *testing.T) {
	if !mayMount(t) {
		return
	}
	u := newUser(t)
	u.useRepo("").Git("branch", "--move", "main")
	llvmtest.Must(t, os.MkdirAll(u.data(), 0o777))
	llvmtest.Must(t, syscall.Mount("tmpfs", u.data(), "tmpfs", 0, ""))
	defer syscall.Unmount(u.data(), syscall.MNT_DETACH)
	run := []string{"run", "--from=base", "--to=base", "--explain=none"}
	u.expect(0, run...)

	llvmtest.Must(t, syscall.Mount("", u.data(), "", syscall.MS_REMOUNT|syscall.MS_NOEXEC, ""))
	u.expectError(run, "mounted noexec", "--data or TRACKER_DATA")
	u.expectError(append(run, "--data", u.data("new", "folder")), "mounted noexec")
	if _, err := os.Stat(u.data("new")); err == nil {
		t.Error("the refused run made its folder")
	}
	u.expect(0, "compare", "base", "base", "--explain=none")
	history, _ := u.expect(0, "history")
	contains(t, history, "Spend 1")
	removed, _ := u.expect(0, "gc", "--max-size=0")
	contains(t, removed, "from toolchains")
}
