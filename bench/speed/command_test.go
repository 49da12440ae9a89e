package speed

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"
	"golang.org/x/sync/errgroup"
)

func script(b *testing.B, jobs []job) {
	var lines []string
	for _, j := range jobs {
		lines = append(lines, shellquote.Join(j.args...)+" <"+shellquote.Join(j.stdin))
	}
	file := filepath.Join(b.TempDir(), "script")
	if err := os.WriteFile(file, []byte(strings.Join(lines, "\n")), 0o600); err != nil {
		b.Fatal(err)
	}
	shell := []string{"/bin/sh", "-e", file}
	counted := append([]string{*trackerPath, "count", "--"}, shell...)
	report(b, job{args: shell}.native(b), job{args: counted}.native(b))
}

func BenchmarkCountScript(b *testing.B) { script(b, corpusJobs(b, *optName)) }

func BenchmarkCountScriptOfSmallFiles(b *testing.B) { script(b, smallJobs(b)) }

// nativePass is the CPU time of an opt on the whole corpus, with as many jobs as a run has.
func nativePass(b *testing.B, opt string) time.Duration {
	var total atomic.Int64
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for _, j := range corpusJobs(b, opt) {
		group.Go(func() error {
			cpu, err := j.run()
			total.Add(int64(cpu))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		b.Fatal(err)
	}
	return time.Duration(total.Load())
}

// runBeside times tracker run in a workspace, beside the CPU time of the same compiles.
func runBeside(w *workspace, prefix string, native time.Duration, args ...string) {
	args = append(args, "--corpus", check(filepath.Abs(*corpusDir))(w.B))
	p := w.start(`exec "$TRACKER" run ` + shellquote.Join(args...))
	p.wait(0)
	w.ReportMetric(0, "ns/op")
	w.ReportMetric(native.Seconds(), prefix+"native-cpu-sec")
	w.ReportMetric(p.cpu().Seconds()/native.Seconds(), prefix+"x-native")
	p.report(prefix)
}

// BenchmarkRunReleases is the whole command between two releases, in a new data folder.
func BenchmarkRunReleases(b *testing.B) {
	old, next := toolPath(b, *oldOptName), toolPath(b, *optName)
	for _, depth := range []string{"moved", "none"} {
		b.Run(depth, func(b *testing.B) {
			native := nativePass(b, old) + nativePass(b, next)
			runBeside(newWorkspace(b), "", native, "--from", old, "--to", next, "--explain", depth)
		})
	}
}

// BenchmarkRunNeighbours is the whole command between two builds that are nearly the same, in a new data folder.
// Then a third is compared with the baseline, which is now stored.
func BenchmarkRunNeighbours(b *testing.B) {
	w, old := newWorkspace(b), toolPath(b, *optName)
	next := toolPath(b, cmp.Or(*nextOptName, *optName))
	oldPass, nextPass := nativePass(b, old), nativePass(b, next)
	runBeside(w, "", oldPass+nextPass, "--from", old, "--to", rebuilt(b, next, "second"))
	runBeside(w, "stored-", nextPass, "--from", old, "--to", rebuilt(b, next, "third"))
}

// rebuilt returns a copy of a tool that has another fingerprint, and finds the same libraries.
func rebuilt(b *testing.B, tool, mark string) string {
	root := b.TempDir()
	copied := filepath.Join(root, "bin", filepath.Base(tool))
	err := errors.Join(
		os.Mkdir(filepath.Dir(copied), 0o700),
		os.Symlink(filepath.Join(filepath.Dir(tool), "../lib"), filepath.Join(root, "lib")),
		os.WriteFile(copied, append(check(os.ReadFile(tool))(b), mark...), 0o700))
	if err != nil {
		b.Fatal(err)
	}
	return copied
}
