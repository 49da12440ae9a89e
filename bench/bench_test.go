package bench

import (
	"context"
	"errors"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"tracker/corpus"
	"tracker/counter"
	"tracker/counter/counters"
	"tracker/measure"
	"tracker/pipeline"
	"tracker/pipeline/toolchain"
	"tracker/pipeline/toolchain/llvmtest"
	"tracker/store"
)

// A faultyCounter ends every command in one way that is hard to bring about for real.
type faultyCounter struct {
	counter.Counter
	result counter.Result
	err    error
	calls  atomic.Int64
}

func (c *faultyCounter) Count(context.Context, counter.Command) (counter.Result, error) {
	c.calls.Add(1)
	return c.result, c.err
}

type silence struct{}

func (silence) Measuring(string, int, int64) func() { return func() {} }
func (silence) Measured(int64)                      {}

func setUp(t *testing.T, c *faultyCounter) (*Bench, Request) {
	data, err := store.Open(t.TempDir())
	llvmtest.Must(t, err)
	t.Cleanup(func() { data.Close() })
	c.Counter, err = counters.New("")
	llvmtest.Must(t, err)
	t.Cleanup(func() { c.Flush() })
	inputs, err := corpus.Load(llvmtest.Write(t, t.TempDir(), "f.ll", "define void @f() { ret void }"), data)
	llvmtest.Must(t, err)
	_, newest := llvmtest.Releases(t)
	tools := &toolchain.Provider{Data: data}
	local := &Local{Data: data, Toolchains: tools, Counter: c, Jobs: 2}
	return &Bench{Data: data, Toolchains: tools, Counter: c, Executor: local, Progress: silence{}},
		Request{From: newest.Name, To: newest.Name, Corpus: inputs, Pipelines: []pipeline.Pipeline{{Name: "dse", Tool: toolchain.Opt, Passes: "dse"}}}
}

func TestOnlyWhatWouldHappenAgainIsStored(t *testing.T) {
	for name, test := range map[string]struct {
		counter *faultyCounter
		status  measure.Status // none if the run must end
		stored  bool
	}{
		"crash":     {&faultyCounter{result: counter.Result{Instructions: 9, ExitCode: -1, Signal: syscall.SIGSEGV}}, measure.Crash, true},
		"failure":   {&faultyCounter{result: counter.Result{Instructions: 9, ExitCode: 1}}, measure.Error, true},
		"no output": {&faultyCounter{result: counter.Result{Instructions: 9}}, measure.Error, true},
		"refusal":   {&faultyCounter{err: &counter.Refusal{Reason: "it writes code"}}, measure.Error, true},
		"killed":    {&faultyCounter{result: counter.Result{ExitCode: -1, Signal: syscall.SIGKILL}}, measure.Crash, true},
		"ulimit":    {&faultyCounter{result: counter.Result{ExitCode: -1, Signal: syscall.SIGXCPU}}, measure.Crash, false},
		"no ptrace": {&faultyCounter{err: errors.New("ptrace is forbidden")}, "", false},
	} {
		t.Run(name, func(t *testing.T) {
			b, request := setUp(t, test.counter)
			results, err := b.Run(t.Context(), request)
			if test.status == "" {
				if !errors.Is(err, test.counter.err) {
					t.Errorf("the run ended with %v", err)
				}
			} else {
				llvmtest.Must(t, err)
				if m := results.Sides[1].Sets[0].ByInput[request.Corpus.Files[0].Hash]; m.Status != test.status || m.Instructions != nil {
					t.Errorf("got %+v, want %s and no count", m, test.status)
				}
			}
			if _, err := b.Load(t.Context(), request); (err == nil) != test.stored {
				t.Errorf("loading it again: %v", err)
			}
		})
	}
}

func TestATimeoutIsRepeatedOnlyUnderAHigherLimitOrOnRequest(t *testing.T) {
	c := &faultyCounter{}
	b, request := setUp(t, c)
	c.result.ExitCode = 1
	results, err := b.Run(t.Context(), request)
	llvmtest.Must(t, err)
	timedOut := measure.Measurement{Input: request.Corpus.Files[0].Hash, Status: measure.Timeout, Timeout: time.Hour, Method: measure.ByToolTime}
	// The counter now fails at once, and a failure is run twice.
	for _, step := range []struct {
		limit time.Duration
		retry bool
		calls int64
	}{{time.Hour, false, 0}, {time.Minute, false, 0}, {2 * time.Hour, false, 2}, {time.Hour, true, 2}} {
		llvmtest.Must(t, b.Data.SaveMeasurement(results.Sides[0].Sets[0].Key, "", "", timedOut))
		c.calls.Store(0)
		b.Timeout, b.RetryFailed = step.limit, step.retry
		if _, err := b.Run(t.Context(), request); err != nil || c.calls.Load() != step.calls {
			t.Errorf("%+v: %d calls, %v", step, c.calls.Load(), err)
		}
	}
}

// A tracelessCounter's commands succeed, but write no trace when they are asked for one.
type tracelessCounter struct{ counter.Counter }

func (c tracelessCounter) Count(ctx context.Context, cmd counter.Command) (counter.Result, error) {
	if cmd.Clock {
		return counter.Result{}, nil
	}
	return c.Counter.Count(ctx, cmd)
}

func TestACommitWithoutATraceHasNoSumsPerPass(t *testing.T) {
	c, repo := &faultyCounter{}, llvmtest.NewRepo(t)
	b, request := setUp(t, c)
	b.Counter, request.Each, request.Explain = tracelessCounter{c.Counter}, true, ExplainAll
	b.Toolchains = &toolchain.Provider{Data: b.Data, Repo: repo.Dir, BuildSettings: toolchain.BuildSettings{Build: repo.Build, Bin: "build/bin"},
		Building: func(string, string) func() { return func() {} }}
	b.Executor = &Local{Data: b.Data, Toolchains: b.Toolchains, Counter: b.Counter, Jobs: 2}
	source, err := b.Toolchains.Resolve(t.Context(), "base")
	llvmtest.Must(t, err)
	_, err = b.Measure(t.Context(), request, source)
	llvmtest.Must(t, err)
	if points, err := b.Data.Points(measure.Instructions.Name); len(points) != 1 || points[0].PassDetail != measure.NoPasses {
		t.Errorf("the points are %+v, %v", points, err)
	}
}
