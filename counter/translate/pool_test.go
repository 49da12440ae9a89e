//go:build linux && amd64

package translate

import (
	"testing"

	"tracker/counter"
	"tracker/counter/codecache"
)

func TestALargeCacheGivesWayOnlyOnce(t *testing.T) {
	program, c := compile(t, "known.s"), translating(t, eager)
	c.pool.largeCode = 0
	for i, caches := range []int{1, 1, 1, 2, 2, 2} {
		got := countAs(t, c, counter.Command{Tool: []string{"a", "b"}[i%2]}, program)
		if len(c.pool.caches) != caches || got.Instructions != 3011 {
			t.Errorf("%d caches and %d instructions after run %d", len(c.pool.caches), got.Instructions, i)
		}
	}
}

func TestACacheThatWasMadeAgainIsNotKeptForEver(t *testing.T) {
	program, c := compile(t, "known.s"), translating(t, eager)
	c.pool.largeCode = 0
	for _, tool := range []string{"a", "b", "a", "c", "d"} {
		countAs(t, c, counter.Command{Tool: tool}, program)
	}
	if len(c.pool.caches) != 1 {
		t.Errorf("%d caches are left", len(c.pool.caches))
	}
}

func TestADroppedCacheLeavesItsSeed(t *testing.T) {
	program, c := compile(t, "known.s"), translating(t, codecache.DefaultLimits)
	c.pool.largeCode = 0
	for _, cmd := range []counter.Command{{Tool: "a"}, {Tool: "b"}, {Tool: "a", Clock: true}} {
		countAs(t, c, cmd, program)
	}
	if len(c.pool.caches) != 1 || c.pool.caches[0].Generation() != 3011 {
		t.Errorf("there are %d caches, and the first is not seeded", len(c.pool.caches))
	}
}
