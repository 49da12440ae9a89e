//go:build linux && amd64

package heap_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	"tracker/counter"
	"tracker/counter/translate"
)

// compile runs g++ in testdata, and returns its output file.
func compile(t *testing.T, args ...string) string {
	t.Helper()
	output := filepath.Join(t.TempDir(), "program")
	cmd := exec.Command("g++", append([]string{"-O2", "-w", "-o", output}, args...)...)
	cmd.Dir = "testdata"
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", cmd.Args, err, out)
	}
	return output
}

func newCounter(t *testing.T) counter.Counter {
	c, err := translate.New()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Flush() })
	return c
}

func count(t *testing.T, c counter.Counter, cmd counter.Command, args ...string) counter.Result {
	t.Helper()
	cmd.Path, cmd.Args, cmd.Dir, cmd.Isolated = args[0], args, t.TempDir(), true
	result, err := c.Count(t.Context(), cmd)
	if err != nil || result.ExitCode != 0 {
		t.Fatalf("%v: exit code %d, %v", args, result.ExitCode, err)
	}
	return result
}

func TestEachRequestCountsOnce(t *testing.T) {
	requests := compile(t, "-c", "requests.cpp")
	for name, link := range map[string][]string{
		"libc":      nil,
		"static":    {"-static"},
		"linked in": {"allocator.cpp"},
		"library":   {compile(t, "-shared", "-fPIC", "-s", "allocator.cpp")},
		"no PLT":    {compile(t, "-shared", "-fPIC", "-fno-plt", "allocator.cpp")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			program, c := compile(t, append([]string{requests}, link...)...), newCounter(t)
			startUp := count(t, c, counter.Command{Profile: true}, program, "0").Allocations
			// The clocked cache is laid out from a profile, so calls and branches are on traces there.
			for _, cmd := range []counter.Command{{Profile: true}, {Profile: true, Clock: true}, {Profile: true, Layout: 1}} {
				got := count(t, c, cmd, program, "100").Allocations
				if startUp == nil || got == nil {
					t.Fatal("no allocator was found")
				}
				if want := *startUp + 3*100*15; *got != want || *startUp > 10 {
					t.Errorf("got %d allocations, want %d, with %d at start-up", *got, want, *startUp)
				}
			}
		})
	}
}

func TestNoAllocationsWithoutAKnownAllocator(t *testing.T) {
	stripped, c := compile(t, "-static", "-s", "requests.cpp"), newCounter(t)
	for _, args := range [][]string{{stripped, "1"}, {"/bin/sh", "-c", stripped + " 1"}} {
		if got := count(t, c, counter.Command{Profile: true}, args...).Allocations; got != nil {
			t.Errorf("%v: got %d allocations", args, *got)
		}
	}
	if got := count(t, c, counter.Command{}, "/bin/true").Allocations; got != nil {
		t.Errorf("got %d allocations without a profile", *got)
	}
}
