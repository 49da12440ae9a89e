//go:build long

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tracker/pipeline/toolchain/llvmtest"
)

func TestAWorkerGetsAReleaseWithItsLibrariesAndAFrozenProject(t *testing.T) {
	u := newUser(t)
	u.addProject()
	release := llvmtest.WithTools(t, "clang", "ld.lld")
	args := []string{"run", "--from", release.Name, "--to", release.Name, "--corpus=p", "--pipeline=clang-ReleaseThinLTO", "--explain=none"}
	run := u.coordinator("run", append(args, "--listen=:0")...)
	u.worker("worker", run.url(), "--jobs=2")
	remote, names := allFiles(run.result().Pipelines[0])
	if len(remote) != 3 || !strings.HasSuffix(names, ".link") {
		t.Fatalf("measured %s", names)
	}
	llvmtest.Must(t, os.Remove(filepath.Join(u.dir, ".tracker", "tracker.db")))
	c, _ := u.comparison(args...)
	local, _ := allFiles(c.Pipelines[0])
	// The threads of lld move its count a little on any machine.
	for i, slack := range []int64{0, 0, 50_000} {
		if remote[i].To == nil || max(*remote[i].To-*local[i].To, *local[i].To-*remote[i].To) > slack {
			t.Errorf("%s is %+v on the worker, and %d here", local[i].Name, remote[i], *local[i].To)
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
