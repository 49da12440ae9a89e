package speed

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"tracker/counter"
)

func sideBySide(b *testing.B, c counter.Counter, jobs []job) (translate time.Duration) {
	var native time.Duration
	jobs[0].native(b) // for the tool to be in the page cache
	for _, j := range jobs {
		native += j.native(b)
		translate += j.counted(b, c)
	}
	report(b, native, translate)
	b.ReportMetric(float64(len(jobs)), "files")
	return translate
}

func BenchmarkOptO3(b *testing.B) { sideBySide(b, cold(b, "translate"), corpusJobs(b, *optName)) }

const samples = 3

// sampleJobs are evenly spaced. On a large corpus, no two samples share a file.
func sampleJobs(b *testing.B, number int) (sample []job) {
	all := corpusJobs(b, *optName)
	size := min(*sampleSize, len(all))
	for i := range size {
		sample = append(sample, all[(i*samples+number)*len(all)/(size*samples)])
	}
	return sample
}

func BenchmarkOptO3Sample(b *testing.B) {
	for number := range samples {
		b.Run(fmt.Sprint(number+1), func(b *testing.B) {
			sample := sampleJobs(b, number)
			translate, valgrind := sideBySide(b, cold(b, "translate"), sample), cold(b, "valgrind")
			var cachegrind time.Duration
			for _, j := range sample {
				cachegrind += j.counted(b, valgrind)
			}
			b.ReportMetric(cachegrind.Seconds(), "cachegrind-sec")
			b.ReportMetric(cachegrind.Seconds()/translate.Seconds(), "x-faster-than-cachegrind")
		})
	}
}

// BenchmarkProfile gives what a profile adds to a count: from a cold start, and
// with all code translated and named.
func BenchmarkProfile(b *testing.B) {
	jobs, plain, profiling := sampleJobs(b, 0), cold(b, "translate"), cold(b, "translate")
	jobs[0].native(b) // for the tool to be in the page cache
	for _, state := range []string{"cold", "warm"} {
		var without, with time.Duration
		for _, j := range jobs {
			without += timed(b, func() error { return j.countAs(b, plain, counter.Command{}) })
			with += j.counted(b, profiling)
		}
		b.ReportMetric(with.Seconds()/without.Seconds(), "x-unprofiled-"+state)
	}
	b.ReportMetric(0, "ns/op")
}

// BenchmarkClock traces every pass after the ordinary runs, and includes the change of cache.
func BenchmarkClock(b *testing.B) {
	jobs, c := sampleJobs(b, 0), cold(b, "translate")
	for _, j := range jobs {
		j.counted(b, c)
	}
	var native, translate time.Duration
	for _, j := range jobs {
		j.args = slices.Concat(j.args, []string{"-time-trace", "-time-trace-granularity=0", "-time-trace-file=" + filepath.Join(b.TempDir(), "trace")})
		native += j.native(b)
		translate += timed(b, func() error { return j.countAs(b, c, counter.Command{Clock: true}) })
	}
	report(b, native, translate)
}

func BenchmarkClangO3(b *testing.B) { sideBySide(b, cold(b, "translate"), clangJobs(b, "-O3")) }

func BenchmarkClangO0g(b *testing.B) { sideBySide(b, cold(b, "translate"), clangJobs(b, "-O0", "-g")) }

func BenchmarkSmallFileWarm(b *testing.B) {
	c, jobs := cold(b, "translate"), smallJobs(b)
	jobs[0].counted(b, c)
	sideBySide(b, c, jobs)
}

// BenchmarkTwoJobs also runs natively, since two cores may not be worth two.
func BenchmarkTwoJobs(b *testing.B) {
	files := filesIn(b, *corpusDir, ".bc")
	size := func(file string) int64 { return check(os.Stat(file))(b).Size() }
	// As in a run, big files go first so that the jobs end together.
	slices.SortFunc(files, func(x, y string) int { return cmp.Compare(size(y), size(x)) })
	jobs := optJobs(b, *optName, files)
	inParallel := func(width int, run func(job) error) float64 {
		var group errgroup.Group
		group.SetLimit(width)
		return timed(b, func() error {
			for _, j := range jobs {
				group.Go(func() error { return run(j) })
			}
			return group.Wait()
		}).Seconds()
	}
	counted := func(width int) float64 {
		c := cold(b, "translate")
		return inParallel(width, func(j job) error { return j.count(b, c) })
	}
	native := func(j job) error {
		_, err := j.run()
		return err
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(counted(1)/counted(2), "translate-speedup")
	b.ReportMetric(inParallel(1, native)/inParallel(2, native), "native-speedup")
}
