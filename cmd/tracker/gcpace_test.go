package main

import "testing"

func TestTheMemoryLimitLeavesRoomForWhatIsLive(t *testing.T) {
	if got := memoryLimit(10e6, 100e6); got != memoryGoal-100e6 {
		t.Errorf("beside 100 MB of code caches, Go may have %d bytes", got)
	}
	for _, live := range []int64{0, memoryGoal, 10 * memoryGoal} {
		if got := memoryLimit(live, 2*memoryGoal); got <= live+live/10 {
			t.Errorf("with %d bytes live, Go may have only %d", live, got)
		}
	}
}
