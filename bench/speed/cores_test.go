package speed

import (
	"context"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"tracker/bench"
	"tracker/corpus"
	"tracker/counter"
	"tracker/counter/counters"
	"tracker/counter/native"
	"tracker/measure"
	"tracker/pipeline"
	"tracker/pipeline/toolchain"
	"tracker/pipeline/toolchain/llvmtest"
	"tracker/reports/console"
	"tracker/store"
)

// sleepingLLC sleeps for as long as its file says, and prints one of the file's two words. The real llc does all else.
const sleepingLLC = `#include <stdio.h>
#include <string.h>
#include <unistd.h>
int main(int argc, char **argv) {
  FILE *file = fopen(argv[argc - 1], "r");
  char outputs[2][16];
  int microseconds, side = 0;
  if (!file || fscanf(file, "; %d %15s %15s", &microseconds, outputs[0], outputs[1]) != 3) return execv(REAL, argv);
  for (int i = 1; i < argc; i++) side |= !strcmp(argv[i], NEW);
  usleep(microseconds);
  return puts(outputs[side]) < 0;
}`

const newSideFlag = "-enable-misched=true"

// A sleepyFile is what a file pretends to cost on the old and the new side.
type sleepyFile struct {
	sleep              time.Duration
	instructions, peak [2]uint64
}

// likeCTMark draws files whose costs are spread as those of CTMark under opt -O3: most are small, one is a sixth of
// the total and one a fifteenth. Sizes tell costs only roughly. The new side changes counts, peaks and outputs.
func likeCTMark() (*corpus.Corpus, map[string]sleepyFile) {
	const files, perSecond, startUp = 632, 3e9, 50 * time.Millisecond
	random := rand.New(rand.NewPCG(1, 1))
	var costs []float64
	var rest float64
	for range files - 2 {
		cost := 0.2e9 * math.Exp(1.3*random.NormFloat64())
		costs, rest = append(costs, cost), rest+cost
	}
	total := rest / (1 - 1.0/6 - 1.0/15)
	c, byName := &corpus.Corpus{Name: "sleepers"}, map[string]sleepyFile{}
	for i, cost := range append(costs, total/6, total/15) {
		f := sleepyFile{
			sleep:        startUp + time.Duration(cost/perSecond*float64(time.Second)),
			instructions: [2]uint64{uint64(cost), uint64(cost * (1 + 0.02*random.Float64()))},
			peak:         [2]uint64{100e6, uint64(100e6 * (1 + 0.1*random.Float64()))},
		}
		name, output := fmt.Sprint(i, ".ll"), []string{"old", "old", "new"}[random.IntN(3)]
		file := corpus.InMemory(fmt.Sprint("b", i/64), name, fmt.Sprintln(";", f.sleep.Microseconds(), "old", output))
		file.Base, file.Size = name, int64(cost/1e4*math.Exp(0.5*random.NormFloat64()))
		c.Files, byName[name] = append(c.Files, file), f
	}
	return c, byName
}

// A pretendCounter runs a command natively, and gives the count that its file pretends to have.
type pretendCounter struct {
	counter.Counter
	files map[string]sleepyFile
}

func (c pretendCounter) Count(ctx context.Context, cmd counter.Command) (counter.Result, error) {
	sample, err := native.Run(ctx, cmd)
	result, side := sample.Result, 0
	if slices.Contains(cmd.Args, newSideFlag) {
		side = 1
	}
	for _, arg := range cmd.Args {
		if f, is := c.files[arg]; is {
			result.Instructions, result.PeakMemory, result.Shifted = f.instructions[side], &f.peak[side], cmd.ShiftCode
			result.Functions = []measure.Function{{Symbol: measure.Symbol{Name: "main"}, Instructions: result.Instructions}}
		}
	}
	return result, err
}

// A sleepLedger adds up how long the tasks that it passes on have to sleep.
type sleepLedger struct {
	*bench.Local
	files map[string]sleepyFile

	mutex   sync.Mutex
	total   time.Duration
	longest map[bench.Kind]time.Duration
}

func (l *sleepLedger) Execute(ctx context.Context, batch bench.Batch, done func(bench.Task, bench.Outcome) error) error {
	return l.Local.Execute(ctx, batch, func(task bench.Task, outcome bench.Outcome) error {
		if m := outcome.Measurement; m.Status != measure.OK {
			return fmt.Errorf("%s %s: %s", batch.Kind, task.Input.Name, m.Message)
		}
		sleep := l.files[task.Input.Name].sleep
		if batch.Old != nil {
			sleep *= 2
		}
		l.mutex.Lock()
		l.total, l.longest[batch.Kind] = l.total+sleep, max(l.longest[batch.Kind], sleep)
		l.mutex.Unlock()
		return done(task, outcome)
	})
}

// chain is the longest that no number of jobs could shorten: the old side's counts choose the layout runs,
// and those choose the files to diagnose.
func (l *sleepLedger) chain(b *testing.B) time.Duration {
	var diagnostic time.Duration
	for _, kind := range []bench.Kind{bench.Tracing, bench.Examining, bench.ExaminingHeap, bench.CheckingOutput} {
		if l.longest[kind] == 0 || l.longest[bench.Recounting] == 0 {
			b.Fatalf("some kind of work was not done: %v", l.longest)
		}
		diagnostic = max(diagnostic, l.longest[kind])
	}
	return l.longest[bench.Counting] + l.longest[bench.Recounting] + diagnostic
}

// BenchmarkManyCores is a whole run with tools that only sleep, against the time that no order of its work could beat.
// With 32 jobs that is its longest chain, with 8 its share of the total, and with 16 the two are close.
func BenchmarkManyCores(b *testing.B) {
	llc := filepath.Join(b.TempDir(), "llc")
	real := llvmtest.WithTools(b, "llc").Tool("llc")
	llvmtest.Run(b, sleepingLLC, "cc", "-xc", "-", "-o", llc, fmt.Sprintf("-DREAL=%q", real), fmt.Sprintf("-DNEW=%q", newSideFlag))
	content, files := likeCTMark()
	for _, jobs := range []int{32, 16, 8} {
		b.Run(fmt.Sprint(jobs, "jobs"), func(b *testing.B) {
			data := check(store.Open(b.TempDir()))(b)
			defer data.Close()
			tools, c := &toolchain.Provider{Data: data}, pretendCounter{check(counters.New(counters.Names[0]))(b), files}
			ledger := &sleepLedger{Local: &bench.Local{Data: data, Toolchains: tools, Counter: c, Jobs: jobs},
				files: files, longest: map[bench.Kind]time.Duration{}}
			run := &bench.Bench{Data: data, Toolchains: tools, Counter: c, Executor: ledger, Jobs: jobs,
				Progress: console.NewProgress(io.Discard)}
			request := bench.Request{From: llc, To: llc, ToArgs: []string{newSideFlag}, Corpus: content,
				Pipelines: []pipeline.Pipeline{{Name: "llc", Tool: toolchain.LLC, AsIs: true}},
				Metric:    measure.Instructions, Explain: bench.ExplainMoved}
			took := timed(b, func() error { _, err := run.Run(b.Context(), request); return err })
			share, chain := ledger.total/time.Duration(jobs), ledger.chain(b)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(took.Seconds(), "run-sec")
			b.ReportMetric(share.Seconds(), "share-sec")
			b.ReportMetric(chain.Seconds(), "chain-sec")
			b.ReportMetric(float64(took)/float64(max(share, chain)), "x-bound")
		})
	}
}
