package cluster

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// A queueConsumer fetches and runs a worker's jobs from one queue.
type queueConsumer struct {
	*workerSession
	name string
	do   func(context.Context, job) error

	consumer jetstream.Consumer // nil when the server may have lost it

	backoffLock  sync.Mutex
	backoffUntil time.Time
	stopFetch    context.CancelFunc
}

// serve fetches one job for each free slot, so that none waits here while another worker is idle.
func (q *queueConsumer) serve(ctx context.Context, slots int) error {
	var running sync.WaitGroup
	defer running.Wait()
	taken := make(chan struct{}, slots)
	for {
		taken <- struct{}{}
		msg, err := q.fetch(ctx)
		if err != nil {
			return err
		}
		j, err := decode[job](msg.Data())
		work := func() {
			defer func() { <-taken }()
			if err != nil {
				q.Warn(err.Error())
				_ = msg.Term()
			} else {
				q.handle(ctx, msg, j)
			}
		}
		if j.Alone {
			work()
		} else {
			running.Go(work)
		}
	}
}

func (q *queueConsumer) fetch(ctx context.Context) (jetstream.Msg, error) {
	for ctx.Err() == nil {
		msg, err := q.fetchOnce(ctx)
		switch {
		case msg != nil:
			return msg, nil
		case errors.Is(err, nats.ErrTimeout) || errors.Is(err, context.Canceled):
		case errors.Is(err, errRejected):
			return nil, err
		case errors.Is(err, errDropped):
			q.consumer = nil
		case q.consumer == nil:
			q.Warn(fmt.Sprintf("cannot take jobs: %v", err))
			q.backOff()
		default:
			q.consumer = nil
			sleep(ctx, redialWait)
		}
	}
	return nil, ctx.Err()
}

func (q *queueConsumer) fetchOnce(ctx context.Context) (msg jetstream.Msg, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	q.backoffLock.Lock()
	q.stopFetch = cancel
	backoff := time.Until(q.backoffUntil)
	q.backoffLock.Unlock()
	if !sleep(ctx, backoff) {
		return nil, ctx.Err()
	}
	if q.consumer == nil {
		err := q.retry(ctx, func(ctx context.Context) (err error) {
			q.consumer, err = q.queue(ctx, q.name)
			return err
		})
		if err != nil {
			q.consumer = nil
			return nil, err
		}
	}
	err = q.whileConnected(ctx, func(ctx context.Context) (err error) {
		msg, err = q.consumer.Next(jetstream.FetchContext(ctx))
		return err
	})
	return msg, err
}

// backOff stops fetching for a while, and cancels the fetch in progress.
func (q *queueConsumer) backOff() {
	q.backoffLock.Lock()
	defer q.backoffLock.Unlock()
	q.backoffUntil = time.Now().Add(q.HeartbeatTimeout)
	q.stopFetch()
}

var errWithdrawn = errors.New("its order is withdrawn")

// handle does a job, and acknowledges it once its results are stored. A
// lost ack only means that the job is done again.
func (q *queueConsumer) handle(serving context.Context, msg jetstream.Msg, j job) {
	if q.isWithdrawn(serving, j) {
		_ = msg.Term()
		return
	}
	ctx, cancel := context.WithCancelCause(serving)
	defer cancel(nil)
	changed := q.nextChange()
	go func() {
		for q.awaitHeartbeat(ctx, q.nextChange()) {
			if q.isWithdrawn(ctx, j) {
				cancel(errWithdrawn)
			} else {
				_ = msg.InProgress()
			}
		}
	}()
	lock := q.exclusive.RLocker()
	if j.Alone {
		lock = &q.exclusive
	}
	lock.Lock()
	err := q.do(ctx, j)
	lock.Unlock()

	switch {
	case errors.Is(context.Cause(ctx), errWithdrawn) || changed.Err() != nil && q.isWithdrawn(ctx, j):
		// Send no ack: a restarted server may have given the sequence number to another job.
		q.Note("Dropped a job that is no longer wanted")
	case err == nil:
		_ = msg.Ack()
	case serving.Err() != nil:
		_ = msg.Nak()
	default:
		q.fail(ctx, msg, j, err)
	}
}

func (q *queueConsumer) isWithdrawn(ctx context.Context, j job) bool {
	ctx, cancel := context.WithTimeout(ctx, q.heartbeatInterval())
	defer cancel()
	_, err := q.js.Consumer(ctx, resultStream, j.Order)
	return isGone(err)
}

// fail leaves a job to the others for a while, as the fault may be this machine's. The last worker to try reports it.
func (q *queueConsumer) fail(ctx context.Context, msg jetstream.Msg, j job, err error) {
	q.Warn(err.Error())
	missing := errors.Is(err, errMissing)
	if !missing {
		q.backOff()
	}
	delivery, unknown := msg.Metadata()
	redeliver := !missing && unknown == nil && delivery.NumDelivered < maxDeliveries
	if redeliver || q.publish(ctx, j, result{Error: err.Error(), Missing: missing}) != nil {
		_ = msg.NakWithDelay(redialWait) // lets the server notice the canceled fetch
		return
	}
	_ = msg.Ack()
}
