package perf

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"tracker/counter"
	"tracker/counter/countertest"
)

// Page faults take the same path as hardware events, on machines that have none.
var faults = event{unix.PERF_TYPE_SOFTWARE, unix.PERF_COUNT_SW_PAGE_FAULTS}

func software(t *testing.T) *Counter {
	c, err := newFor(events{faults, {unix.PERF_TYPE_SOFTWARE, unix.PERF_COUNT_SW_TASK_CLOCK}, faults, faults})
	// Debian and Ubuntu forbid even these events to ordinary users, and no package fixes that.
	if err == errForbidden && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func count(t *testing.T, script string) (counter.Result, string) {
	c := software(t)
	out, err := os.Create(filepath.Join(t.TempDir(), "output"))
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()
	result, err := c.Count(t.Context(), counter.Command{Path: "/bin/sh", Args: []string{"sh", "-c", script}, Stdout: out})
	if err != nil {
		t.Fatal(err)
	}
	output, _ := os.ReadFile(out.Name())
	return result, string(output)
}

func TestEventsCoverTheWholeTree(t *testing.T) {
	alone, _ := count(t, "exit 4")
	family, _ := count(t, "for i in 1 2 3 4 5 6 7 8; do /bin/sh -c :; done")
	if alone.ExitCode != 4 || alone.Instructions == 0 || family.Instructions < 5*alone.Instructions {
		t.Errorf("one shell: %+v; nine: %+v", alone, family)
	}
	if h := family.Hardware; h.Branches != family.Instructions || h.BranchMisses != family.Instructions || h.Cycles <= h.Branches {
		t.Errorf("the events are mixed up: %+v, %+v", family, h)
	}
}

// Page faults vary from run to run, so the counts are not compared.
func TestFiles(t *testing.T) { countertest.ListFiles(t, software(t), true) }

func TestAddressesRepeat(t *testing.T) {
	_, first := count(t, "grep stack /proc/self/maps")
	if _, second := count(t, "grep stack /proc/self/maps"); first == "" || first != second {
		t.Errorf("got %q, then %q", first, second)
	}
}

func TestPartialCountsAreRefused(t *testing.T) {
	for _, r := range []reading{{100, 10, 9}, {0, 10, 0}, {}} {
		if value, err := r.value(); err == nil {
			t.Errorf("%+v gave %d", r, value)
		}
	}
}

func TestCPULists(t *testing.T) {
	if set := parseCPUs("0-3,12\n"); set.Count() != 5 || !set.IsSet(3) || !set.IsSet(12) {
		t.Errorf("got %v", set)
	}
}
