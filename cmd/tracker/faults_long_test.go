//go:build long

package main

import (
	"bufio"
	"flag"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"tracker/pipeline/toolchain/llvmtest"
)

var kills = flag.Int("kills", 2, "how many runs TestKillsAtRandomMoments kills")

func TestKillsAtRandomMoments(t *testing.T) {
	u := newUser(t)
	run := u.everyStage()
	started := time.Now()
	whole, progress := u.expect(0, run...)
	length := time.Since(started)
	contains(t, progress, "Building", "the noise of", "the passes of", "the outputs of")
	history, _ := u.expect(0, "history", "--format=json")

	random := rand.New(rand.NewPCG(9, 9))
	for killed := 0; killed < *kills; {
		llvmtest.Must(t, os.RemoveAll(u.data()))
		var progress strings.Builder
		cmd, moment := u.command(run...), time.Duration(random.Float64()*float64(length))
		cmd.Stderr, started = &progress, time.Now()
		llvmtest.Must(t, cmd.Start())
		timer := time.AfterFunc(moment, func() { cmd.Process.Kill() })
		err := cmd.Wait()
		timer.Stop()
		if err == nil {
			length = time.Since(started)
			continue
		} else if cmd.ProcessState.Exited() {
			t.Fatalf("%v\n%s", err, &progress)
		}
		killed++
		lines := strings.Split(strings.TrimSpace(progress.String()), "\n")
		t.Logf("kill %d, at %v, after: %s", killed, moment.Round(time.Millisecond), lines[len(lines)-1])

		u.awaitNoProcess()
		if _, err := os.Stat(u.data("tracker.db")); err == nil {
			if verdict := u.query("PRAGMA integrity_check"); verdict != "ok" {
				t.Fatal(verdict)
			}
		}
		u.expectSame(whole, run...)
		u.expectSame(history, "history", "--format=json")
		if left, _ := os.ReadDir(u.data("tracker.tmp")); len(left) > 0 {
			t.Errorf("scratch files are left: %v", left)
		}
	}
}

func fill(t *testing.T, path string) {
	zeros, err := os.Open("/dev/zero")
	llvmtest.Must(t, err)
	defer zeros.Close()
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	llvmtest.Must(t, err)
	defer file.Close()
	_, _ = io.Copy(file, zeros) // it ends when the disk is full
}

func TestADiskThatFillsAtEachStage(t *testing.T) {
	if !mayMount(t) {
		return
	}
	u := newUser(t)
	run := u.everyStage()
	whole, _ := u.expect(0, run...)
	llvmtest.Must(t, syscall.Mount("tmpfs", u.data(), "tmpfs", 0, "size=24m"))
	defer syscall.Unmount(u.data(), syscall.MNT_DETACH)
	filler := u.data("filler")

	fill(t, filler)
	u.expectError(run, "The disk is full")
	// Each run meets a full disk at the first stage that no earlier one reached.
	for reached := map[string]bool{}; ; {
		llvmtest.Must(t, os.RemoveAll(filler))
		cmd, stage, said := u.command(run...), "", ""
		stderr, err := cmd.StderrPipe()
		llvmtest.Must(t, err)
		llvmtest.Must(t, cmd.Start())
		for lines := bufio.NewScanner(stderr); lines.Scan(); said += lines.Text() + "\n" {
			if name, _, _ := strings.Cut(lines.Text(), ":"); stage == "" && !reached[name] {
				fill(t, filler)
				stage, reached[name] = name, true
			}
		}
		err = cmd.Wait()
		u.awaitNoProcess()
		if err == nil {
			break
		}
		if stage == "" || cmd.ProcessState.ExitCode() != 2 || !strings.Contains(said, "The disk is full") {
			t.Fatalf("full at %q: %v\n%s", stage, err, said)
		}
	}
	llvmtest.Must(t, os.RemoveAll(filler))
	u.expectSame(whole, run...)

	fill(t, filler)
	u.expectSame(whole, append([]string{"compare", "base", "next"}, run[3:]...)...)
	u.expect(0, "gc", "--max-size=0")
	u.expect(0, "run", "--from=base", "--to=next")
}

func TestGCTakesNothingFromALiveRun(t *testing.T) {
	u := newUser(t)
	run := u.everyStage()
	whole, _ := u.expect(0, run...)
	llvmtest.Must(t, os.RemoveAll(u.data()))
	if got, progress := u.during(run, "the outputs of", func() { u.expect(0, "gc", "--max-size=0") }); got != whole {
		t.Errorf("%s\ngave\n%s\nwant\n%s", progress, got, whole)
	}
}
