package main

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sync/errgroup"

	"tracker/pipeline/toolchain/llvmtest"
)

func alive(pid string) bool {
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func TestAKilledBuildLeavesNoProcessAndSpoilsNothing(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			u := newUser(t)
			// The first build half writes a library, then hangs in a process group of its own.
			u.useRepo(fmt.Sprintf(`if [ ! -e %[1]s ]; then
				mkdir -p build/lib; echo half >build/lib/libwork.so; touch .git/index.lock
				bash -mc 'sleep 600 & echo $! >%[1]s; wait'
			fi`, filepath.Join(u.dir, "pid")))
			run := []string{"run", "--from=base", "--to=base"}
			cmd := u.command(run...)
			llvmtest.Must(t, cmd.Start())
			llvmtest.Await(t, "the build to hang", func() bool { return strings.HasSuffix(u.read("pid"), "\n") })
			llvmtest.Must(t, cmd.Process.Signal(signal))
			err := cmd.Wait()
			if signal == syscall.SIGINT && cmd.ProcessState.ExitCode() != 2 {
				t.Errorf("Ctrl-C ended with %v", err)
			}
			llvmtest.Await(t, "the build's grandchild to die", func() bool { return !alive(strings.TrimSpace(u.read("pid"))) })

			if c, _ := u.comparison(run...); c.Pipelines[0].FilesCompared != 1 {
				t.Errorf("the next run gave %+v", c)
			}
		})
	}
}

func TestAKilledRunResumes(t *testing.T) {
	u := newUser(t)
	const files = 20
	for i := 1; i < files; i++ {
		u.write(fmt.Sprintf("ir/stores/%d.ll", i), strings.ReplaceAll(deadStore, "i32 1,", fmt.Sprintf("i32 %d,", i+1)))
	}
	whole, _ := u.comparison(u.onNewest("--data=whole")...)

	cmd := u.command(u.onNewest("--jobs=1")...)
	llvmtest.Must(t, cmd.Start())
	llvmtest.Await(t, "the first measurement", func() bool {
		profiles, _ := filepath.Glob(u.data("details", "*", "*"))
		return len(profiles) > 1 // each is stored just before its count
	})
	cmd.Process.Kill()
	cmd.Wait()

	resumed, progress := u.comparison(u.onNewest()...)
	if !reflect.DeepEqual(resumed, whole) || strings.Contains(progress, fmt.Sprint(files, " files")) {
		t.Errorf("%s\nresumed %+v\nwhole %+v", progress, resumed, whole)
	}
}

func TestTwoRunsShareADataFolder(t *testing.T) {
	u := newUser(t)
	u.useRepo("echo >>"+filepath.Join(u.dir, "builds")).Commit("next", "2")
	var runs errgroup.Group
	var reports [2][]byte
	for i := range reports {
		runs.Go(func() (err error) {
			reports[i], err = u.command("run", "--from=base", "--to=next", "--format=json").Output()
			return err
		})
	}
	llvmtest.Must(t, runs.Wait())
	if builds := len(u.read("builds")); builds != 2 || string(reports[0]) != string(reports[1]) {
		t.Errorf("%d builds of two commits gave\n%s\n%s", builds, reports[0], reports[1])
	}
}
