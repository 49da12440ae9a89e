package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"

	"tracker/bench"
	"tracker/bench/counter"
	"tracker/corpus"
	"tracker/pipeline"
	"tracker/pipeline/toolchain"
	"tracker/pipeline/toolchain/llvmtest"
	"tracker/store"
)

// A sleeper is a counter that runs nothing, and gives a command's layout as its count.
type sleeper struct {
	nap       time.Duration
	functions int
}

func (sleeper) Name() string     { return "sleep" }
func (sleeper) Identity() string { return "sleep" }
func (sleeper) Explains() bool   { return true }
func (sleeper) Close() error     { return nil }

func (s sleeper) Count(ctx context.Context, cmd counter.Command) (result counter.Result, err error) {
	pause(ctx, s.nap)
	result.Instructions = uint64(cmd.Layout)
	for i := range s.functions {
		result.Functions = append(result.Functions, counter.Function{Symbol: counter.Symbol{Name: store.Key(fmt.Sprint(i))}})
	}
	return result, ctx.Err()
}

// A site is a server, and the data folder of its coordinators.
type site struct {
	testing.TB
	url      string
	patience time.Duration
	data     *store.Store
	tools    *toolchain.Toolchain

	lock sync.Mutex
	said strings.Builder
}

func newSite(t testing.TB) *site {
	nats, err := natsserver.NewServer(&natsserver.Options{
		Host: "127.0.0.1", Port: natsserver.RANDOM_PORT, JetStream: true, StoreDir: t.TempDir(), NoSigs: true, Authorization: siteSecret, AuthTimeout: 60,
	})
	llvmtest.Must(t, err)
	nats.Start()
	t.Cleanup(nats.Shutdown)
	if !nats.ReadyForConnections(time.Minute) {
		t.Fatal("the server did not start")
	}
	s := &site{TB: t, url: nats.ClientURL(), patience: 3 * time.Second}
	s.data, err = store.Open(t.TempDir())
	llvmtest.Must(t, err)
	t.Cleanup(func() { s.data.Close() })

	repo := llvmtest.NewRepo(t)
	llvmtest.Run(t, "", "sh", "-c", `cd "$0" && `+repo.Build, repo.Dir)
	p := &toolchain.Provider{Data: s.data, Needs: toolchain.Needs{Tools: []toolchain.Tool{toolchain.Opt}}}
	source, err := p.Resolve(t.Context(), repo.Dir+"/build")
	llvmtest.Must(t, err)
	s.tools, err = p.Get(t.Context(), source)
	llvmtest.Must(t, err)
	return s
}

const siteSecret = "secret"

func (s *site) Workers([]WorkerState) {}

func (s *site) Note(message string) {
	s.lock.Lock()
	defer s.lock.Unlock()
	fmt.Fprintln(&s.said, message)
}

func (s *site) hasSaid(words string) bool {
	s.lock.Lock()
	defer s.lock.Unlock()
	return strings.Contains(s.said.String(), words)
}

func (s *site) access() Access {
	return Access{URL: s.url, Token: Token{new(siteSecret)}, Patience: s.patience, Warn: s.Note}
}

func (s *site) coordinator() *Coordinator {
	c := &Coordinator{Data: s.data, Counter: sleeper{}, Display: s, WaitLimit: time.Minute}
	llvmtest.Must(s, c.Start(s.Context(), s.access()))
	s.Cleanup(func() { c.Close() })
	return c
}

func (s *site) worker(jobs int, newCounter func() (counter.Counter, error)) *Worker {
	w := &Worker{Dir: s.TempDir(), Jobs: jobs, Note: s.Note, NewCounter: newCounter}
	var serving sync.WaitGroup
	serving.Go(func() { _ = w.Serve(s.Context(), s.access()) })
	s.Cleanup(serving.Wait)
	return w
}

func (s sleeper) itself() (counter.Counter, error) { return s, nil }

// batch has a task for each of n layouts from first on. Its file only looks like bitcode.
func (s *site) batch(first, n int, args ...string) bench.Batch {
	content := &corpus.Corpus{Name: "one", Files: []corpus.File{corpus.InMemory("only", "file", "BC\xc0\xde")}}
	batch := bench.Batch{Kind: bench.Trying, Plan: pipeline.Plan{Pipeline: pipeline.Pipeline{Tool: toolchain.Opt, Args: args}, Tools: s.tools, Corpus: content}}
	inputs, err := batch.Plan.Inputs(content)
	llvmtest.Must(s, err)
	for i := range n {
		batch.Tasks = append(batch.Tasks, bench.Task{Input: inputs[0], Limit: time.Minute, Layout: first + i})
	}
	return batch
}

// execute fails unless each task gets its own outcome, once.
func (s *site) execute(c *Coordinator, batch bench.Batch, functions int) {
	var seen sync.Map
	err := c.Execute(s.Context(), batch, func(task bench.Task, outcome bench.Outcome) error {
		count := outcome.Measurement.Instructions
		if _, again := seen.LoadOrStore(task, true); again || count == nil || *count != int64(task.Layout) || len(outcome.Functions) != functions {
			return fmt.Errorf("layout %d gave %+v and %d functions (a repeat: %v)", task.Layout, outcome.Measurement, len(outcome.Functions), again)
		}
		return nil
	})
	for _, task := range batch.Tasks {
		if _, done := seen.Load(task); err != nil || !done {
			s.Errorf("layout %d is done: %v; the batch ended with %v", task.Layout, done, err)
			return
		}
	}
}

func TestTwoCoordinatorsShareWorkersAndLeaveNothingQueued(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.worker(2, sleeper{}.itself)
	s.worker(3, sleeper{}.itself)
	var runs sync.WaitGroup
	for _, first := range []int{0, 1000} {
		c, batch := s.coordinator(), s.batch(first, 600)
		runs.Go(func() { s.execute(c, batch, 0) })
	}
	runs.Wait()
	c := s.coordinator()
	for _, name := range []string{jobStream, resultStream} {
		llvmtest.Await(t, name+" to empty", func() bool {
			stream, err := c.js.Stream(t.Context(), name)
			return err == nil && stream.CachedInfo().State.Msgs == 0
		})
	}
}

func TestAResultLargerThanAMessageArrives(t *testing.T) {
	t.Parallel()
	s, functions := newSite(t), 40_000
	s.worker(1, sleeper{functions: functions}.itself)
	s.execute(s.coordinator(), s.batch(0, 1), functions)
}

func TestAWorkerKeepsOneCounterForAToolchain(t *testing.T) {
	t.Parallel()
	s, made := newSite(t), make(chan bool, 100)
	s.worker(2, func() (counter.Counter, error) {
		made <- true
		return sleeper{}, nil
	})
	c := s.coordinator()
	s.execute(c, s.batch(0, 10), 0)
	s.execute(c, s.batch(0, 10, "-other"), 0)
	if len(made) != 2 {
		t.Errorf("it made %d counters, want one for its identity and one for the work", len(made))
	}
}

func TestAnObjectWithTheWrongDigestIsRefusedAndSentAgain(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	c := s.coordinator()
	files, err := s.tools.Files(toolchain.Needs{Tools: []toolchain.Tool{toolchain.Opt}})
	llvmtest.Must(t, err)
	hash, err := s.data.HashFile(files[0])
	llvmtest.Must(t, err)

	target := t.TempDir() + "/opt"
	llvmtest.Must(t, c.depot.put(t.Context(), hash, strings.NewReader("other content")))
	if err := c.depot.Get(t.Context(), hash, target); !strings.Contains(fmt.Sprint(err), "wrong digest") {
		t.Errorf("Get gave %v", err)
	}
	if _, err := os.Stat(target); err == nil {
		t.Error("the refused file was left")
	}
	if _, err := c.depot.detach(t.Context(), result{Hash: hash, Body: []byte{0}}); !strings.Contains(fmt.Sprint(err), "wrong digest") {
		t.Errorf("a result with another body gave %v", err)
	}

	llvmtest.Must(t, c.depot.put(t.Context(), hash, strings.NewReader("other content")))
	w := s.worker(1, sleeper{}.itself)
	s.execute(c, s.batch(0, 3), 0)
	if !s.hasSaid("wrong digest") || exec.Command("cmp", files[0], w.Dir+"/files/"+hash).Run() != nil {
		t.Error("the worker did not refuse the object, and then get the true one")
	}
}

type brokenCounter struct{ sleeper }

func (brokenCounter) Count(context.Context, counter.Command) (counter.Result, error) {
	return counter.Result{}, errors.New("no space left")
}

func TestAFaultyWorkerEndsARunOnlyIfNoOtherDoesTheJob(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	c := s.coordinator()
	s.worker(4, func() (counter.Counter, error) { return brokenCounter{}, nil })
	if err := c.Execute(t.Context(), s.batch(0, 1), nil); !strings.Contains(fmt.Sprint(err), ": no space left") {
		t.Errorf("got %v", err)
	}
	s.worker(1, sleeper{nap: 50 * time.Millisecond}.itself)
	s.execute(c, s.batch(0, 80), 0)
}

func TestAFileThatArgumentsNameMustBeTheSameOnTheWorker(t *testing.T) {
	t.Parallel()
	s, dir := newSite(t), t.TempDir()
	c, batch := s.coordinator(), s.batch(0, 1, "-profile="+llvmtest.Write(t, dir, "profile", "the coordinator's"))
	ended := make(chan error)
	go func() { ended <- c.Execute(t.Context(), batch, nil) }()
	llvmtest.Await(t, "the job to be queued", func() bool {
		stream, err := c.js.Stream(t.Context(), jobStream)
		return err == nil && stream.CachedInfo().State.Msgs > 0
	})
	llvmtest.Write(t, dir, "profile", "the worker's")
	s.worker(1, sleeper{}.itself)
	if err := <-ended; !strings.Contains(fmt.Sprint(err), "copy it to that path") {
		t.Errorf("got %v", err)
	}
}
