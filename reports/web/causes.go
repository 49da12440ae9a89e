package web

import (
	"maps"
	"slices"
	"sync"
	"time"

	"tracker/analysis/compare"
	"tracker/analysis/trend"
	"tracker/bench/history"
	"tracker/measure"
)

// causesSought is how many change points get a cause. Each takes a whole comparison.
const causesSought = 20

// knownCauses are those that have been looked for.
type knownCauses struct {
	lock    sync.Mutex
	byEvent map[trend.Event]*compare.Cause
}

func (k *knownCauses) of(event trend.Event) *compare.Cause {
	k.lock.Lock()
	defer k.lock.Unlock()
	return k.byEvent[event]
}

func (k *knownCauses) add(event trend.Event, cause *compare.Cause) {
	k.lock.Lock()
	defer k.lock.Unlock()
	if k.byEvent == nil {
		k.byEvent = map[trend.Event]*compare.Cause{}
	}
	k.byEvent[event] = cause
}

// forgetUntraced is for when a run has written: a watch traces a change point some time after it has counted it.
func (k *knownCauses) forgetUntraced() {
	k.lock.Lock()
	defer k.lock.Unlock()
	maps.DeleteFunc(k.byEvent, func(_ trend.Event, cause *compare.Cause) bool { return cause.Pass == nil })
}

// withCauses starts no comparison after the deadline, if there is one.
func (a *Archive) withCauses(t *trend.Trend, deadline time.Time) (_ *trend.Trend, err error) {
	if t.Metric != measure.Instructions.Name {
		return t, nil
	}
	explained := *t
	explained.ChangePoints = slices.Clone(t.ChangePoints)
	latest := explained.ChangePoints[max(0, len(t.ChangePoints)-causesSought):]
	for i, shift := range slices.Backward(latest) {
		cause := a.causes.of(shift.Event)
		if cause == nil && (deadline.IsZero() || time.Now().Before(deadline)) {
			if cause, err = a.findCause(shift); err != nil {
				return nil, err
			}
		}
		latest[i] = new(*shift)
		latest[i].Cause = cause
	}
	return &explained, nil
}

func (a *Archive) findCause(shift *trend.Shift) (*compare.Cause, error) {
	c, err := a.compare(shift.From, shift.Commit, history.Query{Metric: measure.Instructions, Pipelines: []string{shift.Pipeline}, Corpus: shift.Corpus})
	if err != nil {
		return nil, err
	}
	cause := c.Pipelines[0].Cause
	for _, b := range c.Pipelines[0].Benchmarks {
		if b.Name == shift.Benchmark {
			cause = b.Cause
		}
	}
	a.causes.add(shift.Event, &cause)
	return &cause, nil
}
