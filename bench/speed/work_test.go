package speed

import (
	"flag"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"tracker/counter"
	"tracker/counter/counters"
)

var (
	optName     = flag.String("opt", "opt-19", "the opt to run")
	oldOptName  = flag.String("old-opt", "opt-15", "the opt of an earlier release")
	nextOptName = flag.String("next-opt", "", "an opt that is built from the commit after -opt's; by default, a copy of that")
	clangName   = flag.String("clang", "clang-19", "the clang to run")
	corpusDir   = flag.String("corpus", "../../corpus/starter/bitcode", "a folder of .bc files")
	sourcesDir  = flag.String("sources", "../../corpus/starter/_sources", "a folder of .c and .cpp files, or of .rsp files that each name a source and its flags")
	sampleSize  = flag.Int("sample", 20, "about how many files, evenly spaced, cachegrind runs")
	trackerPath = flag.String("tracker", "../../build/tracker", "the tracker executable")
)

func check[T any](value T, err error) func(*testing.B) T {
	return func(b *testing.B) T {
		b.Helper()
		if err != nil {
			b.Fatal(err)
		}
		return value
	}
}

func filesIn(b *testing.B, dir string, extensions ...string) (files []string) {
	err := filepath.WalkDir(check(filepath.Abs(dir))(b), func(path string, _ fs.DirEntry, err error) error {
		if slices.Contains(extensions, filepath.Ext(path)) {
			files = append(files, path)
		}
		return err
	})
	if err != nil || len(files) == 0 {
		b.Fatalf("no %v files in %s: %v", extensions, dir, err)
	}
	return files
}

// A job is one command, which prints nothing that matters.
type job struct {
	args  []string
	stdin string // a file, or ""
}

func toolPath(b *testing.B, name string) string {
	return check(filepath.EvalSymlinks(check(exec.LookPath(name))(b)))(b)
}

// optJobs start opt as a run does: through its loader, with the file as stdin.
func optJobs(b *testing.B, opt string, files []string) (jobs []job) {
	const loader = "/lib64/ld-linux-x86-64.so.2"
	args := []string{loader, toolPath(b, opt), "-passes=default<O3>", "-disable-verify"}
	for _, file := range files {
		jobs = append(jobs, job{args, file})
	}
	return jobs
}

func corpusJobs(b *testing.B, opt string) []job {
	return optJobs(b, opt, filesIn(b, *corpusDir, ".bc"))
}

func clangJobs(b *testing.B, flags ...string) (jobs []job) {
	clang := check(exec.LookPath(*clangName))(b)
	for _, file := range filesIn(b, *sourcesDir, ".c", ".cpp", ".rsp") {
		input := []string{"-I", filepath.Join(*sourcesDir, "include"), file}
		switch filepath.Ext(file) {
		case ".rsp":
			input = []string{"@" + file}
		case ".cpp":
			input = append(input, "-std=c++17")
		}
		jobs = append(jobs, job{args: slices.Concat([]string{clang, "-c", "-o", "-"}, input, flags)})
	}
	return jobs
}

// smallJobs is opt on one short function, a hundred times.
func smallJobs(b *testing.B) []job {
	file := filepath.Join(b.TempDir(), "small.ll")
	if err := os.WriteFile(file, []byte("define i32 @twice(i32 %x) {\n  %y = add i32 %x, %x\n  ret i32 %y\n}\n"), 0o600); err != nil {
		b.Fatal(err)
	}
	return optJobs(b, *optName, slices.Repeat([]string{file}, 100))
}

// withStdin gives run the job's stdin, which may be nil.
func (j job) withStdin(run func(*os.File) error) error {
	if j.stdin == "" {
		return run(nil)
	}
	stdin, err := os.Open(j.stdin)
	if err != nil {
		return err
	}
	defer stdin.Close()
	return run(stdin)
}

// run runs the job natively, and returns its CPU time.
func (j job) run() (cpu time.Duration, err error) {
	cmd := exec.Command(j.args[0], j.args[1:]...)
	cmd.Env = []string{}
	err = j.withStdin(func(stdin *os.File) error {
		if stdin != nil {
			cmd.Stdin = stdin
		}
		return cmd.Run()
	})
	if err != nil {
		return 0, err
	}
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), nil
}

func timed(b *testing.B, run func() error) time.Duration {
	b.Helper()
	start := time.Now()
	if err := run(); err != nil {
		b.Fatal(err)
	}
	return time.Since(start)
}

func (j job) native(b *testing.B) time.Duration {
	return timed(b, func() error {
		_, err := j.run()
		return err
	})
}

// count takes a profile, as a run does.
func (j job) count(b *testing.B, c counter.Counter) error {
	return j.countAs(b, c, counter.Command{Profile: true})
}

func (j job) countAs(b *testing.B, c counter.Counter, cmd counter.Command) error {
	cmd.Path, cmd.Args, cmd.Dir, cmd.Isolated, cmd.Tool = j.args[0], j.args, os.TempDir(), true, "tool"
	return j.withStdin(func(stdin *os.File) error {
		cmd.Stdin = stdin
		result, err := c.Count(b.Context(), cmd)
		if err == nil && result.ExitCode != 0 {
			b.Errorf("%v ended with %+v", j, result)
		}
		return err
	})
}

func (j job) counted(b *testing.B, c counter.Counter) time.Duration {
	return timed(b, func() error { return j.count(b, c) })
}

// cold gives a counter that has translated nothing.
func cold(b *testing.B, name string) counter.Counter {
	c := check(counters.New(name))(b)
	b.Cleanup(func() { c.Flush() })
	return c
}

func report(b *testing.B, native, translate time.Duration) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(native.Seconds(), "native-sec")
	b.ReportMetric(translate.Seconds(), "translate-sec")
	b.ReportMetric(translate.Seconds()/native.Seconds(), "x-native")
}
