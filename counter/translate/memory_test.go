//go:build linux && amd64

package translate

import (
	"fmt"
	"testing"

	"tracker/counter"
)

func peakPages(t *testing.T, c counter.Counter, cmd counter.Command, args ...string) int {
	t.Helper()
	peak := countAs(t, c, cmd, args...).peakMemory
	if peak == nil || *peak%pageSize != 0 {
		t.Fatalf("%q: the peak is %v", args, peak)
	}
	return int(*peak / pageSize)
}

func TestPeakMemoryIsExactToThePage(t *testing.T) {
	program, c := compile(t, "peaks.c", "-pthread", "-Wl,-z,now"), translating(t, eager)
	const few, more = 100, 601
	for times, scenarios := range [][]string{
		0: {"untouched", "read", "shared", "file-read"},
		1: {"kept", "sparse", "bss", "stack", "unmapped", "reused", "brk", "brk-shrunk", "dontneed", "free", "replaced",
			"protected", "mremap-shrunk", "huge", "file-written", "last-thread", "ended-by-thread", "child", "exec", "crash",
			"stairs", "written-by-counter", "written-by-child", "populated"},
		2: {"second", "mremap-grown", "mremap-over", "fork", "not-unmapped"},
		3: {"threads"},
	} {
		for _, scenario := range scenarios {
			peak := func(pages int) int { return peakPages(t, c, counter.Command{}, program, scenario, fmt.Sprint(pages)) }
			if got := peak(few+more) - peak(few); got != times*more {
				t.Errorf("%s: %d more pages raised the peak by %d, want %d", scenario, more, got, times*more)
			}
		}
	}
}

func TestPeakMemoryLeavesOutTheCounters(t *testing.T) {
	program, c := compile(t, "pages.s"), translating(t, eager)
	for _, c := range []*Counter{c, c.Stepper()} {
		if got := peakPages(t, c, counter.Command{}, program); got != 4 {
			t.Errorf("%s: %d pages, want 4", c.Name(), got)
		}
	}
}

func TestPeakMemoryIsTheSameInEveryKindOfRun(t *testing.T) {
	program, c := compile(t, "peaks.c", "-pthread"), translating(t, eager)
	want := peakPages(t, c, counter.Command{}, program, "fork", "100")
	for _, cmd := range []counter.Command{{}, {Profile: true, ListFiles: true}, {Clock: true}, {Stacks: true}} {
		if got := peakPages(t, c, cmd, program, "fork", "100"); got != want {
			t.Errorf("%+v: %d pages, and %d with an empty cache", cmd, got, want)
		}
	}
}

func TestALayoutAddsNoMemoryOfItsOwn(t *testing.T) {
	program, c := compile(t, "pages.s"), translating(t, eager)
	for layout := 1; layout <= 4; layout++ {
		if got := peakPages(t, c, counter.Command{Layout: layout}, program); got != 4 && got != 5 {
			t.Errorf("layout %d: %d pages, want 4, or 5 if the stack lies across two", layout, got)
		}
	}
}

func TestHugePagesAreForbiddenWhereTheyComeUnasked(t *testing.T) {
	program, c := compile(t, "peaks.c", "-pthread"), translating(t, eager)
	want := peakPages(t, c, counter.Command{}, program, "brk", "100")
	c.hugePagesUnasked = func() bool { return true }
	if got := peakPages(t, c, counter.Command{}, program, "brk", "100"); got != want {
		t.Errorf("%d pages, want %d", got, want)
	}
	if count(t, c, program, "no-huge-pages", "0").ExitCode != 1 {
		t.Error("the program may have huge pages")
	}
}

func TestPagesInSwapAreCounted(t *testing.T) {
	var counts pageCounts
	for _, entry := range []uint64{
		pagePresent | pageExclusive, pageSwapped, pagePresent,
		0, pagePresent | pageOfFile | pageExclusive, pageSwapped | pageOfFile, pageSwapped | pageGuard,
	} {
		counts.add(entry)
	}
	if want := (pageCounts{own: 2, shared: 1}); counts != want {
		t.Errorf("pagemap gives %+v, want %+v", counts, want)
	}
	const smaps = `400000000000-400000100000 rw-p 00000000 00:00 0 
Anonymous:             8 kB
Swap:                 16 kB
SwapPss:               8 kB
410000000000-410000100000 r--p 00000000 00:01 7                          /memfd:input (deleted)
Anonymous:             0 kB
Swap:                 32 kB
SwapPss:               0 kB
3c0000000000-3c0000001000 r-xp 00000000 00:00 0 
Anonymous:             4 kB
`
	if got, err := privateInSmaps(smaps, new(addressSpace).mayHavePrivatePages); got != 24<<10 || err != nil {
		t.Errorf("smaps gives %d bytes, %v", got, err)
	}
}
