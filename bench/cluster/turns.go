package cluster

import (
	"context"

	"tracker/bench"
	"tracker/bench/queue"
)

// The server hands out jobs in the order in which they came. So that a long job of a later batch can still go first,
// the coordinator keeps the jobs in a queue of its own, and sends only enough to hide the round trips.
const sentPerSlot = 2

func (c *Coordinator) resizeQueue() { c.pending.SetJobs(sentPerSlot * c.workers.slots()) }

// turns tells a dispatch when to send each job of a batch. The zero value holds back nothing.
type turns struct {
	lanes []*queue.Lane
	due   chan *sentJob
	ended []chan struct{} // by item; each gets a value when a result for it comes
}

// newTurns holds back some jobs. Each takes its place in the queue until all its items have a result.
func newTurns(batch bench.Batch, jobs []*sentJob) turns {
	t := turns{due: make(chan *sentJob, len(jobs))}
	for range batch.Tasks {
		t.ended = append(t.ended, make(chan struct{}, 1))
	}
	var all []*queue.Work
	var firstTasks []bench.Task
	for _, j := range jobs {
		j.held = true
		work := new(queue.Work)
		var ended []chan struct{}
		for _, item := range j.items {
			work.Cost, ended = work.Cost+costOf(batch.Tasks[item]), append(ended, t.ended[item])
		}
		work.Run = func(ctx context.Context) error {
			t.due <- j
			for _, item := range ended {
				select {
				case <-item:
				case <-ctx.Done():
					return ctx.Err()
				}
			}
			return nil
		}
		all, firstTasks = append(all, work), append(firstTasks, batch.Tasks[j.items[0]])
	}
	batch.Tasks, batch.Alone = firstTasks, false // a job need only be alone on its worker
	t.lanes = bench.Lanes(batch, all)
	return t
}

// join puts the jobs in a queue, until leave.
func (t turns) join(ctx context.Context, q *queue.Queue) (leave func()) {
	ctx, cancel := context.WithCancel(ctx)
	go q.Run(ctx, t.lanes...) // it fails only when ctx ends
	return cancel
}

// release ends the hold of all the jobs whose turn has come.
func (t turns) release() {
	for len(t.due) > 0 {
		(<-t.due).held = false
	}
}

func (t turns) end(item int) {
	if item >= len(t.ended) {
		return
	}
	select {
	case t.ended[item] <- struct{}{}:
	default: // the item has been asked for again
	}
}
