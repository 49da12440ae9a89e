package valgrind

import (
	"errors"
	"syscall"
	"testing"

	"tracker/counter"
	"tracker/counter/countertest"
)

func installed(t *testing.T) *Counter {
	c, err := New()
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func count(t *testing.T, script string) (counter.Result, error) {
	return installed(t).Count(t.Context(), counter.Command{Path: "/bin/sh", Args: []string{"sh", "-c", script}})
}

func TestCountsGrowWithWork(t *testing.T) {
	idle, err := count(t, "exit 3")
	if err != nil || idle.ExitCode != 3 || idle.Instructions < 50_000 {
		t.Fatalf("got %+v, %v", idle, err)
	}
	busy, err := count(t, "i=0; while [ $i -lt 1000 ]; do i=$((i+1)); done")
	if err != nil || busy.Instructions < idle.Instructions+1_000_000 {
		t.Errorf("got %+v, %v, and idle %+v", busy, err, idle)
	}
}

func TestFilesAreTheProgramsAndNotValgrinds(t *testing.T) {
	if listing, plain := countertest.ListFiles(t, installed(t), false); listing != plain {
		t.Errorf("counted %d with the list, and %d without", listing, plain)
	}
}

func TestACrashIsToldAsOne(t *testing.T) {
	if got, err := count(t, "kill -SEGV $$"); err != nil || got.Signal != syscall.SIGSEGV {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestProcessTreesAreRefused(t *testing.T) {
	for _, script := range []string{"(:); :", "exec /bin/true"} {
		got, err := count(t, script)
		refusal, ok := errors.AsType[*counter.Refusal](err)
		if !ok || refusal.Program != "/bin/sh" || refusal.Remedy == "" {
			t.Errorf("%s: got %+v, %v", script, got, err)
		}
	}
}
