package bench

import (
	"context"
	"slices"
	"sync"

	"tracker/measure"
)

// mostTries allows for one failure of the machine's before the compiler's own two.
const mostTries = 3

// ExecuteConfirmed is Execute, but it takes a failure for the compiler's only if
// that happens again with nothing running beside it. One that keeps changing is Transient.
func ExecuteConfirmed(ctx context.Context, executor Executor, batch Batch, done func(Task, Outcome) error) error {
	var lastFailures map[Task]failureKind
	for try := 1; len(batch.Tasks) > 0; try++ {
		var noting sync.Mutex
		failures := map[Task]failureKind{}
		err := executor.Execute(ctx, batch, func(task Task, outcome Outcome) error {
			m := &outcome.Measurement
			m.Alone = m.Status == measure.Timeout && batch.Alone
			kind, doubtful := outcome.doubtfulFailure()
			if !doubtful || kind == lastFailures[task] && !outcome.Crowded {
				return done(task, outcome)
			}
			if try == mostTries {
				m.Transient = m.Status != measure.OK
				return done(task, outcome)
			}
			noting.Lock()
			defer noting.Unlock()
			failures[task] = kind
			return nil
		})
		if err != nil {
			return err
		}
		settled := func(t Task) bool { return failures[t] == failureKind{} }
		batch.Tasks = slices.DeleteFunc(slices.Clone(batch.Tasks), settled)
		batch.Alone, lastFailures = true, failures
	}
	return nil
}

// A failureKind is what two tries must agree in.
type failureKind struct {
	run, check measure.Status
	crowded    bool
}

// doubtfulFailure leaves out timeouts, whose second try is long: a run repeats only those that decide something.
func (o Outcome) doubtfulFailure() (kind failureKind, doubtful bool) {
	fails := func(status measure.Status) bool { return status == measure.Error || status == measure.Crash }
	kind = failureKind{o.Measurement.Status, o.CheckStatus, o.Crowded}
	return kind, !o.Measurement.Transient && (fails(kind.run) || fails(kind.check))
}
