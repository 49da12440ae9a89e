package web

import (
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	"tracker/measure"
	"tracker/pipeline/toolchain/llvmtest"
	"tracker/store"
)

var (
	commitCount = flag.Int("commits", 10_000, "how many commits BenchmarkServer generates; each takes about 0.7 MB")
	keptFolder  = flag.String("generated", "", "keep BenchmarkServer's data folder at this `path`, and reuse it")
)

// BenchmarkServer times each page while a run is writing. Before each cold
// request the history changes, so that the server must read it again.
//
//	go test ./reports/web -run - -bench Server -generated /var/tmp/history
//
// That generates 10,000 commits with 4 pipelines and 632 files, and keeps them for the next time.
// -commits 1000 makes a smaller history.
func BenchmarkServer(b *testing.B) {
	s, dir := story{*commitCount, 4, 10, 632, 200, 12_000}, *keptFolder
	if dir == "" {
		dir = b.TempDir()
	}
	if _, err := os.Stat(filepath.Join(dir, "tracker.db")); err != nil {
		s.generate(b, dir)
	}
	debug.FreeOSMemory()
	llvmtest.Must(b, os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)) // forgets the generator's peak

	run, home := must(store.Open(dir)), serve(b, dir)
	defer run.Close()
	defer keepWriting(b, run)()

	edits := 0
	for _, page := range [][2]string{{"index", "/"}, {"graphs", "/graphs"}, {"passes", "/passes"}, {"comparison", "/compare?to=slow"}} {
		for _, state := range []string{"cold", "warm"} {
			b.Run(page[0]+"/"+state, func(b *testing.B) {
				var size int64
				var slowest time.Duration
				before := cpuTime()
				for b.Loop() {
					edits++
					if state == "cold" {
						llvmtest.Must(b, run.SaveBranches([]store.Branch{{Name: "topic", Tip: hashOf(edits % s.commits)}}))
					}
					started := time.Now()
					response := must(http.Get(home + page[1]))
					size = must(io.Copy(io.Discard, response.Body))
					response.Body.Close()
					if response.StatusCode != http.StatusOK {
						b.Fatal(response.Status)
					}
					slowest = max(slowest, time.Since(started))
				}
				b.ReportMetric((cpuTime()-before).Seconds()*1e3/float64(b.N), "cpu-ms/op")
				b.ReportMetric(slowest.Seconds()*1e3, "slowest-ms")
				b.ReportMetric(float64(size)/1e6, "page-MB")
				b.ReportMetric(peakMegabytes(), "peak-MB")
			})
		}
	}
}

// keepWriting commits 50 measurements a second, which is what a run on many cores does.
func keepWriting(b *testing.B, run *store.Store) (stop func()) {
	var writing sync.WaitGroup
	stopped, tick := make(chan struct{}), time.Tick(20*time.Millisecond)
	writing.Go(func() {
		for file := 0; ; file++ {
			select {
			case <-stopped:
				return
			case <-tick:
			}
			m := measure.Measurement{Input: measure.Hash(fmt.Sprint(file)), Status: measure.OK, Instructions: new(int64(file))}
			if err := run.SaveMeasurement(keyOf(-1, 0), "program", "file", m); err != nil {
				b.Error(err)
			}
		}
	})
	return func() { close(stopped); writing.Wait() }
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // only a bad argument fails
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func peakMegabytes() float64 {
	kibibytes := regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(must(os.ReadFile("/proc/self/status")))[1]
	return must(strconv.ParseFloat(string(kibibytes), 64)) * 1024 / 1e6
}
