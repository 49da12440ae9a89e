package main

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"tracker/bench/config"
	"tracker/pipeline/toolchain/llvmtest"
)

const awkward = "Zoë's 100% #1 (a b), c:d?"

func TestAwkwardPathsAndEncodingsGiveTheSameCount(t *testing.T) {
	u := newUser(t)
	_, newest := llvmtest.Releases(t)
	u.write(awkward+"/b ü/clean.ll", deadStore)
	u.write(awkward+"/b ü/ä a.LL", "\ufeff"+strings.ReplaceAll(deadStore, "\n", "\r\n"))
	c, _ := u.comparison("run", "--from", newest.Name, "--to", newest.Name, "--passes=dse", "--explain=none",
		"--corpus", awkward, "--data", awkward+"/.données", "--html", awkward+"/é r.HTML")
	files := c.Pipelines[0].Benchmarks[0].Files
	if len(files) != 2 || files[0].To == nil || files[1].To == nil || *files[0].To != *files[1].To {
		t.Errorf("got %+v", files)
	}
	contains(t, u.read(awkward+"/é r.HTML"), "b ü")
}

func TestAPipeIsRefusedWhereverAFileIsRead(t *testing.T) {
	u := newUser(t)
	_, newest := llvmtest.Releases(t)
	refuses := func(pipe string, args ...string) {
		llvmtest.Must(t, syscall.Mkfifo(filepath.Join(u.dir, pipe), 0o666))
		_, stderr := u.expect(couldNotDoTheJob, args...)
		contains(t, stderr, pipe, "a pipe")
	}
	refuses("a.ll", "explain", "--from", newest.Name, "--to", newest.Name, "a.ll")
	refuses("b.ll", "reduce", "--from", newest.Name, "--to", newest.Name, "b.ll", "--output=small.LL")
	refuses("c.JSON", "corpus", "add", "mine", "c.JSON")
	u.write("d.json", `[{"directory": ".", "file": "d.c", "command": "cc -c d.c"}]`)
	refuses("d.c", "corpus", "add", "mine", "d.json")
	refuses(config.File, "corpus", "list")
}
