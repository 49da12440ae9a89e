//go:build long

package main

import (
	"flag"
	"math/rand/v2"
	"os"
	"strings"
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
