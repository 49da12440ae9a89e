// Package countertest checks what all counters have in common.
package countertest

import (
	"bytes"
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"tracker/counter"
)

//go:embed testdata/files.c
var filesSource []byte

// ListFiles checks Result.Files, and returns the counts of one command with and
// without it. With descendants, the command starts others and uses openat2.
func ListFiles(t *testing.T, c counter.Counter, descendants bool) (listing, plain uint64) {
	t.Helper()
	run := func(list bool) (counter.Result, string) {
		dir := prepare(t)
		cmd := counter.Command{Path: "./program", Args: []string{"program"}, Dir: dir, Isolated: true, ListFiles: list}
		if descendants {
			cmd.Args = append(cmd.Args, "others")
		}
		result, err := c.Count(t.Context(), cmd)
		if err != nil || result.ExitCode != 0 {
			t.Fatalf("got %+v, %v", result, err)
		}
		return result, dir
	}
	with, dir := run(true)
	names := []string{"./program", "sub", "input", "updated", "missing (\n)", "sub/../input", "plain", "x"}
	if descendants {
		names = append(names, "sub/by-openat2", "no-program", "sub/no-program", "sub/in-child", "sub/../link", "true")
	}
	want := []string{"/proc/self/cwd/.//input", strings.Repeat("/", unix.PathMax-2) + "x", "/at-the-root"}
	for _, name := range names {
		want = append(want, dir+"/"+name)
	}
	slices.Sort(want)
	got := slices.DeleteFunc(slices.Clone(with.Files), isOpenedByLoader)
	if !slices.Equal(got, want) || len(got) == len(with.Files) {
		t.Errorf(" got %.100q\nwant %.100q and the C library", with.Files, want)
	}
	without, _ := run(false)
	if without.Files != nil {
		t.Errorf("got %.100q unasked", without.Files)
	}
	return with.Instructions, without.Instructions
}

func isOpenedByLoader(path string) bool {
	return path == "/etc/ld.so.cache" || filepath.Base(path) == "libc.so.6"
}

// prepare returns the real path of a folder that holds the program and its files.
func prepare(t *testing.T) string {
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(err)
	gcc := exec.Command("gcc", "-w", "-x", "c", "-o", filepath.Join(dir, "program"), "-")
	gcc.Stdin, gcc.Stderr = bytes.NewReader(filesSource), t.Output()
	must(gcc.Run())
	must(os.Mkdir(filepath.Join(dir, "sub"), 0o700))
	for _, name := range []string{"input", "updated", "truncated", "written"} {
		must(os.WriteFile(filepath.Join(dir, name), nil, 0o600))
	}
	// cp writes the file because, if this process did, a concurrent fork could hold it open and exec would fail
	// with ETXTBSY.
	must(exec.Command("cp", "/bin/true", dir).Run())
	must(os.Symlink("true", filepath.Join(dir, "link")))
	return dir
}
