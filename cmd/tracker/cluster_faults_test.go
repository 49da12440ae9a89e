package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tracker/analysis/compare"
	"tracker/pipeline/toolchain/llvmtest"
)

// obedientWork is for an opt that heeds the first line of a text input, which
// it gets only in the uncounted run, as the worker's own child.
const obedientWork = `#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void work(void) {
  char start[7] = "";
  if (pread(0, start, 6, 0) == 6 && !strcmp(start, "; kill"))
    kill(getppid(), SIGKILL);
  if (!strcmp(start, "; wait") && access("DIR/released", F_OK)) {
    FILE *note = fopen("DIR/waiting", "w");
    fputs("yes", note);
    fclose(note);
    while (access("DIR/released", F_OK))
      usleep(20000);
  }
}
`

// obedientRun returns a run whose smallest file, and so its last, starts with an instruction to opt.
func (u *user) obedientRun(instruction string, more ...string) []string {
	repo := llvmtest.NewRepo(u.t)
	llvmtest.Write(u.t, repo.Dir, "work.c", strings.ReplaceAll(obedientWork, "DIR", u.dir))
	tools := buildByHand(u.t, repo)
	u.write("ir/stores/other.ll", strings.ReplaceAll(deadStore, "cell", "other"))
	u.write("ir/stores/odd.ll", "; "+instruction+"\n")
	return append([]string{"run", "--from", tools, "--to", tools, "--corpus=ir", "--passes=dse", "--timeout=10m"}, more...)
}

func (u *user) awaitOddFile() {
	llvmtest.Await(u.t, "a worker to take the odd file", func() bool { return u.read("waiting") != "" })
}

func isComplete(t *testing.T, c compare.Comparison) {
	t.Helper()
	files, names := allFiles(c.Pipelines[0])
	for _, f := range files {
		if len(files) != 3 || f.To == nil {
			t.Fatalf("of %s, %s is %s: %s", names, f.Name, f.ToStatus, f.ToMessage)
		}
	}
}

func TestAKilledCoordinatorResumes(t *testing.T) {
	for _, flag := range []string{"--listen", "--cluster"} {
		t.Run(flag, func(t *testing.T) {
			u := newUser(t)
			args, address := u.obedientRun("wait", flag), ":0"
			if flag == "--cluster" {
				address = u.server("server", address).url()
			}
			killed := u.coordinator("killed", append(args, address)...)
			if flag == "--listen" {
				address = strings.TrimPrefix(killed.url(), "nats://")
			}
			worker := u.worker("worker", address)
			u.awaitOddFile()
			llvmtest.Await(t, "two counts", func() bool { return u.query("SELECT count(*) FROM measurements") == "2" })
			killed.kill()

			again := u.coordinator("again", append(args, address)...)
			worker.says("Dropped a job")
			u.write("released", "")
			isComplete(t, again.result())
			again.tookEachResultOnce(0)
			again.says(`Measuring dse on .*: 1 file\n`)
		})
	}
}

func TestARunOutlastsItsServer(t *testing.T) {
	for _, streams := range []string{"kept", "lost"} {
		t.Run(streams, func(t *testing.T) {
			u := newUser(t)
			first := u.server("first", ":0")
			run := u.coordinator("run", u.obedientRun("wait", "--cluster", first.url())...)
			u.worker("worker", first.url())
			u.awaitOddFile()
			first.kill()
			if streams == "lost" {
				llvmtest.Must(t, os.RemoveAll(filepath.Join(u.dir, "streams")))
			}
			u.write("released", "")
			run.says("cannot be reached")
			u.server("second", strings.TrimPrefix(first.url(), "nats://"))
			isComplete(t, run.result())
			run.tookEachResultOnce(0)
		})
	}
}
