//go:build linux && amd64

package translate

import (
	"strings"
	"testing"

	"tracker/counter"
	"tracker/counter/codecache"
)

var clocked = counter.Command{Clock: true}

func TestClocksShowWhatTheStepperCounts(t *testing.T) {
	t.Parallel()
	program := compile(t, "clocks.c", "-static")
	want := countAs(t, stepping(t), clocked, program, "10").outcome
	for _, line := range []string{"loop 24\nloop 24\nloop 24\n", "system 0 100, rest 0\n", "faults 1 1\n", ", loop 24\n"} {
		if !strings.Contains(want.output, line) {
			t.Errorf("%q is not in:\n%s", line, want.output)
		}
	}
	roomy, cramped, seeded := translating(t, eager), translating(t, codecache.Limits{Code: 4 << 10, Reoptimize: 1}), translating(t, eager)
	count(t, seeded, program, "10")
	for i, c := range []*Counter{roomy, roomy, cramped, seeded} {
		if got := countAs(t, c, clocked, program, "10").outcome; got != want {
			t.Errorf("attempt %d:\n got %+v\nwant %+v", i, got, want)
		}
	}
	if got := countAs(t, roomy, clocked, program, "30000000").output; strings.Count(got, "loop 60000004\n") != 7 {
		t.Errorf("over many seconds:\n%s", got)
	}
}

func TestClockUnderSignals(t *testing.T) {
	if got := countAs(t, translating(t, eager), clocked, compile(t, "ticking.s")); got.ExitCode != 0 {
		t.Errorf("got %+v", got)
	}
}
