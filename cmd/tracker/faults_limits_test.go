package main

import (
	"strings"
	"testing"

	"tracker/pipeline/toolchain/llvmtest"
)

func TestAToolThatTakesAllMemoryIsStopped(t *testing.T) {
	u := newUser(t)
	repo := u.useRepo("")
	// It stops taking at 400 MB, so that a failure of the limit harms nothing.
	llvmtest.Write(t, repo.Dir, "opt.c", `#include <stdlib.h>
#include <string.h>
#include <unistd.h>
int main(int argc, char **argv) {
  if (argc > 1 && !strcmp(argv[argc - 1], "-dse-memoryssa-scanlimit=7") && lseek(0, 0, SEEK_END) > 0 && !lseek(0, 0, SEEK_SET)) {
    for (int i = 0; i < 400; i++) for (char *p = malloc(1 << 20), *end = p + (1 << 20); p < end; p += 4096) *p = 1;
    sleep(3);
  }
  return execv(REAL_OPT, argv);
}
`)
	repo.Commit("greedy", "1")
	run := []string{"run", "--from=greedy", "--to=greedy", "--to-arg=-dse-memoryssa-scanlimit=7", "--explain=none", "--calibrate=1"}
	c, _ := u.comparison(append(run, "--max-memory=200MiB")...)
	if file := c.Pipelines[0].Benchmarks[0].Files[0]; !file.Disturbed || !strings.Contains(file.ToMessage, "more than 200 MiB of memory; --max-memory") {
		t.Errorf("got %+v", file)
	}
	u.awaitNoProcess()
	if c, _ := u.comparison(run...); c.Pipelines[0].FilesCompared != 1 {
		t.Errorf("with room it gave %+v", c.Pipelines[0])
	}
}

func TestABuildThatNeverEndsIsStoppedAndNotRecorded(t *testing.T) {
	u := newUser(t)
	u.useRepo("sleep 600")
	u.expectError([]string{"run", "--from=base", "--to=base", "--build-timeout=300ms"}, "still running after 300ms; --build-timeout")
	u.awaitNoProcess()
	if recorded := u.query("SELECT count(*) FROM failed_builds"); recorded != "0" {
		t.Errorf("%s failed builds were recorded", recorded)
	}
	u.expectError([]string{"run", "--from=base", "--to=base", "--build-timeout=3"}, "with its unit")
	u.expectError([]string{"run", "--from=base", "--to=base", "--max-memory=8"}, "with its unit")
}
