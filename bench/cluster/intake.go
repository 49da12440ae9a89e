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

// An queueConsumer is a worker at one queue.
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
func (w *queueConsumer) serve(ctx context.Context, slots int) error {
	var running sync.WaitGroup
	defer running.Wait()
	for taken := make(chan struct{}, slots); ; {
		taken <- struct{}{}
		msg, err := w.fetch(ctx)
		if err != nil {
			return err
		}
		j, err := decode[job](msg.Data())
		work := func() {
			defer func() { <-taken }()
			if err != nil {
				w.Warn(err.Error())
				_ = msg.Term()
			} else {
				w.handle(ctx, msg, j)
			}
		}
		if j.Alone {
			work()
		} else {
			running.Go(work)
		}
	}
}

func (w *queueConsumer) fetch(ctx context.Context) (jetstream.Msg, error) {
	for ctx.Err() == nil {
		msg, err := w.fetchOnce(ctx)
		switch {
		case msg != nil:
			return msg, nil
		case errors.Is(err, nats.ErrTimeout) || errors.Is(err, context.Canceled):
		case errors.Is(err, errRejected):
			return nil, err
		case errors.Is(err, errDropped):
			w.consumer = nil
		case w.consumer == nil:
			w.Warn(fmt.Sprintf("cannot take jobs: %v", err))
			w.backOff()
		default:
			w.consumer = nil
			sleep(ctx, redialWait)
		}
	}
	return nil, ctx.Err()
}

func (w *queueConsumer) fetchOnce(ctx context.Context) (msg jetstream.Msg, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	w.backoffLock.Lock()
	w.stopFetch = cancel
	rest := time.Until(w.backoffUntil)
	w.backoffLock.Unlock()
	if !sleep(ctx, rest) {
		return nil, ctx.Err()
	}
	if w.consumer == nil {
		err := w.retry(ctx, func(ctx context.Context) (err error) {
			w.consumer, err = w.queue(ctx, w.name)
			return err
		})
		if err != nil {
			w.consumer = nil
			return nil, err
		}
	}
	err = w.whileConnected(ctx, func(ctx context.Context) (err error) {
		msg, err = w.consumer.Next(jetstream.FetchContext(ctx))
		return err
	})
	return msg, err
}

// backOff takes no job for a while, not even one that has been asked for.
func (w *queueConsumer) backOff() {
	w.backoffLock.Lock()
	defer w.backoffLock.Unlock()
	w.backoffUntil = time.Now().Add(w.Patience)
	w.stopFetch()
}

var errWithdrawn = errors.New("its order is withdrawn")

// handle does a job, and acknowledges it once its results are stored. An
// answer that is lost only has the job done again.
func (w *queueConsumer) handle(serving context.Context, msg jetstream.Msg, j job) {
	if w.isWithdrawn(serving, j) {
		_ = msg.Term()
		return
	}
	ctx, cancel := context.WithCancelCause(serving)
	defer cancel(nil)
	changed := w.nextChange()
	go func() {
		for w.awaitHeartbeat(ctx, w.nextChange()) {
			if w.isWithdrawn(ctx, j) {
				cancel(errWithdrawn)
			} else {
				_ = msg.InProgress()
			}
		}
	}()
	lock := w.exclusive.RLocker()
	if j.Alone {
		lock = &w.exclusive
	}
	lock.Lock()
	err := w.do(ctx, j)
	lock.Unlock()

	switch {
	case errors.Is(context.Cause(ctx), errWithdrawn) || changed.Err() != nil && w.isWithdrawn(ctx, j):
		// It gets no answer: a new server may have given its number to another job.
		w.Note("Dropped a job that is no longer wanted")
	case err == nil:
		_ = msg.Ack()
	case serving.Err() != nil:
		_ = msg.Nak()
	default:
		w.fail(ctx, msg, j, err)
	}
}

func (w *queueConsumer) isWithdrawn(ctx context.Context, j job) bool {
	ctx, cancel := context.WithTimeout(ctx, w.heartbeatInterval())
	defer cancel()
	_, err := w.js.Consumer(ctx, resultStream, j.Order)
	return isGone(err)
}

// fail leaves a job to the others for a while, as the fault may be this machine's. The last to try reports it.
func (w *queueConsumer) fail(ctx context.Context, msg jetstream.Msg, j job, err error) {
	w.Warn(err.Error())
	missing := errors.Is(err, errMissing)
	if !missing {
		w.backOff()
	}
	delivery, unknown := msg.Metadata()
	if !missing && unknown == nil && delivery.NumDelivered < maxDeliveries || w.publish(ctx, j, result{Error: err.Error(), Missing: missing}) != nil {
		_ = msg.NakWithDelay(redialWait) // until the server knows of the rest
		return
	}
	_ = msg.Ack()
}
