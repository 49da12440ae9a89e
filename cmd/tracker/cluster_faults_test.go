package main

import (
	"fmt"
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

func TestAKilledWorkersJobGoesToAnother(t *testing.T) {
	u := newUser(t)
	run := u.coordinator("run", u.obedientRun("wait", "--listen=:0")...)
	first := u.worker("first", run.url())
	u.awaitOddFile()
	first.kill()
	u.write("released", "")
	run.says("no worker is left")
	u.worker("second", run.url())
	isComplete(t, run.result())
	run.tookEachResultOnce(0)
	contains(t, run.log(), fmt.Sprintf("/%d did 2 files", first.Process.Pid))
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

// keepWorking restarts a worker as a service manager would, until a run ends.
func (u *user) keepWorking(run *process, args ...string) {
	for deaths := 0; ; deaths++ {
		worker := u.worker("worker", run.url(), args...)
		u.write("worker.pid", fmt.Sprint(worker.Process.Pid))
		select {
		case <-worker.ended:
			if deaths > 10 {
				u.t.Fatal("the workers keep dying")
			}
		case <-run.ended:
			return
		}
	}
}

func TestAFileThatKillsItsWorkerFailsAloneAndIsNotStored(t *testing.T) {
	u := newUser(t)
	args := u.obedientRun("kill", "--listen=:0")
	run := u.coordinator("run", args...)
	u.keepWorking(run, "--jobs=3")
	files, _ := allFiles(run.result().Pipelines[0])
	for _, f := range files {
		if odd := f.Name == "odd.ll"; odd != (f.To == nil) || odd != f.Transient || odd != strings.Contains(f.ToMessage, "lost its worker") {
			t.Errorf("got %+v", f)
		}
	}
	_, stderr := u.expect(couldNotDoTheJob, append([]string{"compare", args[2], args[4]}, args[5:7]...)...)
	contains(t, stderr, "1 of the 3 files")
}

func TestABuildThatKillsItsWorkerFails(t *testing.T) {
	u := newUser(t)
	u.useRepo("kill -9 $(cat " + filepath.Join(u.dir, "worker.pid") + "); sleep 60")
	run := u.coordinator("run", "run", "--from=base", "--to=base", "--listen=:0")
	u.keepWorking(run)
	run.endsWith(couldNotDoTheJob)
	contains(t, run.log(), "the build of base lost its worker 4 times")
}
