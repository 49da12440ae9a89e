package watch

import (
	"math/rand/v2"
	"slices"
	"testing"

	"tracker/measure"
)

// watched returns the order in which a watch visits commits of these costs. A cost of 0 does not build.
func watched(costs []int64) (order []int) {
	visits := make([]*visit, len(costs))
	for next := watchOrder(visits, false, 8); len(next) > 0; next = watchOrder(visits, next[0] == len(costs)-1, 8) {
		order, visits[next[0]] = append(order, next[0]), visitOf(costs[next[0]])
	}
	return order
}

func visitOf(cost int64) *visit {
	if cost == 0 {
		return new(visit)
	}
	return &visit{[]measure.Point{{Sums: measure.Sums{cost}}}}
}

func TestWatchFindsAStepBeforeItFillsIn(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		costs, step := slices.Repeat([]int64{100_000}, 64), 1+random.IntN(63)
		for i := step; i < len(costs); i++ {
			costs[i] = 101_000
		}
		broken := 1 + random.IntN(62)
		if broken != step && broken != step-1 {
			costs[broken] = 0
		}
		order := watched(costs)
		if order[0] != 63 || order[1] != 0 || max(slices.Index(order, step), slices.Index(order, step-1)) > 12 {
			t.Fatalf("with a step at %d and a failed build at %d, the order is %v", step, broken, order)
		}
		slices.Sort(order)
		if len(order) != len(costs) || len(slices.Compact(order)) != len(costs) {
			t.Fatalf("not every commit is visited once: %v", order)
		}
	}
}

func TestWatchTakesTheGapThatDiffersMost(t *testing.T) {
	visits := []*visit{visitOf(1000), nil, nil, nil, visitOf(1010), nil, visitOf(1100), nil, nil, nil, nil, nil, visitOf(1100), nil}
	if order := watchOrder(visits, false, 4); !slices.Equal(order, []int{13, 5, 2, 9}) {
		t.Errorf("the order is %v", order)
	}
	if order := watchOrder(visits, true, 2); !slices.Equal(order, []int{5, 13}) {
		t.Errorf("after the newest had a turn, the order is %v", order)
	}
}
