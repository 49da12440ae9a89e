package main

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// memoryGoal leaves room under 500 MB for what grows between two collections.
const memoryGoal = 430e6

// paceCollector has garbage collected sooner as the process nears memoryGoal, of which code caches and SQLite take
// a part that Go does not know. The limit moves after each collection, so the collector never runs without pause.
func paceCollector() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	samples := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"},
		{Name: "/memory/classes/total:bytes"},
		{Name: "/memory/classes/heap/released:bytes"},
	}
	metrics.Read(samples)
	live, ofGo := int64(samples[0].Value.Uint64()), int64(samples[1].Value.Uint64()-samples[2].Value.Uint64())
	debug.SetMemoryLimit(memoryLimit(live, max(residentMemory()-ofGo, 0)))
	// The next collection frees this object, which is too large to share a block with others.
	runtime.AddCleanup(new([32]byte), func(struct{}) { paceCollector() }, struct{}{})
}

func memoryLimit(live, outsideGo int64) int64 {
	const overhead = 40e6 // the runtime's own, and the least room for garbage
	return max(memoryGoal-outsideGo, live+live/4+overhead)
}

// residentMemory is 0 if it cannot be read.
func residentMemory() int64 {
	var size, resident int64
	statm, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(statm), &size, &resident)
	return resident * int64(os.Getpagesize())
}
