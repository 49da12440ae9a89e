package cluster

import (
	"context"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"tracker/pipeline/toolchain/llvmtest"
)

var (
	trackerPath = flag.String("tracker", "../../build/tracker", "the tracker executable")
	corpusName  = flag.String("corpus", "starter", "a folder of bitcode, as an absolute path")
	from        = flag.String("from", "llvm-19", "the old side")
	to          = flag.String("to", "llvm-22", "the new side")
)

// With these variables set, the test binary is a worker whose jobs only sleep.
const (
	sleepersURL  = "TRACKER_TEST_SLEEPERS_URL"
	sleepersData = "TRACKER_TEST_SLEEPERS_DATA"

	nap = 250 * time.Millisecond
)

func TestMain(m *testing.M) {
	if url := os.Getenv(sleepersURL); url != "" {
		s := &site{url: url, patience: DefaultHeartbeatTimeout}
		w := &Worker{Dir: os.Getenv(sleepersData), Jobs: 1, Note: s.Note, NewCounter: sleeper{nap: nap}.itself}
		panic(w.Serve(context.Background(), s.access()))
	}
	os.Exit(m.Run())
}

func startBeside(b *testing.B, cmd *exec.Cmd) {
	llvmtest.Must(b, cmd.Start())
	b.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait()
	})
}

// BenchmarkSleepers compares 64 worker processes with one, on tasks that only sleep.
func BenchmarkSleepers(b *testing.B) {
	const many, tasksEach = 64, 40
	s, data := newSite(b), b.TempDir()
	s.patience = DefaultHeartbeatTimeout
	c, started := s.coordinator(), 0
	throughput := func(workers int) float64 {
		for ; started < workers; started++ {
			cmd := exec.Command("/proc/self/exe")
			cmd.Env = append(os.Environ(), sleepersURL+"="+s.url, sleepersData+"="+data)
			startBeside(b, cmd)
		}
		llvmtest.Await(b, "the workers", func() bool { return c.workers.serving(c.workers.self.taskQueue()) == workers })
		start := time.Now()
		s.execute(c, s.batch(0, workers*tasksEach), 0)
		return float64(workers*tasksEach) / time.Since(start).Seconds()
	}
	one := throughput(1)
	all := throughput(many)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(all, "tasks/sec")
	b.ReportMetric(all/one, "x-one-worker")
}

// BenchmarkTwoWorkers compares two workers of one job each with a local run of
// two jobs. Every data folder is new, so the time includes all the transfers.
func BenchmarkTwoWorkers(b *testing.B) {
	tracker, err := filepath.Abs(*trackerPath)
	llvmtest.Must(b, err)
	timed := func(args ...string) float64 {
		start := time.Now()
		llvmtest.Run(b, "", append([]string{tracker, "run", "--from", *from, "--to", *to, "--corpus", *corpusName, "--data", b.TempDir()}, args...)...)
		return time.Since(start).Seconds()
	}
	local := timed("--jobs=2")

	free, err := net.Listen("tcp", "127.0.0.1:0")
	llvmtest.Must(b, err)
	address, token := fmt.Sprint(free.Addr()), filepath.Join(b.TempDir(), "token")
	llvmtest.Must(b, free.Close())
	llvmtest.Must(b, MakeToken(token))
	for range 2 {
		startBeside(b, exec.Command(tracker, "worker", "--jobs=1", "--cluster", address, "--token-file", token, "--data", b.TempDir()))
	}
	remote := timed("--listen", address, "--token-file", token)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(local, "local-sec")
	b.ReportMetric(remote, "workers-sec")
	b.ReportMetric(remote/local, "x-local")
}
