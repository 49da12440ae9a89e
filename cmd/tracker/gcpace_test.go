package main

import "testing"

func TestTheHeapMayDoubleOnlyWithinItsBudget(t *testing.T) {
	for live, want := range map[uint64]int{0: 100, heapBudget / 2: 99, heapBudget * 2 / 3: 49, 10 * heapBudget: 15} {
		if got := gcPercent(live); got < want || got > want+1 {
			t.Errorf("with %d bytes live it may grow by %d%%, want %d%%", live, got, want)
		}
	}
}
