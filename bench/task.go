package bench

import (
	"context"
	"iter"
	"time"

	"tracker/measure"
	"tracker/pipeline"
	"tracker/pipeline/toolchain"
)

// An Executor does the slow work, here or on other machines. A Bench decides
// what is to be done, and records what comes back.
type Executor interface {
	// Build is toolchain.Provider.Get.
	Build(ctx context.Context, source toolchain.Source, needs toolchain.Needs) (*toolchain.Toolchain, error)
	// Expect says which builds will be asked for next, in order, in place of the last such list.
	Expect(needs toolchain.Needs, sources iter.Seq[toolchain.Source])
	// Machine names where native runs are timed.
	Machine() (string, error)
	// Execute does a batch's tasks, earlier ones first, and calls done once
	// for each, from any goroutine. An error from done ends the batch.
	Execute(ctx context.Context, batch Batch, done func(Task, Outcome) error) error
}

// A Kind says what is done to the inputs of a batch.
type Kind string

// The kinds of work.
const (
	Counting       Kind = "counting"
	Recounting     Kind = "recounting" // counting in another layout, with no look at the output
	Tracing        Kind = "tracing"    // for the cost of each pass
	CheckingOutput Kind = "checking"   // running both sides again, to look at their outputs
	Inspecting     Kind = "inspecting" // tracing both sides in full, and leaving folders in which to repeat them
	Timing         Kind = "timing"     // running both sides natively, turn about
)

// A Batch is one kind of work on one toolchain and pipeline.
type Batch struct {
	Kind  Kind
	Plan  pipeline.Plan
	Old   *pipeline.Plan // for Reviewing and Timing, the side that Plan is compared with
	Alone bool           // nothing may run beside a task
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
	Layout    int
	DiffLimit int // for Reviewing, in bytes; 0 for the usual
	// For Inspecting, each side's folder among the details, and whether to trace.
	Folders [2]string
	Trace   bool
	// For Timing, the number of the first round, and that after the last.
	FirstRound, EndRound int
}

// An Outcome is what came of a task. Whatever the kind, its Measurement has
// the status, and the message of a failure.
type Outcome struct {
	Measurement measure.Measurement
	Functions   []measure.Function
	Passes      []measure.PassCost
	OutputCheck *measure.OutputCheck
	FileTraces  [2]measure.FileTrace
	Rounds      []measure.Round

	// External has the files that the tool used besides its toolchain and corpus.
	External []HashedFile
	// CheckStatus says how the check of an output failed, if it did.
	CheckStatus measure.Status
	// Crowded is set for a tool that was stopped for the memory that it and others held together.
	Crowded bool
}
