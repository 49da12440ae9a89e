package bench

import (
	"cmp"
	"slices"
	"time"

	"tracker/measure"
	"tracker/pipeline"
	"tracker/pipeline/toolchain"
)

// Without --timeout, a file gets the larger of a base and a multiple of the
// time that it took on the other side.
const (
	// DefaultTimeout is the usual base.
	DefaultTimeout = 60 * time.Second
	// QuickTimeout is a base for inputs that are made to take under a second.
	QuickTimeout = 10 * time.Second
	limitFactor  = 20
	linkLimit    = 10 * DefaultTimeout // a link optimizes a whole program
)

func (r *run) anyDue(side *Side) bool {
	for i := range side.Series {
		if len(r.due(side, i)) > 0 {
			return true
		}
	}
	return false
}

// due returns the inputs that a side's i-th series lacks, or whose measurements no longer stand.
func (r *run) due(side *Side, i int) []measure.Input {
	series := side.Series[i]
	due := slices.DeleteFunc(distinct(series.Inputs), func(in measure.Input) bool { return r.stands(side, i, in) })
	if len(due) > 0 || len(series.Inputs) == 0 || !side.runnable && len(series.NamedPaths()) == 0 {
		return due
	}
	// Where no measurement has listed the files that the tool reads, one is taken again to learn them.
	listed := func(in measure.Input) bool {
		m := series.ByInput[in.Hash]
		return m.Method == measure.ByToolTime || m.Transient
	}
	if slices.ContainsFunc(series.Inputs, listed) {
		return nil
	}
	return largestFirst(series.Inputs)[len(series.Inputs)-1:]
}

func (r *run) stands(side *Side, i int, in measure.Input) bool {
	series := side.Series[i]
	m, stored := series.ByInput[in.Hash]
	switch {
	case !stored, m.Status == measure.Timeout && m.Limit < r.limit(side, i, in):
		return false
	case r.attempted[attempt{series.Key, in.Hash}]:
		return true
	case r.RetryFailed && (m.Status != measure.OK || m.Unchecked != ""):
		return false
	case m.Status == measure.Timeout:
		return m.Method == measure.ByToolTime
	case m.MemoryLimit != nil:
		return *m.MemoryLimit >= toolchain.MemoryLimit()
	case m.Status != measure.OK:
		return true
	}
	// Another side that ran out of memory is worse only if this one is known to fit.
	ranOut := func(other measure.Measurement) bool { return other.MemoryLimit != nil }
	if m.Memory == nil && slices.ContainsFunc(r.onOtherEnds(side, i, in), ranOut) {
		return false
	}
	return m.Normalizer == pipeline.NormalizerVersion
}

// onOtherEnds returns the measurements of an input under the same pipeline on the run's other ends.
func (r *run) onOtherEnds(side *Side, i int, in measure.Input) (others []measure.Measurement) {
	for _, other := range r.ends {
		if other != side && i < len(other.Series) {
			others = append(others, other.Series[i].ByInput[in.Hash])
		}
	}
	return others
}

func (r *run) limit(side *Side, i int, in measure.Input) time.Duration {
	if r.Timeout > 0 {
		return r.Timeout
	}
	limit := cmp.Or(r.request.BaseTimeout, DefaultTimeout)
	if in.IsLink {
		limit = linkLimit
	}
	for _, other := range r.onOtherEnds(side, i, in) {
		if other.Time != nil {
			limit = max(limit, limitFactor**other.Time)
		}
	}
	return limit
}

// doubtfulTimeouts returns the inputs that timed out beside other jobs, unless they did on all other ends too.
func (r *run) doubtfulTimeouts(side *Side, i int) []measure.Input {
	series := side.Series[i]
	return slices.DeleteFunc(distinct(series.Inputs), func(in measure.Input) bool {
		m, others := series.ByInput[in.Hash], r.onOtherEnds(side, i, in)
		finished := func(other measure.Measurement) bool { return other.Status != measure.Timeout }
		return m.Status != measure.Timeout || m.Alone || len(others) > 0 && !slices.ContainsFunc(others, finished)
	})
}
