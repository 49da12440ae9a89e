//go:build linux && amd64

package translate

import (
	"fmt"
	"testing"

	"tracker/counter"
)

func TestLayoutsMoveDataAndShareCode(t *testing.T) {
	type places struct{ heap, stack, mapping, code uint64 }
	program, c := compile(t, "places.c"), translating(t, eager)
	placesIn := func(layout int) (p places) {
		o := countAs(t, c, counter.Command{Layout: layout}, program)
		if _, err := fmt.Sscan(o.output, &p.heap, &p.stack, &p.mapping, &p.code); err != nil {
			t.Fatalf("%+v: %v", o, err)
		}
		return p
	}
	var seen []places
	for _, layout := range []int{0, 1, 2, 3, -1} {
		p := placesIn(layout)
		if again := placesIn(layout); again != p || p.heap%16 != 0 || p.stack%16 != 0 {
			t.Errorf("layout %d: %x, then %x", layout, p, again)
		}
		for _, q := range seen {
			if (p.heap-q.heap)%pageSize == 0 || (p.stack-q.stack)%pageSize == 0 || p.mapping == q.mapping || p.code != q.code {
				t.Errorf("layout %d: %x is too like %x", layout, p, q)
			}
		}
		seen = append(seen, p)
	}
	if usual := seen[0]; usual.heap-heapBase > pageSize || len(c.pool.caches) != 1 {
		t.Errorf("the usual layout is %x, and there are %d caches", usual, len(c.pool.caches))
	}
}

func TestShiftedCodeDoesTheSameWork(t *testing.T) {
	// As after patchelf, a segment of data starts on the page after the zeroed data.
	const dataAfterZeros = "-Wl,--section-start=.bss=0x10000,--section-start=.late=0x15000"
	for _, flags := range [][]string{{"-pie", "-fPIE", dataAfterZeros}, {"-static-pie"}, {"-pie", "-fPIE", "-Wl,-z,noseparate-code"}} {
		program, c := compile(t, "shifted.c", flags...), translating(t, eager)
		ways := [][]string{{program}, {"/lib64/ld-linux-x86-64.so.2", program}}
		if flags[0] == "-static-pie" {
			ways = ways[:1]
		}
		for _, args := range ways {
			checkShifts(t, c, args)
		}
		if len(c.pool.images) != 1 {
			t.Errorf("%v: the pool has kept the images of %d layouts", flags, len(c.pool.images))
		}
	}
}

func checkShifts(t *testing.T, c *Counter, args []string) {
	usual := countAs(t, c, counter.Command{Profile: true}, args...)
	inPage := map[uint64]bool{}
	for layout := 1; layout <= 3; layout++ {
		o := countAs(t, c, counter.Command{Layout: layout, ShiftCode: true, Profile: true}, args...)
		var code, data, aligned, sum uint64
		if _, err := fmt.Sscan(o.output, &code, &data, &aligned, &sum); err != nil || aligned%64 != 0 || sum != 4950 {
			t.Fatalf("%v in layout %d: %+v: %v", args, layout, o.outcome, err)
		}
		if got, want := named(t, o.functions, "add"), named(t, usual.functions, "add"); got != want {
			t.Errorf("%v in layout %d: %+v, and usually %+v", args, layout, got, want)
		}
		inPage[code%pageSize], inPage[pageSize+data%pageSize] = true, true
	}
	if len(inPage) < 4 {
		t.Errorf("%v: code and data had only these offsets in their pages: %v", args, inPage)
	}
}

func TestShiftedCodeIsCountedExactly(t *testing.T) {
	program, cmd := compile(t, "shifted.c", "-static-pie"), counter.Command{Layout: 5, ShiftCode: true}
	got, want := countAs(t, translating(t, eager), cmd, program), countAs(t, stepping(t), cmd, program)
	if got.outcome != want.outcome {
		t.Errorf("translated: %+v; single-stepped: %+v", got.outcome, want.outcome)
	}
}

func TestResultSaysWhetherCodeWasShifted(t *testing.T) {
	for flag, want := range map[string]bool{"-static-pie": true, "-no-pie": false} {
		program := compile(t, "shifted.c", flag)
		cmd := counter.Command{Path: program, Args: []string{program}, Layout: 1, ShiftCode: true}
		result, err := translating(t, eager).Count(t.Context(), cmd)
		if err != nil || result.ExitCode != 0 || result.Shifted != want {
			t.Errorf("%s: %+v, %v", flag, result, err)
		}
	}
}
