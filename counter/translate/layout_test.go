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
