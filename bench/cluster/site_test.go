package cluster

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"

	"tracker/bench"
	"tracker/corpus"
	"tracker/counter"
	"tracker/measure"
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
func (sleeper) Profiles() bool   { return true }
func (sleeper) Flush() error     { return nil }

func (s sleeper) Count(ctx context.Context, cmd counter.Command) (result counter.Result, err error) {
	sleep(ctx, s.nap)
	result.Instructions = uint64(cmd.Layout)
	for i := range s.functions {
		result.Functions = append(result.Functions, measure.Function{Symbol: measure.Symbol{Name: measure.Hash(fmt.Sprint(i))}})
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

func startServer(t testing.TB, withJetStream bool) (url string) {
	server, err := natsserver.NewServer(&natsserver.Options{
		Host: "127.0.0.1", Port: natsserver.RANDOM_PORT, JetStream: withJetStream, StoreDir: t.TempDir(), NoSigs: true, Authorization: siteSecret, AuthTimeout: 60,
	})
	llvmtest.Must(t, err)
	server.Start()
	t.Cleanup(server.Shutdown)
	if !server.ReadyForConnections(time.Minute) {
		t.Fatal("the server did not start")
	}
	return server.ClientURL()
}

func newSite(t testing.TB) *site {
	data, err := store.Open(t.TempDir())
	llvmtest.Must(t, err)
	t.Cleanup(func() { data.Close() })
	s := &site{TB: t, url: startServer(t, true), patience: 3 * time.Second, data: data}

	repo := llvmtest.NewRepo(t)
	llvmtest.Run(t, "", "sh", "-c", `cd "$0" && `+repo.Build, repo.Dir)
	p := &toolchain.Provider{Data: s.data}
	source, err := p.Resolve(t.Context(), repo.Dir+"/build")
	llvmtest.Must(t, err)
	s.tools, err = p.Get(t.Context(), source, toolchain.Needs{Tools: []toolchain.Tool{toolchain.Opt}})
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
	return Access{URL: s.url, Token: Token{new(siteSecret)}, HeartbeatTimeout: s.patience, Warn: s.Note}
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
	content := &corpus.Corpus{Name: "one", Files: []corpus.File{corpus.InMemory("only", "file.bc", "BC\xc0\xde")}}
	batch := bench.Batch{Kind: bench.Recounting, Plan: pipeline.Plan{Pipeline: pipeline.Pipeline{Tool: toolchain.Opt, Args: args}, Tools: s.tools, Corpus: content}}
	inputs, err := batch.Plan.Inputs(content)
	llvmtest.Must(s, err)
	for i := range n {
		batch.Tasks = append(batch.Tasks, bench.Task{Input: inputs[0], Timeout: time.Minute, Layout: first + i})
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
