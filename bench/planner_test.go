package bench

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"tracker/corpus"
	"tracker/measure"
	"tracker/pipeline/ir"
	"tracker/pipeline/toolchain/llvmtest"
)

// A fakeExecutor makes up each outcome, and logs each batch. Its toolchains are real.
type fakeExecutor struct {
	Local
	answer  func(side string, batch Batch, task Task) measure.Measurement
	mutex   sync.Mutex
	batches []string // each as its kind, its side and its files
}

const oldFlag, newFlag = "-enable-dse-partial-overwrite-tracking=1", "-enable-dse-partial-overwrite-tracking=0"

func sideOf(batch Batch) string {
	if slices.Contains(batch.Plan.Args, newFlag) {
		return "new"
	}
	return "old"
}

func (f *fakeExecutor) Execute(_ context.Context, batch Batch, done func(Task, Outcome) error) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	side := sideOf(batch)
	var files []string
	for _, task := range batch.Tasks {
		m := succeeded(time.Second)
		if f.answer != nil {
			m = f.answer(side, batch, task)
		}
		m.Input, m.Timeout, m.Method, m.Normalizer = task.Input.Hash, task.Timeout, measure.WithPeakMemory, ir.NormalizerVersion
		outcome := Outcome{
			Measurement: m, Passes: []measure.PassCost{{Name: "DSEPass", Instructions: 1}},
			Functions: []measure.Function{{Symbol: measure.Symbol{Name: "main"}, Instructions: 1}},
			Rounds:    make([]measure.Round, task.EndRound-task.FirstRound),
		}
		if batch.Kind == ExaminingHeap {
			outcome.Heap = &measure.HeapProfile{Held: &measure.CallTree{}, Running: []measure.Symbol{{Name: side}}}
		}
		if err := done(task, outcome); err != nil {
			return err
		}
		files = append(files, task.Input.Name)
	}
	entry := fmt.Sprint(batch.Kind, " ", side, " ", strings.Join(files, ","))
	if batch.Alone {
		entry += " alone"
	}
	f.batches = append(f.batches, entry)
	return nil
}

func succeeded(took time.Duration) measure.Measurement {
	return measure.Measurement{Status: measure.OK, Instructions: new(int64(1e9)), Time: &took, OutputHash: new("same")}
}

type plannerTest struct {
	*testing.T
	*fakeExecutor
	bench   *Bench
	request Request
}

// newPlannerTest compares one release with itself, under two flags, on a small and a large file.
func newPlannerTest(t *testing.T) *plannerTest {
	b, request := setUp(t, new(faultyCounter))
	executor := &fakeExecutor{Local: Local{Toolchains: b.Toolchains}}
	b.Executor = executor
	request.Corpus = &corpus.Corpus{Name: "two", Files: []corpus.File{
		irFile("small", "; a"), irFile("large", "; a longer one"),
	}}
	request.FromArgs, request.ToArgs = []string{oldFlag}, []string{newFlag}
	request.Explain, request.Calibrate = ExplainNone, 1
	return &plannerTest{t, executor, b, request}
}

func (p *plannerTest) expect(batches ...string) *measure.Pair {
	p.Helper()
	p.batches = nil
	results, err := p.bench.Run(p.Context(), p.request)
	llvmtest.Must(p, err)
	if !sameBatches(p.batches, batches) {
		p.Errorf("the batches were\n%q, want\n%q", p.batches, batches)
	}
	return results.Pairs[0]
}

// sameBatches ignores the order, since batches overlap.
func sameBatches(a, b []string) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

func irFile(name, content string) corpus.File {
	file := corpus.InMemory("b", name, content)
	file.Base += ".ll"
	return file
}

var firstRun = []string{"counting old large,small", "recounting old large,small", "counting new large,small"}

func TestEachRunPlansOnlyWhatIsMissing(t *testing.T) {
	p := newPlannerTest(t)
	p.expect(firstRun...)
	p.expect()
	p.request.Corpus.Files = append(p.request.Corpus.Files, irFile("added", "; b"))
	p.expect("counting old added alone", "recounting old added", "counting new added alone")
	p.request.Explain = ExplainMoved
	if pair := p.expect("tracing new large,small,added", "tracing old large,small,added"); len(pair.Passes) != 3 {
		t.Errorf("%d files have pass costs", len(pair.Passes))
	}
	p.expect()
}

func TestSidesWithOneKeyAreCountedOnce(t *testing.T) {
	p := newPlannerTest(t)
	p.request.ToArgs = p.request.FromArgs
	p.expect(firstRun[:2]...)
	p.request.Explain = ExplainAll
	p.expect("tracing old large,small", "examining old large,small")
}

func TestAFailureCountsOnlyIfItHappensAgainAlone(t *testing.T) {
	for failures, want := range map[int]measure.Status{1: measure.OK, 2: measure.Crash} {
		p := newPlannerTest(t)
		p.answer = func(side string, _ Batch, task Task) measure.Measurement {
			if side == "old" || task.Input.Name == "large" || failures == 0 {
				return succeeded(time.Second)
			}
			failures--
			return measure.Measurement{Status: measure.Crash}
		}
		pair := p.expect(append(firstRun, "counting new small alone")...)
		if got := pair.To.ByInput[pair.To.Inputs[0].Hash].Status; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		p.expect()
	}
}

func TestEachSidesTimeoutFollowsTheOthersTime(t *testing.T) {
	p := newPlannerTest(t)
	slow := map[string]string{"old": "small", "new": "large"}
	p.answer = func(side string, _ Batch, task Task) measure.Measurement {
		if task.Input.Name == slow[side] && task.Timeout < 100*time.Second {
			return measure.Measurement{Status: measure.Timeout}
		}
		return succeeded(10 * time.Second)
	}
	pair := p.expect("counting old large,small", "recounting old large", "counting new large,small",
		"counting old small alone", "counting new large alone")
	for i, set := range pair.Sets() {
		if m := set.ByInput[set.Inputs[i].Hash]; m.Status != measure.OK || m.Timeout != 200*time.Second {
			t.Errorf("got %s under a timeout of %v", m.Status, m.Timeout)
		}
	}
}

func TestATimeoutBesideOtherJobsIsConfirmedAlone(t *testing.T) {
	p := newPlannerTest(t)
	p.answer = func(side string, _ Batch, task Task) measure.Measurement {
		if side == "new" && task.Input.Name == "small" {
			return measure.Measurement{Status: measure.Timeout}
		}
		return succeeded(time.Second)
	}
	p.expect(append(firstRun, "counting new small alone")...)
	p.expect()
}

func TestMoreSamplesAddOnlyTheMissingRounds(t *testing.T) {
	p := newPlannerTest(t)
	p.request.Samples = 2
	p.expect(append(firstRun, "timing new small,large alone")...)
	p.expect()
	p.request.Samples = 3
	p.answer = func(_ string, _ Batch, task Task) measure.Measurement {
		if task.FirstRound != 2 || task.EndRound != 3 {
			t.Errorf("rounds %d to %d were asked for", task.FirstRound, task.EndRound)
		}
		return succeeded(time.Second)
	}
	if pair := p.expect("timing new small,large alone"); len(pair.Rounds[pair.To.Inputs[0].Hash]) != 3 {
		t.Errorf("the rounds are %v", pair.Rounds)
	}
}

func TestACountFromBeforePeakMemoryIsTakenAgainOnce(t *testing.T) {
	p := newPlannerTest(t)
	old := p.expect(firstRun...).From
	for _, in := range old.Inputs {
		m := old.ByInput[in.Hash]
		m.Method = measure.ByToolTime
		llvmtest.Must(t, p.bench.Data.SaveMeasurement(old.Key, in.Benchmark, in.Name, m))
	}
	p.answer = func(string, Batch, Task) measure.Measurement {
		m := succeeded(time.Second)
		m.PeakMemory = new(int64(4096))
		return m
	}
	old = p.expect(firstRun[:2]...).From
	if m := old.ByInput[old.Inputs[0].Hash]; m.PeakMemory == nil || m.Allocations != nil {
		t.Errorf("the count is %+v", m)
	}
	p.expect()
}
