//go:build linux && amd64

package translate

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	"tracker/counter"
	"tracker/counter/codecache"
	"tracker/counter/ptrace"
)

func TestKnownCount(t *testing.T) {
	program := compile(t, "known.s")
	for _, c := range []*Counter{translating(t, eager), stepping(t)} {
		if got := count(t, c, program).Instructions; got != 3011 {
			t.Errorf("%s counted %d, want 3011", c.Name(), got)
		}
	}
}

func TestProgramsCountAsSingleStepped(t *testing.T) {
	for _, build := range []string{
		"control.c -static", "control.c -static-pie", "control.c -no-pie", "control.c -pie -O0",
		"unwind.cpp -static-pie", "signals.c -static", "overflow.c -static",
		"processes.c -static", "threads.c -static", "memory.c -static", "returns.s",
	} {
		t.Run(build, func(t *testing.T) {
			t.Parallel()
			words := strings.Fields(build)
			checkExact(t, compile(t, words[0], words[1:]...))
		})
	}
}

func TestPluginsThatShareAnAddress(t *testing.T) {
	t.Parallel()
	short := compile(t, "plugin.c", "-shared", "-fPIC", "-DROUNDS=10")
	long := compile(t, "plugin.c", "-shared", "-fPIC", "-DROUNDS=99")
	aligned := compile(t, "plugin.c", "-shared", "-fPIC", "-DROUNDS=50", "-Wl,-z,max-page-size=0x200000,-z,noseparate-code")
	checkExact(t, compile(t, "plugins.c"), short, long, aligned, short)
}

func TestProgramsBehaveAsTheyDoNatively(t *testing.T) {
	for _, source := range []string{"unwind.cpp", "waits.c", "senders.c", "crowd.c"} {
		program := compile(t, source)
		if got, want := count(t, translating(t, eager), program).behaviour(), native(t, program); !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\n got %+v\nwant %+v", source, got, want)
		}
	}
}

func TestSignalsAtAnyInstruction(t *testing.T) {
	const perSignal = 4
	program, c := compile(t, "storm.s"), translating(t, eager)
	calm := count(t, translating(t, codecache.DefaultLimits), program)
	if calm.behaviour() != native(t, program) {
		t.Fatalf("without signals: %+v", calm)
	}
	for range 2 {
		stormy := count(t, c, program, "storm")
		signals := binary.LittleEndian.Uint64([]byte(stormy.output[8:]))
		if signals == 0 || stormy.output[:8] != calm.output[:8] || stormy.Instructions != calm.Instructions+perSignal*signals {
			t.Errorf("after %d signals: %+v, and without: %+v", signals, stormy, calm)
		}
	}
}

func TestFastTimersStarveNothing(t *testing.T) {
	program := compile(t, "timers.c", "-static")
	for _, kind := range []string{"interval", "posix", "both", "nested", "ignored", "threads"} {
		t.Run(kind, func(t *testing.T) {
			if got := count(t, translating(t, eager), program, kind); got.ExitCode != 0 || got.output != "done\n" {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestThreadsLoseNoCount(t *testing.T) {
	program, c := compile(t, "threads.c", "-static"), translating(t, eager)
	perThousand := count(t, c, program, "2000").Instructions - count(t, c, program, "1000").Instructions
	few, many := count(t, c, program, "10000000"), count(t, c, program, "20000000")
	if got := many.Instructions - few.Instructions; got != 10_000*perThousand || perThousand < 4*3000 {
		t.Errorf("a thousand rounds counted %d, and ten million %d", perThousand, got)
	}
}

func TestReplacedExecutable(t *testing.T) {
	program, c := compile(t, "known.s"), translating(t, eager)
	before := count(t, c, program).Instructions
	image, err := os.ReadFile(program)
	if err != nil {
		t.Fatal(err)
	}
	fewerRounds := strings.Replace(string(image), "\xbb\xe8\x03\x00\x00", "\xbb\xe7\x03\x00\x00", 1)
	if err := os.WriteFile(program, []byte(fewerRounds), 0); err != nil {
		t.Fatal(err)
	}
	if after := count(t, c, program).Instructions; after != before-3 {
		t.Errorf("one round fewer counted %d, after %d", after, before)
	}
}

func TestRerunsAgreeAcrossJobsOnOneCache(t *testing.T) {
	program, c := compile(t, "entropy.c"), translating(t, eager)
	outcomes := make([]outcome, 20)
	var jobs sync.WaitGroup
	for i := range outcomes {
		jobs.Go(func() {
			var err error
			if outcomes[i], err = tryCount(t, c, program); err != nil {
				t.Error(err)
			}
		})
	}
	jobs.Wait()
	for _, o := range outcomes {
		if o != outcomes[0] || o.ExitCode != 0 || !strings.Contains(o.output, "sse4.2=1 avx2=0 cache=524288") {
			t.Fatalf("got %+v\nand %+v", o, outcomes[0])
		}
	}
}

func TestRefusals(t *testing.T) {
	program, c := compile(t, "uncountable.c"), translating(t, eager)
	for _, test := range []struct {
		args   []string
		reason string
	}{
		{[]string{program, "jit"}, "written at run time"},
		{[]string{program, "double"}, "written at run time"},
		{[]string{program, "copy"}, "written at run time"},
		{[]string{program, "patch"}, "written at run time"},
		{[]string{program, "gs"}, "gs segment"},
		{[]string{program, "int"}, "32-bit system call"},
		{[]string{program, "rdrand"}, "rdrand"},
		{[]string{program, "fixed"}, "needs the addresses"},
		{[]string{"/bin/sh", "-c", program + " jit; true"}, "written at run time"},
		{[]string{compile(t, "exit32.s", "-m32")}, "32-bit program"},
	} {
		o, err := tryCount(t, c, test.args...)
		var refusal *counter.Refusal
		if !errors.As(err, &refusal) || !strings.Contains(refusal.Reason, test.reason) || o.Instructions != 0 {
			t.Errorf("%v: got %+v, %v; want a refusal for %q", test.args, o, err, test.reason)
			continue
		}
		culprit, process := test.args[0], 1
		if culprit == "/bin/sh" {
			culprit, process = program, 2
		}
		culprit = must(filepath.EvalSymlinks(culprit))
		if refusal.Program != culprit || refusal.Process != process || refusal.Remedy == "" {
			t.Errorf("%v: got %#v", test.args, refusal)
		}
	}
}

// A killer ends a program while it waits for more code.
type killer struct{ *translator }

func (k killer) handleStop(t *task, stop ptrace.Stop, signal ptrace.SignalInfo) (bool, error) {
	if stop.Kind == ptrace.Seccomp && t.space.cache.Trapped(t.regs.Rip) {
		if err := unix.Kill(int(t.Thread), unix.SIGKILL); err != nil {
			return false, err
		}
	}
	return k.translator.handleStop(t, stop, signal)
}

func TestKilledInATrap(t *testing.T) {
	c := translating(t, eager)
	c.newEngine = func(p *pool) engine { return killer{&translator{pool: p}} }
	if got := countAs(t, c, counter.Command{Profile: true}, compile(t, "detour.s")); got.Instructions != 2 || got.Signal != unix.SIGKILL {
		t.Errorf("got %+v, want 2 instructions", got)
	}
}
