package speed

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"

	"tracker/counter/ptrace"
)

func script(b *testing.B, jobs []job) {
	var lines []string
	for _, j := range jobs {
		lines = append(lines, shellquote.Join(j...))
	}
	file := filepath.Join(b.TempDir(), "script")
	if err := os.WriteFile(file, []byte(strings.Join(lines, "\n")), 0o600); err != nil {
		b.Fatal(err)
	}
	shell := job{"/bin/sh", "-e", file}
	report(b, shell.native(b), append(job{*trackerPath, "count", "--"}, shell...).native(b))
}

func BenchmarkCountScript(b *testing.B) { script(b, optJobs(b, filesIn(b, *corpusDir, ".bc"))) }

func BenchmarkCountScriptOfSmallFiles(b *testing.B) { script(b, smallJobs(b)) }

// BenchmarkRun is the whole command on a new data folder, with two sides that
// differ by a flag that changes nothing, and then the same command again.
func BenchmarkRun(b *testing.B) {
	opt := check(exec.LookPath(*optName))(b)
	run := func() *exec.Cmd {
		return exec.Command(*trackerPath, "run", "--from", opt, "--to", opt, "--to-arg=-inline-remark-attribute=false", "--corpus", *corpusDir)
	}
	b.Setenv("TRACKER_DATA", b.TempDir())
	var native time.Duration
	for _, j := range optJobs(b, filesIn(b, *corpusDir, ".bc")) {
		native += j.native(b)
	}
	var peak uint64
	first := timed(b, func() (err error) { peak, err = peakMemory(run()); return err })
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(native.Seconds(), "one-native-pass-sec")
	b.ReportMetric(first.Seconds(), "run-sec")
	b.ReportMetric(float64(peak)/1e6, "tracker-MB")
	b.ReportMetric(timed(b, run().Run).Seconds(), "again-sec")
}

// peakMemory watches the command's own process, apart from the tools that it starts.
func peakMemory(cmd *exec.Cmd) (peak uint64, err error) {
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	for {
		kib, err := ptrace.Thread(cmd.Process.Pid).Status("VmHWM", 10)
		if err != nil {
			return peak, cmd.Wait()
		}
		peak = kib << 10
		time.Sleep(50 * time.Millisecond)
	}
}
