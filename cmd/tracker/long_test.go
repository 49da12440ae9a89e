//go:build long

// These tests are too slow for CI. make test-long runs them with the rest.

package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"tracker/analysis/compare"
	"tracker/analysis/growth"
	"tracker/bench/reduce"
	"tracker/pipeline/toolchain/llvmtest"
)

func TestDSETurnsQuadraticFrom14To15(t *testing.T) {
	u := newUser(t)
	pair := []string{"--from", oldRelease(t, "14.0.6"), "--to", oldRelease(t, "15.0.7"), "--family=dse-chain"}
	s, _ := u.scale(append(pair, "--html=growth.html")...)
	if *s.From.Exponent > 1.2 || *s.To.Exponent < 1.7 || s.To.Passes[0].Name != "DSEPass" || len(s.To.Points) != 4 {
		t.Errorf("from %v to %v, in %+v", *s.From.Exponent, *s.To.Exponent, s.To.Passes)
	}
	if control := s.Families[1]; control.ControlOf != "dse-chain" || control.To.Superlinear || *control.To.Points[3].IRChanged {
		t.Errorf("the control gave %+v", control.To)
	}
	contains(t, u.read("growth.html"), "<svg viewBox", "DSEPass")

	stdout, stderr := u.expect(0, append([]string{"scale"}, pair...)...)
	contains(t, stdout, "Worse: dse-chain grows as N^1.", "DSEPass")
	if strings.Contains(stderr, "Measuring") {
		t.Errorf("it measured again:\n%s", stderr)
	}
	gate := append(pair, "--corpus=ir", "--passes=dse", "--limit-geomean=100", "--limit-benchmark=100",
		"--limit-memory-geomean=100")
	if c := u.gate(1, gate...); c.Findings[0].Subject != compare.OfGrowth {
		t.Errorf("the gate found %+v", c.Findings)
	}
	u.gate(0, append(gate, "--limit-exponent=1")...)
}

func TestStartUpHasAFunctionOnlyIfTheInputDoes(t *testing.T) {
	u := newUser(t)
	release := llvmtest.WithTools(t, "clang")
	scale := func(generator string, args ...string) *growth.Curve {
		s, _ := u.scale(append(args, "--to", release.Name, "--explain=none", "--generator", generator)...)
		if onlyOpt := slices.Contains(args, "--language=c"); onlyOpt != strings.Contains(fmt.Sprint(s.Warnings), "opt alone") {
			t.Errorf("%q gives the warnings %q", args, s.Warnings)
		}
		return s.To
	}
	for line, args := range map[string][]string{
		"struct s%05g { int a; };": {"--pipeline=clang-O2", "--sizes=100,200"},
		"const int c%05g = (1);":   {"--pipeline=clang-O2", "--sizes=100,200"},
		"void f%05g(void) {}":      {"--pipeline=clang-O2", "--sizes=8,16"},
		"@g%05g = global i32 1":    {"--pipeline=llc", "--sizes=200,400"},
		"int v%05g = 1;":           {"--pipeline=O2", "--sizes=200,400", "--language=c"},
	} {
		if e := scale("seq -f '"+line+"' {n}", args...).Exponent; e == nil {
			t.Errorf("%s has no exponent", line)
		} else if *e < 0.8 || *e > 1.15 {
			t.Errorf("%s grows as N^%.2f", line, *e)
		}
	}
	c := scale("seq -f 'enum { e%05g };' $((1 << {n}))", "--pipeline=clang-O2", "--sizes=7,8,9,10")
	if c.Base == nil || *c.Base < 1.8 || *c.Base > 2.2 {
		t.Errorf("2^N grows as %q", growth.Law(c.Exponent, c.Base))
	}
}

func TestReduceTakesTheIROfAFrozenSource(t *testing.T) {
	u := newUser(t)
	u.write("project/sum.h", "int sum(int *p) { int s = 0; for (int i = 0; i < 200; i++) s += p[i] / (i + s); return s; }\n")
	u.write("project/a.c", "#include \"sum.h\"\n")
	u.expect(0, "corpus", "add", "mine", "project")
	idle := u.write("idle", idleReducer)
	args := []string{"--corpus=mine", "--pipeline=clang-O2", "--to-arg=-mllvm", "--to-arg=-unroll-count=40",
		"--llvm-reduce", idle, "--cvise", idle, "a.c"}
	r := u.reduceOnNewest(args...)
	if r.Language != reduce.IR || r.Output != "reduced.ll" || r.Source == nil || r.After.Functions != 1 {
		t.Errorf("got %+v", r)
	}
	source := u.reduceOnNewest(append(args, "--output=small.c")...)
	contains(t, u.read("small.c"), "int sum(")
	if strings.Contains(source.Command, "corpora") {
		t.Errorf("it still needs the corpus: %s", source.Command)
	}

	u.expect(0, "corpus", "remove", "mine")
	u.reproduce(r, 10)
}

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
