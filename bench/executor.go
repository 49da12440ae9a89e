package bench

import (
	"context"
	"iter"
	"slices"
	"sync"
	"time"

	"tracker/measure"
	"tracker/pipeline"
	"tracker/pipeline/toolchain"
)

// An Executor does the slow work, here or on other machines. A Bench decides
// what is to be done, and records what comes back. It is safe for concurrent use.
type Executor interface {
	// Build is toolchain.Provider.Get.
	Build(ctx context.Context, source toolchain.Source, needs toolchain.Needs) (*toolchain.Toolchain, error)
	// Expect says which builds will be asked for next, in order, in place of the last such list.
	Expect(needs toolchain.Needs, sources iter.Seq[toolchain.Source])
	// Machine names where native runs are timed.
	Machine() (string, error)
	// DebugFolder is where its counts look for debug files by build ID, or "" for nowhere.
	DebugFolder() string
	// Aside does work on this machine that is no task, such as a probe, but never beside a task that must be alone.
	Aside(ctx context.Context, work func(context.Context) error) error
	// Execute does a batch's tasks, earlier ones first, and calls done once
	// for each, from any goroutine. An error from done ends the batch.
	Execute(ctx context.Context, batch Batch, done func(Task, Outcome) error) error
}

// A Kind says what is done to the inputs of a batch.
type Kind string

const (
	Preparing      Kind = "preparing" // making the bitcode that both sides are given
	Counting       Kind = "counting"
	Recounting     Kind = "recounting"     // counting again, in Task.Layout, without checking the output
	Tracing        Kind = "tracing"        // for the cost of each pass
	Examining      Kind = "examining"      // for the cost of each call stack
	ExaminingHeap  Kind = "examining heap" // for what each call stack holds at the peak of memory
	CheckingOutput Kind = "checking"       // running both sides again, to compare their outputs
	Inspecting     Kind = "inspecting"     // tracing both sides in full, and writing their reproducers
	Timing         Kind = "timing"         // running both sides natively, interleaved
)

// A Batch is one kind of work on one toolchain and pipeline.
type Batch struct {
	Kind  Kind
	Plan  pipeline.Plan
	Old   *pipeline.Plan // the side that Plan is compared with, for the kinds that run both
	Alone bool           // nothing may run beside a task, not even a build
	Tasks []Task
}

// OwnPlans gives a batch its own copies of its plans, and returns them.
func (b *Batch) OwnPlans() []*pipeline.Plan {
	if b.Old == nil {
		return []*pipeline.Plan{&b.Plan}
	}
	b.Old = new(*b.Old)
	return []*pipeline.Plan{&b.Plan, b.Old}
}

// A Task is the work on one input.
type Task struct {
	Input     measure.Input
	Timeout   time.Duration
	Cost      float64 // a guess at its instructions, which only orders the work
	Layout    int
	ShiftCode bool
	DiffLimit int // for an output check, in bytes; 0 for pipeline.DiffLimit

	Folders              [2]string // for Inspecting: where among the details each side's reproducer goes
	Trace, CheckOutputs  bool      // for Inspecting
	OutputHashes         [2]string // for an output check: those of the old and the new side's measurements
	FirstRound, EndRound int       // for Timing: a half-open range
}

// An Outcome is the result of a task. For every kind, its Measurement has the status and any failure's message.
type Outcome struct {
	Measurement measure.Measurement
	Prepared    []byte
	Functions   []measure.Function
	Shifted     bool // the code moved as Task.ShiftCode asked
	Passes      []measure.PassCost
	Stacks      *measure.CallTree
	Heap        *measure.HeapProfile
	OutputCheck *measure.OutputCheck
	FileTraces  [2]measure.FileTrace
	Rounds      []measure.Round

	External    []HashedFile   // the files that the tool used besides its toolchain and corpus
	CheckStatus measure.Status // how verifying the output failed, if it did
	Crowded     bool           // the tool was within the memory limit, and was stopped because all tools together were not
}

// maxTries allows for one failure that the machine causes, before two that the compiler does.
const maxTries = 3

// ExecuteConfirmed is Execute, but blames the compiler for a failure only if the failure
// repeats when the task runs alone. A failure that keeps changing is Transient.
func ExecuteConfirmed(ctx context.Context, executor Executor, batch Batch, done func(Task, Outcome) error) error {
	var lastFailures map[Task]failureKind
	for try := 1; len(batch.Tasks) > 0; try++ {
		var mutex sync.Mutex
		failures := map[Task]failureKind{}
		err := executor.Execute(ctx, batch, func(task Task, outcome Outcome) error {
			m := &outcome.Measurement
			m.Alone = m.Status == measure.Timeout && batch.Alone
			kind, doubtful := outcome.doubtfulFailure()
			if !doubtful || kind == lastFailures[task] && !outcome.Crowded {
				return done(task, outcome)
			}
			if try == maxTries {
				m.Transient = m.Status != measure.OK
				return done(task, outcome)
			}
			mutex.Lock()
			defer mutex.Unlock()
			failures[task] = kind
			return nil
		})
		if err != nil {
			return err
		}
		settled := func(t Task) bool { return failures[t] == failureKind{} }
		batch.Tasks = slices.DeleteFunc(slices.Clone(batch.Tasks), settled)
		batch.Alone = true
		lastFailures = failures
	}
	return nil
}

// A failureKind is what two tries must agree in.
type failureKind struct {
	run, check measure.Status
	crowded    bool
}

// doubtfulFailure leaves out timeouts, which are slow to repeat: the planner repeats only those that matter.
func (o Outcome) doubtfulFailure() (kind failureKind, doubtful bool) {
	fails := func(status measure.Status) bool { return status == measure.Error || status == measure.Crash }
	kind = failureKind{o.Measurement.Status, o.CheckStatus, o.Crowded}
	return kind, !o.Measurement.Transient && (fails(kind.run) || fails(kind.check))
}
