package bench

import (
	"context"
	"slices"
	"sync"
)

// A queue decides what one machine does next, for all the batches that are under way. Its zero value is empty.
//
// Work that shares translated code is quickest together, so the lanes take their turns in order. The exception is
// work so long that the other jobs could finish all that waits before it ends: that starts at once.
// With few jobs hardly any work is that long, and with many the longest of every lane is.
type queue struct {
	mutex   sync.Mutex
	lanes   []*lane
	running [placements]int
}

// A placement says what may run beside some work.
type placement int

const (
	asJob placement = iota // takes one of the machine's jobs
	aside                  // takes none, as a build does
	alone                  // nothing runs beside it
	placements
)

// A lane is work that shares translated code, in the order in which it should start.
type lane struct {
	tool      string // lanes of one tool follow each other
	placement placement
	waiting   []*work

	cost       float64 // of waiting
	submission *submission
}

type work struct {
	run  func(context.Context) error
	cost float64

	dependents []*work
	blockers   int // how much work must still end before this starts
}

// mustPrecede keeps other work from starting until w has ended.
func (w *work) mustPrecede(other *work) {
	w.dependents = append(w.dependents, other)
	other.blockers++
}

// chain is the cost of some work, and of the longest that waits for it.
func (w *work) chain() float64 {
	var after float64
	for _, dependent := range w.dependents {
		after = max(after, dependent.chain())
	}
	return w.cost + after
}

// A submission is one call of run.
type submission struct {
	ctx    context.Context
	cancel context.CancelFunc
	open   sync.WaitGroup
	err    error
}

func (s *submission) fail(err error) {
	if s.err == nil {
		s.err = err
	}
	s.cancel()
}

// run does the work of some lanes, on a machine with so many jobs. The first error ends all of it.
func (q *queue) run(ctx context.Context, jobs int, lanes ...*lane) error {
	s := new(submission)
	s.ctx, s.cancel = context.WithCancel(ctx)
	defer s.cancel()
	for _, l := range lanes {
		l.submission = s
		s.open.Add(len(l.waiting))
		for _, w := range l.waiting {
			l.cost += w.cost
		}
	}
	q.change(jobs, func() {
		for _, l := range lanes {
			q.insert(l)
		}
	})
	defer context.AfterFunc(s.ctx, func() { q.change(jobs, func() {}) })()
	s.open.Wait()
	return s.err
}

func (q *queue) insert(l *lane) {
	at := len(q.lanes)
	for i, other := range q.lanes {
		if other.tool == l.tool {
			at = i + 1
		}
	}
	q.lanes = slices.Insert(q.lanes, at, l)
}

// change applies an event to the queue, and then starts all that can start.
func (q *queue) change(jobs int, event func()) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	event()
	for {
		q.dropEnded()
		l, i := q.next(jobs)
		if l == nil {
			return
		}
		w := l.waiting[i]
		l.waiting, l.cost = slices.Delete(l.waiting, i, i+1), l.cost-w.cost
		q.running[l.placement]++
		go func() {
			defer l.submission.open.Done()
			err := w.run(l.submission.ctx)
			q.change(jobs, func() { q.end(l, w, err) })
		}()
	}
}

func (q *queue) end(l *lane, w *work, err error) {
	q.running[l.placement]--
	for _, dependent := range w.dependents {
		dependent.blockers--
	}
	if err != nil {
		l.submission.fail(err)
	}
}

// dropEnded removes the lanes that are empty or canceled.
func (q *queue) dropEnded() {
	q.lanes = slices.DeleteFunc(q.lanes, func(l *lane) bool {
		if err := l.submission.ctx.Err(); err != nil && len(l.waiting) > 0 {
			l.submission.fail(err)
			l.submission.open.Add(-len(l.waiting))
			return true
		}
		return len(l.waiting) == 0
	})
}

// next returns the lane and the index of the work that is to start now, or nil.
// Work that must be alone waits until there is no other, so that no job idles for its sake.
func (q *queue) next(jobs int) (*lane, int) {
	if q.running[alone] > 0 {
		return nil, 0
	}
	if l, i := q.first(aside); l != nil {
		return l, i
	}
	if q.running[asJob] < jobs {
		if l, i := q.urgent(jobs); l != nil {
			return l, i
		}
		if l, i := q.first(asJob); l != nil {
			return l, i
		}
	}
	if q.running == [placements]int{} {
		return q.first(alone)
	}
	return nil, 0
}

func (l *lane) firstReady() int {
	return slices.IndexFunc(l.waiting, func(w *work) bool { return w.blockers == 0 })
}

func (q *queue) first(p placement) (*lane, int) {
	for _, l := range q.lanes {
		if i := l.firstReady(); l.placement == p && i >= 0 {
			return l, i
		}
	}
	return nil, 0
}

// costMargin allows for work that takes longer than its cost says.
const costMargin = 2

// urgent returns the longest work that is ready, if the other jobs could do all the rest in its time.
func (q *queue) urgent(jobs int) (longest *lane, index int) {
	var waiting, chain float64
	for _, l := range q.lanes {
		if l.placement != asJob {
			continue
		}
		waiting += l.cost
		if i := l.firstReady(); i >= 0 && l.waiting[i].chain() > chain {
			longest, index, chain = l, i, l.waiting[i].chain()
		}
	}
	if jobs == 1 || costMargin*chain*float64(jobs-1) < waiting-chain {
		return nil, 0
	}
	return longest, index
}
