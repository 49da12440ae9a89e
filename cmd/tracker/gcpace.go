package main

import (
	"fmt"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// memoryGoal leaves room under 500 MB for what grows between two looks.
const memoryGoal = 420e6

// paceCollector has garbage collected sooner as the process nears memoryGoal, of which code caches and SQLite take
// a part that Go does not know. The limit stays above what is live, so the collector never runs without pause.
func paceCollector() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	samples := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"},
		{Name: "/memory/classes/total:bytes"},
		{Name: "/memory/classes/heap/released:bytes"},
	}
	for range time.Tick(50 * time.Millisecond) {
		metrics.Read(samples)
		live, ofGo := int64(samples[0].Value.Uint64()), int64(samples[1].Value.Uint64()-samples[2].Value.Uint64())
		debug.SetMemoryLimit(memoryLimit(live, max(residentMemory()-ofGo, 0)))
	}
}

func memoryLimit(live, outsideGo int64) int64 {
	const overhead = 35e6 // the runtime's own, and the least room for garbage
	return max(memoryGoal-outsideGo, live+live/8+overhead)
}

// residentMemory is 0 if it cannot be read.
func residentMemory() int64 {
	var size, resident int64
	statm, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(statm), &size, &resident)
	return resident * int64(os.Getpagesize())
}
