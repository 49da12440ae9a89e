package bench

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"tracker/bench/queue"
	"tracker/corpus"
	"tracker/measure"
	"tracker/pipeline"
	"tracker/pipeline/toolchain"
	"tracker/pipeline/toolchain/llvmtest"
)

// A meetingExecutor holds back some builds and batches until others have begun.
type meetingExecutor struct {
	*fakeExecutor
	waitsFor map[string][]string // a build is its source's name, and a batch its kind and side
	begun    sync.Map
}

func (m *meetingExecutor) signal(name string) (begun chan struct{}, begin func()) {
	type entry struct {
		begun chan struct{}
		once  sync.Once
	}
	stored, _ := m.begun.LoadOrStore(name, &entry{begun: make(chan struct{})})
	e := stored.(*entry)
	return e.begun, func() { e.once.Do(func() { close(e.begun) }) }
}

func (m *meetingExecutor) meet(ctx context.Context, name string) error {
	_, begin := m.signal(name)
	begin()
	for _, other := range m.waitsFor[name] {
		begun, _ := m.signal(other)
		select {
		case <-begun:
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(2 * time.Minute):
			return errors.New(name + " did not overlap with " + other)
		}
	}
	return nil
}

func (m *meetingExecutor) Build(ctx context.Context, source toolchain.Source,
	needs toolchain.Needs) (*toolchain.Toolchain, error) {
	if err := m.meet(ctx, source.Name); err != nil {
		return nil, err
	}
	return m.fakeExecutor.Build(ctx, source, needs)
}

func (m *meetingExecutor) Execute(ctx context.Context, batch Batch, done func(Task, Outcome) error) error {
	if err := m.meet(ctx, string(batch.Kind)+" "+sideOf(batch)); err != nil {
		return err
	}
	return m.fakeExecutor.Execute(ctx, batch, done)
}

// onRevisions has a test compare a repository's base with a commit whose tag is next.
func (p *plannerTest) onRevisions(rounds string) *llvmtest.Repo {
	repo := llvmtest.NewRepo(p)
	repo.Commit("next", rounds)
	tools := p.bench.Toolchains
	tools.Repo, tools.BuildSettings = repo.Dir, toolchain.BuildSettings{Build: repo.Build, Bin: "build/bin"}
	tools.Building = func(string, string) func() { return func() {} }
	p.request.From, p.request.To = "base", "next"
	return repo
}

func TestWhatIsIndependentOverlaps(t *testing.T) {
	p := newPlannerTest(t)
	p.onRevisions("2")
	p.request.Explain = ExplainAll
	p.bench.Executor = &meetingExecutor{fakeExecutor: p.fakeExecutor, waitsFor: map[string][]string{
		"counting old": {"next", "counting new"},
		"counting new": {"recounting old"},
		"tracing new":  {"tracing old", "examining new", "examining old"},
		"tracing old":  {"tracing new"},
	}}
	p.expect(append(firstRun,
		"tracing new large,small", "tracing old large,small", "examining new large,small", "examining old large,small")...)
}

func TestAFailedBuildEndsTheCountsBesideIt(t *testing.T) {
	p := newPlannerTest(t)
	p.onRevisions("not a number")
	p.bench.Executor = &meetingExecutor{fakeExecutor: p.fakeExecutor, waitsFor: map[string][]string{"counting old": {"never"}}}
	if _, err := p.bench.Run(t.Context(), p.request); !isBuildFailure(err) || len(p.batches) > 0 {
		t.Errorf("the run ended with %v, after the batches %q", err, p.batches)
	}
}

func TestABuildThatTasksMayHaveKilledIsTriedAgainAlone(t *testing.T) {
	p := newPlannerTest(t)
	repo, tried := p.onRevisions("2"), t.TempDir()+"/tried"
	tools := p.bench.Toolchains
	tools.Build = "mkdir " + tried + " && echo 'Killed signal terminated program cc1' && exit 1; " + repo.Build
	local, builds := &p.fakeExecutor.Local, 0
	tools.Building = func(string, string) func() {
		builds++
		local.tasksStarted.Add(1)
		return func() { local.tasksEnded.Add(1) }
	}
	source, err := tools.Resolve(t.Context(), "base")
	llvmtest.Must(t, err)
	if _, err := local.Build(t.Context(), source, p.request.Needs()); err != nil || builds != 2 {
		t.Errorf("%d builds ended with %v", builds, err)
	}
}

func TestStoredCountsOrderTheNextOnes(t *testing.T) {
	p := newPlannerTest(t)
	p.answer = func(_ string, _ Batch, task Task) measure.Measurement {
		m := succeeded(time.Second)
		if task.Input.Name == "small" {
			*m.Instructions *= 2
		}
		return m
	}
	p.onRevisions("2")
	p.request.To, p.request.ToArgs = "base", p.request.FromArgs
	p.expect("counting old large,small", "recounting old small,large")
	// The other side has the counts, and then only an earlier toolchain does.
	p.request.ToArgs = []string{newFlag}
	p.expect("counting new small,large")
	p.request.From, p.request.To = "next", "next"
	p.expect("counting old small,large", "recounting old small,large", "counting new small,large")
}

func TestALinkWaitsForItsOwnObjectsOnly(t *testing.T) {
	pipelines, err := pipeline.Select([]string{"clang-ReleaseThinLTO"}, nil, nil)
	llvmtest.Must(t, err)
	c := &corpus.Corpus{Links: []corpus.Link{
		{Benchmark: "b", Name: "early", Hash: "early", Objects: []int{0, 1}},
		{Benchmark: "b", Name: "late", Hash: "late", Objects: []int{3}},
	}}
	for _, name := range []string{"a", "b", "slow", "slow"} {
		c.Files = append(c.Files, corpus.File{Benchmark: "b", Name: name, Source: &corpus.Source{Hash: name}})
	}
	batch := Batch{Kind: Counting, Plan: pipeline.Plan{Pipeline: pipelines[0], Tools: new(toolchain.Toolchain), Corpus: c}}
	inputs, err := batch.Plan.Inputs(c)
	llvmtest.Must(t, err)
	costs := map[string]float64{"a": 1, "b": 2, "slow": 10, "early": 20, "late": 1}
	for _, in := range measure.Distinct(inputs) {
		batch.Tasks = append(batch.Tasks, Task{Input: in, Cost: costs[in.Name]})
	}
	longestFirst(batch.Tasks)
	for jobs, want := range map[int][2]float64{8: {2, 10}, 2: {2, 11}} {
		synctest.Test(t, func(t *testing.T) {
			var starts sync.Map
			var all []*queue.Work
			began := time.Now()
			for _, task := range batch.Tasks {
				all = append(all, &queue.Work{Cost: task.Cost, Run: func(context.Context) error {
					starts.Store(task.Input.Name, time.Since(began).Seconds())
					time.Sleep(time.Duration(task.Cost) * time.Second)
					return nil
				}})
			}
			llvmtest.Must(t, awaitObjects(batch, all))
			var q queue.Queue
			q.SetJobs(jobs)
			llvmtest.Must(t, q.Run(t.Context(), Lanes(batch, all)...))
			for i, link := range c.Links {
				if got, _ := starts.Load(link.Name); got != want[i] {
					t.Errorf("with %d jobs, %s started at %v, want %v", jobs, link.Name, got, want[i])
				}
			}
		})
	}
}
