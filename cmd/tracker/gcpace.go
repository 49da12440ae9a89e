package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// heapBudget leaves room under 500 MB for the program's code, SQLite, and memory that is not yet given back.
const heapBudget = 330e6

// paceCollector keeps the heap from doubling between collections once that would pass heapBudget.
// Unlike a memory limit, it cannot make the collector run without pause when more than that is live.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(gcPercent(live[0].Value.Uint64()))
	// The next collection frees this object, which is too large to share a block with others.
	runtime.AddCleanup(new([32]byte), func(struct{}) { paceCollector() }, struct{}{})
}

func gcPercent(liveBytes uint64) int {
	const least, usual = 15, 100
	return int(min(max(100*(heapBudget/float64(liveBytes+1)-1), least), usual))
}
