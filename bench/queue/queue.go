// Package queue decides which work starts next, among all the batches that are under way.
//
// Work that shares translated code is quickest together, so the lanes take their turns in order. The exception is
// work so long that the other jobs could finish all that waits before it ends: that starts at once.
// With few jobs hardly any work is that long, and with many the longest of every lane is.
package queue

import (
	"cmp"
	"context"
	"slices"
	"sync"
)

// A Queue is safe for concurrent use. Its zero value is empty, and has one job.
type Queue struct {
	mutex   sync.Mutex
	jobs    int
	lanes   []*Lane
	running [placements]int
}

// A Placement says what may run beside some work.
type Placement int

const (
	AsJob Placement = iota // takes one of the jobs
	Aside                  // takes none, as a build does
	Alone                  // nothing runs beside it
	placements
)

// A Lane is work that shares translated code. Its longest chain starts first.
type Lane struct {
	Tool      string // lanes of one tool follow each other
	Placement Placement
	Work      []*Work // Run takes it out as it starts

	cost       float64 // of Work
	submission *submission
}

// Work is one thing to do. Its cost is a guess, in any unit that the whole queue shares.
type Work struct {
	Run  func(context.Context) error
	Cost float64

	dependents []*Work
	blockers   int // how much work must still end before this starts
}

// MustPrecede keeps other work of the same call of Run from starting until w has ended.
func (w *Work) MustPrecede(other *Work) {
	w.dependents = append(w.dependents, other)
	other.blockers++
}

// chain is the cost of some work, and of the longest that waits for it.
func (w *Work) chain() float64 {
	var after float64
	for _, dependent := range w.dependents {
		after = max(after, dependent.chain())
	}
	return w.Cost + after
}

// SetJobs says how much work may run at once as jobs.
func (q *Queue) SetJobs(jobs int) { q.change(func() { q.jobs = jobs }) }

// A submission is one call of Run.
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

// Run does the work of some lanes. The first error ends all of it.
func (q *Queue) Run(ctx context.Context, lanes ...*Lane) error {
	s := new(submission)
	s.ctx, s.cancel = context.WithCancel(ctx)
	defer s.cancel()
	for _, l := range lanes {
		l.submission = s
		slices.SortStableFunc(l.Work, func(a, b *Work) int { return cmp.Compare(b.chain(), a.chain()) })
		s.open.Add(len(l.Work))
		for _, w := range l.Work {
			l.cost += w.Cost
		}
	}
	q.change(func() {
		for _, l := range lanes {
			q.insert(l)
		}
	})
	defer context.AfterFunc(s.ctx, func() { q.change(func() {}) })()
	s.open.Wait()
	return s.err
}

func (q *Queue) insert(l *Lane) {
	at := len(q.lanes)
	for i, other := range q.lanes {
		if other.Tool == l.Tool {
			at = i + 1
		}
	}
	q.lanes = slices.Insert(q.lanes, at, l)
}

// change applies an event to the queue, and then starts all that can start.
func (q *Queue) change(event func()) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	event()
	for {
		q.dropEnded()
		l, i := q.next()
		if l == nil {
			return
		}
		w := l.Work[i]
		l.Work, l.cost = slices.Delete(l.Work, i, i+1), l.cost-w.Cost
		q.running[l.Placement]++
		go func() {
			defer l.submission.open.Done()
			err := w.Run(l.submission.ctx)
			q.change(func() { q.end(l, w, err) })
		}()
	}
}

func (q *Queue) end(l *Lane, w *Work, err error) {
	q.running[l.Placement]--
	for _, dependent := range w.dependents {
		dependent.blockers--
	}
	if err != nil {
		l.submission.fail(err)
	}
}

// dropEnded removes the lanes that are empty or canceled.
func (q *Queue) dropEnded() {
	q.lanes = slices.DeleteFunc(q.lanes, func(l *Lane) bool {
		if err := l.submission.ctx.Err(); err != nil && len(l.Work) > 0 {
			l.submission.fail(err)
			l.submission.open.Add(-len(l.Work))
			return true
		}
		return len(l.Work) == 0
	})
}

// next returns the lane and the index of the work that is to start now, or nil.
// Work that must be alone waits until there is no other, so that no job idles for its sake.
func (q *Queue) next() (*Lane, int) {
	if q.running[Alone] > 0 {
		return nil, 0
	}
	if l, i := q.first(Aside); l != nil {
		return l, i
	}
	if q.running[AsJob] < max(q.jobs, 1) {
		if l, i := q.urgent(); l != nil {
			return l, i
		}
		if l, i := q.first(AsJob); l != nil {
			return l, i
		}
	}
	if q.running == [placements]int{} {
		return q.first(Alone)
	}
	return nil, 0
}

func (l *Lane) firstReady() int {
	return slices.IndexFunc(l.Work, func(w *Work) bool { return w.blockers == 0 })
}

func (q *Queue) first(p Placement) (*Lane, int) {
	for _, l := range q.lanes {
		if i := l.firstReady(); l.Placement == p && i >= 0 {
			return l, i
		}
	}
	return nil, 0
}

// costMargin allows for work that takes longer than its cost says.
const costMargin = 2

// urgent returns the longest work that is ready, if the other jobs could do all the rest in its time.
func (q *Queue) urgent() (longest *Lane, index int) {
	var waiting, chain float64
	for _, l := range q.lanes {
		if l.Placement != AsJob {
			continue
		}
		waiting += l.cost
		if i := l.firstReady(); i >= 0 && l.Work[i].chain() > chain {
			longest, index, chain = l, i, l.Work[i].chain()
		}
	}
	if q.jobs <= 1 || costMargin*chain*float64(q.jobs-1) < waiting-chain {
		return nil, 0
	}
	return longest, index
}
