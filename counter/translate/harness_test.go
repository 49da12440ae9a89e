//go:build linux && amd64

package translate

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"tracker/counter"
	"tracker/counter/codecache"
	"tracker/measure"
)

// eager reoptimizes after every program, however small.
var eager = codecache.Limits{Code: codecache.DefaultLimits.Code, Reoptimize: 1}

func translating(t *testing.T, limits codecache.Limits) *Counter { return translatingAs(t, v2, limits) }

func translatingAs(t *testing.T, m cpuModel, limits codecache.Limits) *Counter {
	c, err := newTranslating(m, limits)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Flush() })
	return c
}

func stepping(t *testing.T) *Counter { return translating(t, eager).Stepper() }

func compile(t *testing.T, source string, flags ...string) string {
	t.Helper()
	if !filepath.IsAbs(source) {
		source = filepath.Join("testdata", source)
	}
	compiler, program := "gcc", filepath.Join(t.TempDir(), "program")
	switch filepath.Ext(source) {
	case ".cpp":
		compiler = "g++"
	case ".s":
		flags = append(flags, "-nostdlib", "-static")
	}
	if out, err := exec.Command(compiler, append([]string{"-O2", "-w", "-o", program, source}, flags...)...).CombinedOutput(); err != nil {
		t.Fatalf("%s %s: %v\n%s", compiler, source, err, out)
	}
	return program
}

func installedOpt(t *testing.T) string {
	tools, _ := filepath.Glob("/usr/lib/llvm-*/bin/opt")
	if len(tools) == 0 {
		t.Fatal("no LLVM release is installed: run make test")
	}
	return tools[len(tools)-1]
}

// An outcome is all that a test can see of a run.
type outcome struct {
	Instructions uint64
	ExitCode     int
	Signal       syscall.Signal
	output       string
}

type profiled struct {
	outcome
	functions  []measure.Function
	stacks     *measure.CallTree
	peakMemory *uint64
}

func (o outcome) behaviour() outcome {
	o.Instructions = 0
	return o
}

func tryCount(t *testing.T, c counter.Counter, args ...string) (outcome, error) {
	e, err := tryCountAs(t, c, counter.Command{}, args...)
	return e.outcome, err
}

// tryCountAs completes a command, and checks that any profile adds up.
func tryCountAs(t *testing.T, c counter.Counter, cmd counter.Command, args ...string) (profiled, error) {
	dir := t.TempDir()
	out, err := os.Create(filepath.Join(dir, "output"))
	if err != nil {
		return profiled{}, err
	}
	defer out.Close()
	cmd.Path, cmd.Args, cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.Isolated = args[0], args, dir, out, out, true
	result, err := c.Count(t.Context(), cmd)
	var sum uint64
	for _, f := range result.Functions {
		sum += f.Instructions
	}
	if cmd.Profile && sum != result.Instructions {
		t.Errorf("the functions add up to %d of %d instructions", sum, result.Instructions)
	}
	output, _ := os.ReadFile(out.Name())
	return profiled{outcome{result.Instructions, result.ExitCode, result.Signal, string(output)}, result.Functions, result.Stacks, result.PeakMemory}, err
}

func count(t *testing.T, c counter.Counter, args ...string) outcome {
	t.Helper()
	return countAs(t, c, counter.Command{}, args...).outcome
}

func countAs(t *testing.T, c counter.Counter, cmd counter.Command, args ...string) profiled {
	t.Helper()
	o, err := tryCountAs(t, c, cmd, args...)
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", c.Name(), strings.Join(args, " "), err, o.output)
	}
	return o
}

func native(t *testing.T, args ...string) outcome {
	t.Helper()
	var output bytes.Buffer
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env, cmd.Dir, cmd.Stdout, cmd.Stderr = []string{}, t.TempDir(), &output, &output
	err := cmd.Run()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	o := outcome{ExitCode: cmd.ProcessState.ExitCode(), output: output.String()}
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		o.Signal = status.Signal()
	}
	return o
}

// checkExact runs a program from an empty cache, a reoptimized one, and caches
// so small that it must move many times. Each must behave as it does natively,
// and count what single-stepping counts, in each function.
func checkExact(t *testing.T, args ...string) {
	t.Helper()
	checkExactAs(t, v2, args...)
}

func checkExactAs(t *testing.T, m cpuModel, args ...string) {
	t.Helper()
	want := native(t, args...)
	var reference *steppedProfile
	want.Instructions, reference = profileByStepping(t, m, nil, args...)
	roomy, cramped := translatingAs(t, m, eager), translatingAs(t, m, codecache.Limits{Code: 4 << 10, Reoptimize: 1})
	for _, attempt := range []struct {
		name string
		*Counter
		clock bool
	}{{"empty", roomy, false}, {"reoptimized", roomy, false}, {"clocked", roomy, true}, {"reseeded", roomy, false}, {"full", cramped, false}} {
		got := countAs(t, attempt, counter.Command{Profile: true, Clock: attempt.clock}, args...)
		if got.outcome != want {
			t.Errorf("%s cache:\n got %+v\nwant %+v", attempt.name, got.outcome, want)
		}
		checkFunctions(t, got.functions, reference.functions)
	}
	for name, c := range map[string]*Counter{"logged": roomy, "logged and full": cramped} {
		got := countAs(t, c, counter.Command{Stacks: true}, args...)
		if got.outcome != want {
			t.Errorf("%s cache:\n got %+v\nwant %+v", name, got.outcome, want)
		}
		checkSelfCosts(t, got.stacks, reference.functions)
	}
	if got := countAs(t, roomy, counter.Command{Heap: true}, args...); got.outcome != want {
		t.Errorf("following the heap:\n got %+v\nwant %+v", got.outcome, want)
	}
}
